/* A dialect is a list of option tables. The parser, --help and the manual all read those. */
#ifndef LAUNCHER_DIALECT_H
#define LAUNCHER_DIALECT_H

#include <stddef.h>
#include <stdio.h>

#include "launcher/options/invocation.h"

struct parse;
struct option_row;

/* One option as it was given. */
struct use {
    struct parse *parse;
    struct invocation *invocation;
    const struct option_row *row;
    void *field;        /* the member of the invocation that the option's row names */
    const char *value;  /* NULL when there is none */
    const char *second; /* the VALUE of "NAME VALUE" */
    bool is_default;    /* from a variable or a parameter, and not typed as the option */
    struct warnings *warnings;
    struct error *error;
};

/* How an option compares with the original tool's. */
enum fidelity {
    SAME,
    DIFFERENT,
    NOTED,   /* only a scheduler, or the like, can honour it: accepted with a note */
    REFUSED, /* the help text gives the reason */
};

/* A handler returns 0, -1, or this for a value that says nothing to rankseat. The option then does
 * not count as given, and so no variable gives way to it. */
enum { VALUE_UNUSED = 2 };

/* A table of these ends with a zeroed one. */
struct option_row {
    char letter;
    const char *name;
    const char *value; /* "N", "[=FILE]" when optional, "NAME VALUE" for two words, NULL when there
                          is none */
    const char *help;
    int (*take)(const struct use *use);
    size_t field;
    enum fidelity fidelity;
    const char *alias;     /* further names, space-separated */
    const char *variables; /* that stand in for the option, the strongest first */
    const char *yields_to; /* options beside which those variables do not count */
    bool shapes_layout;    /* so cannot be combined with an ERF */
    const char *choices;   /* for a shell to offer, where the value does not spell them: "a|b" */
    bool one_dash;         /* as the original spells it */
    const char *heading;   /* in --help, for this row and those after it */
    const char
        *difference; /* from the original tool, for a row that rankseat's own commands have too */
};

#define FIELD(member) .field = offsetof(struct invocation, member)

struct dialect {
    const char *name;
    const char *usage;
    const char *examples; /* lines for --help */
    const char *common;   /* the names of the options that --help lists first */
    const struct option_row *tables[10];
    int original_tables; /* how many of them, from the first, the original tool has */
    const struct personality *personality; /* NULL for the plain one */
    bool reads_variables;
    bool gathers_variables; /* itself, as defaults, since which of them count depends on the line */
    bool one_dash;          /* a long option may be typed with one */
    const char *honoured_by; /* what its noted options need, if not a scheduler */
    void (*start)(struct invocation *invocation);
    /* Is shown each option of the command line, once its row has taken it. */
    void (*note_option)(struct invocation *invocation, const struct option_row *row,
                        const char *value);
    /* Gets the words after the first options, if more options may follow among them. */
    int (*read_on)(struct parse *parse, char **words);
    /* Gets the words after the options. */
    int (*finish)(struct parse *parse, char **words);
    int (*write_version)(FILE *out, struct error *error); /* NULL for rankseat's alone */
};

extern const struct personality plain_personality, srun_personality, jsrun_personality,
    open_mpi_personality, hydra_personality, pals_personality;
extern const struct dialect run_dialect, plan_dialect, srun_dialect, jsrun_dialect, mpirun_dialect,
    tune_dialect, exec_dialect, doctor_dialect, topo_dialect;
/* All of them, and then NULL. */
extern const struct dialect *const dialects[];

/* By the name of a command or a link; NULL for none. */
const struct dialect *dialect_find(const char *name);

/* argv[0] is the dialect's name. The invocation borrows from argv. */
int dialect_parse(const struct dialect *dialect, char **argv, struct invocation *invocation,
                  struct warnings *warnings, struct error *error);

/* A change to a command line. */
struct amendment {
    char **added;          /* options to follow the first ones, or NULL; borrowed as argv is */
    const char *rivals;    /* the names of options to pass over, or NULL */
    struct words left_out; /* gets those that the line had, for the caller to clear */
};
int dialect_parse_amended(const struct dialect *dialect, char **argv, struct amendment *amendment,
                          struct invocation *invocation, struct warnings *warnings,
                          struct error *error);

void dialect_write_help(const struct dialect *dialect, FILE *out);

static inline bool option_value_optional(const struct option_row *row)
{
    return row->value[0] == '[' && row->value[1] == '=';
}

static inline const char *option_dashes(const struct option_row *row)
{
    return row->one_dash ? "-" : "--";
}

/* The row's help as the dialect shows it, for the caller to free. */
char *option_help(const struct dialect *dialect, const struct option_row *row);
/* Adds its name and its aliases, without dashes. */
void option_names(const struct option_row *row, struct words *names);
const char *dialect_honoured_by(const struct dialect *dialect);

#define FOR_EACH_OPTION(row, dialect)                                                              \
    for (const struct option_row *const *table_ = (dialect)->tables, *row = *table_; row;          \
         row = row[1].name ? row + 1 : *++table_)

/* "-n", "--ntasks" and "--np", for the caller to clear. */
struct words option_spellings(const struct option_row *row);
/* "-n, --ntasks, --np N", for the caller to free. */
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
    const char *slurm_option; /* the last that only Slurm's srun can carry out */
    struct option_default *defaults;
    int default_count;
    bool line_outranks; /* options come from a file of defaults, and give way to those given */
    struct amendment *amendment; /* or NULL */
};

/* Takes the options that the words start with. Returns the words after them, or NULL. */
char **parse_options(struct parse *parse, char **words);
/* A value that counts as one of the row's variables does, and outranks them. */
void parse_add_default(struct parse *parse, const struct option_row *row, const char *value);
/* One that gives way to any that the row has already. `origin` names it in a message. One from
 * a file of parameters holds for every launch, so an unsupported value is only a warning. */
void parse_add_weaker_default(struct parse *parse, const struct option_row *row, const char *value,
                              const char *origin, bool from_file);
bool parse_given(const struct parse *parse, const char *name);
/* Makes the words the one app. If there is an ERF, it replaces the layout, and must have as many
 * ranks as were typed. */
int parse_finish_one_app(struct parse *parse, char **words, int typed_ranks);

#endif
