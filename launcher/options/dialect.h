/* A dialect is a list of option tables. The parser, --help and the manual all read those. */
#ifndef LAUNCHER_DIALECT_H
#define LAUNCHER_DIALECT_H

#include <stddef.h>
#include <stdio.h>

#include "launcher/invocation.h"

/* One option as it was given. */
struct use {
    struct invocation *invocation;
    void *field;       /* the member of the invocation that the option's row names */
    const char *value; /* NULL when there is none */
    struct warnings *warnings;
    struct error *error;
};

/* How an option compares with the original tool's. */
enum fidelity {
    SAME,
    DIFFERENT,
    NOTED,   /* only a scheduler can honour it: accepted with a note */
    REFUSED, /* the help text gives the reason */
};

/* A table of these ends with a zeroed one. */
struct option_row {
    char letter;
    const char *name;
    const char *value; /* "N", "[=FILE]" when optional, NULL when there is none */
    const char *help;
    int (*take)(const struct use *use);
    size_t field;
    enum fidelity fidelity;
    const char *alias;
    const char *variables; /* that stand in for the option, the strongest first */
    const char *yields_to; /* options beside which those variables do not count */
    bool shapes_layout;    /* so cannot stand beside an ERF */
};

#define FIELD(member) .field = offsetof(struct invocation, member)

struct parse;

struct dialect {
    const char *name;
    const char *usage;
    const struct option_row *tables[8];
    int original_tables; /* how many of them, from the first, the original tool has */
    bool reads_variables;
    void (*start)(struct invocation *invocation);
    /* Gets the words after the options. */
    int (*finish)(struct parse *parse, char **words);
};

extern const struct dialect run_dialect, plan_dialect, srun_dialect, jsrun_dialect, topo_dialect;

/* By the name of a command or a link; NULL for none. */
const struct dialect *dialect_find(const char *name);

/* Tables that dialects share. */
extern const struct option_row node_options[], launch_options[], sharing_options[], step_options[];

/* argv[0] is the dialect's name. The invocation borrows from argv. */
int dialect_parse(const struct dialect *dialect, char **argv, struct invocation *invocation,
                  struct warnings *warnings, struct error *error);
void dialect_write_help(const struct dialect *dialect, FILE *out);

static inline bool option_value_optional(const struct option_row *row)
{
    return row->value[0] == '[' && row->value[1] == '=';
}

/* "-n, --ntasks N", for the caller to free. */
char *option_spelling(const struct option_row *row);

/* For a dialect's finish function. */
struct parse {
    const struct dialect *dialect;
    struct invocation *invocation;
    struct warnings *warnings;
    struct error *error;
    struct words given; /* the names of the options on the command line */
    struct words noted;
    const char *layout_option;
};

bool parse_given(const struct parse *parse, const char *name);
/* Makes the words the one app, and reads the ERF if there is one. */
int parse_finish_one_app(struct parse *parse, char **words);

#endif
