#include "launcher/options/dialect.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "launcher/options/spelling.h"
#include "placement/mappers/erf/erf.h"

enum { FIRST_LONG_CODE = 256, DEFAULT_GRACE_MS = 5000 };

/* A dialect's rows in getopt_long's terms. Row i has the code FIRST_LONG_CODE + i. */
struct grammar {
    const struct option_row **rows;
    struct option *options;
    struct words names; /* of those options */
    char *letters;
    int row_count, option_count, letter_count;
};

struct option_default {
    const struct option_row *row;
    const char *value;
};

const struct dialect *const dialects[] = {
    &run_dialect,    &plan_dialect, &srun_dialect, &jsrun_dialect,
    &mpirun_dialect, &exec_dialect, &topo_dialect, NULL};

const struct dialect *dialect_find(const char *name)
{
    if (strcmp(name, "mpiexec") == 0)
        return &mpirun_dialect;
    for (const struct dialect *const *dialect = dialects; *dialect; dialect++)
        if (strcmp((*dialect)->name, name) == 0)
            return *dialect;
    return NULL;
}

const char *dialect_honoured_by(const struct dialect *dialect)
{
    return dialect->honoured_by ? dialect->honoured_by : "a scheduler";
}

void option_names(const struct option_row *row, struct words *names)
{
    words_add(names, alloc_string(row->name));
    if (row->alias)
        words_split(names, row->alias, ' ');
}

static void add_row(struct grammar *grammar, const struct option_row *row)
{
    int argument = !row->value                  ? no_argument
                   : option_value_optional(row) ? optional_argument
                                                : required_argument;
    option_names(row, &grammar->names);
    while (grammar->option_count < grammar->names.count)
        APPEND(grammar->options, grammar->option_count,
               (struct option){grammar->names.list[grammar->option_count], argument, NULL,
                               FIRST_LONG_CODE + grammar->row_count});
    APPEND(grammar->rows, grammar->row_count, row);
    for (int i = 0; row->letter && row->letter != '?' && i <= argument; i++)
        APPEND(grammar->letters, grammar->letter_count, (char)(i == 0 ? row->letter : ':'));
}

static struct grammar grammar_create(const struct dialect *dialect)
{
    struct grammar grammar = {0};
    /* Stop at the program, and tell a missing value from an unknown option. */
    APPEND(grammar.letters, grammar.letter_count, '+');
    APPEND(grammar.letters, grammar.letter_count, ':');
    FOR_EACH_OPTION (row, dialect)
        add_row(&grammar, row);
    APPEND(grammar.options, grammar.option_count, (struct option){0});
    APPEND(grammar.letters, grammar.letter_count, '\0');
    return grammar;
}

static const struct option_row *row_for(const struct grammar *grammar, int code)
{
    for (int i = 0; code && i < grammar->row_count; i++)
        if (code == FIRST_LONG_CODE + i || code == grammar->rows[i]->letter)
            return grammar->rows[i];
    return NULL;
}

bool parse_given(const struct parse *parse, const char *name)
{
    return words_contain(&parse->given, name);
}

static int take(const struct option_row *row, struct use use)
{
    if (row->fidelity == REFUSED)
        return error_set(use.error, "not supported: %s", row->help);
    use.field = (char *)use.invocation + row->field;
    return row->take ? row->take(&use) : 0;
}

static struct use use_of(struct parse *parse, const char *value)
{
    return (struct use){.parse = parse,
                        .invocation = parse->invocation,
                        .value = value,
                        .warnings = parse->warnings,
                        .error = parse->error};
}

static int take_typed(struct parse *parse, const struct option_row *row, struct use use)
{
    const char *dashes = option_dashes(row);
    if (take(row, use) < 0)
        return row->letter ? error_prefix(parse->error, "-%c, %s%s", row->letter, dashes, row->name)
                           : error_prefix(parse->error, "%s%s", dashes, row->name);
    if (row->fidelity == NOTED && !parse_given(parse, row->name))
        words_add(&parse->noted, alloc_printf("%s%s", dashes, row->name));
    if (row->shapes_layout)
        parse->layout_option = row->name;
    if (!parse_given(parse, row->name))
        words_add(&parse->given, alloc_string(row->name));
    return 0;
}

static int explain_bad_value(struct parse *parse, const struct option_row *row, const char *word)
{
    if (row->fidelity == REFUSED)
        return take_typed(parse, row, use_of(parse, NULL));
    if (!row->value)
        return error_set(parse->error, "%s%s takes no value", option_dashes(row), row->name);
    return error_set(parse->error, "%s needs a value: %s%s %s", word, option_dashes(row), row->name,
                     row->value);
}

/* The row that a word names in full, where getopt would not see it so: behind one dash. Of two rows
 * with one name, the dashes choose. */
static const struct option_row *row_named(const struct parse *parse, const char *word)
{
    if (*word != '-' || (!parse->dialect->one_dash && strcmp(word, "-np") != 0))
        return NULL;
    bool one_dash = word[1] != '-';
    const char *name = word + (one_dash ? 1 : 2);
    size_t length = strcspn(name, "=");
    const struct option_row *found = NULL;
    for (const struct option *option = parse->grammar->options; option->name; option++) {
        const struct option_row *row = parse->grammar->rows[option->val - FIRST_LONG_CODE];
        if (strlen(option->name) == length && strncmp(option->name, name, length) == 0 &&
            (!found || row->one_dash == one_dash))
            found = row;
    }
    return found;
}

/* `rest` is at the word after the option's first value, and moves past a second. */
static int take_with_values(struct parse *parse, const struct option_row *row, const char *value,
                            char ***rest, const char *word)
{
    struct use use = use_of(parse, value);
    if (value && strchr(row->value, ' ') && !strchr(value, '=')) {
        if (!**rest)
            return explain_bad_value(parse, row, word);
        use.second = *(*rest)++;
    }
    return take_typed(parse, row, use);
}

static int take_named(struct parse *parse, const struct option_row *row, char ***rest)
{
    const char *word = *(*rest)++, *equals = strchr(word, '=');
    bool needs_word = row->value && !option_value_optional(row) && !equals;
    if ((equals && !row->value) || (needs_word && !**rest))
        return explain_bad_value(parse, row, word);
    const char *value = needs_word ? *(*rest)++ : equals ? equals + 1 : NULL;
    return take_with_values(parse, row, value, rest, word);
}

/* Takes the one word of options at `rest`, and any value of the last. */
static int take_by_getopt(struct parse *parse, char ***rest)
{
    const struct grammar *grammar = parse->grammar;
    char *word = **rest, *argv[] = {"", word, (*rest)[1], NULL};
    opterr = optind = 0;
    while (optind <= 1) {
        int code = getopt_long(argv[2] ? 3 : 2, argv, grammar->letters, grammar->options, NULL);
        const struct option_row *row = row_for(grammar, code == '?' || code == ':' ? optopt : code);
        char **after = *rest + optind - 1;
        if (code == '?' && optopt == '?')
            parse->invocation->help = true;
        else if (!row)
            return spelling_explain(parse->dialect, word, word[1] == '-' ? 0 : optopt,
                                    parse->error);
        else if (code == '?' || code == ':')
            return explain_bad_value(parse, row, word);
        else if (take_with_values(parse, row, row->value ? optarg : NULL, &after, word) < 0)
            return spelling_note_missing_dash(parse->dialect, word, parse->error);
        if (optind > 1)
            *rest = after;
    }
    return 0;
}

/* Where long options have one dash, only "-n" and "-n4" are letters. */
static bool may_be_letters(const struct dialect *dialect, const char *word)
{
    return !dialect->one_dash || word[1] == '-' || !word[2 + strspn(word + 2, "0123456789")];
}

char **parse_options(struct parse *parse, char **words)
{
    while (*words && (*words)[0] == '-' && (*words)[1]) {
        if (strcmp(*words, "--") == 0)
            return words + 1;
        const struct option_row *row = row_named(parse, *words);
        int status = row ? take_named(parse, row, &words)
                     : may_be_letters(parse->dialect, *words)
                         ? take_by_getopt(parse, &words)
                         : spelling_explain(parse->dialect, *words, 0, parse->error);
        if (status < 0)
            return NULL;
    }
    return *words && spelling_check_dash(*words, parse->error) < 0 ? NULL : words;
}

static bool any_given(const struct parse *parse, const char *names)
{
    struct words list = {0};
    words_split(&list, names ? names : "", ' ');
    bool given = false;
    for (int i = 0; i < list.count; i++)
        given |= parse_given(parse, list.list[i]);
    words_clear(&list);
    return given;
}

void parse_add_default(struct parse *parse, const struct option_row *row, const char *value)
{
    APPEND(parse->defaults, parse->default_count, (struct option_default){row, value});
}

/* "0" or "no" turns a flag off, and any other word on. */
static int take_setting(struct parse *parse, const struct option_row *row, const char *value)
{
    bool on = true;
    struct error other_word;
    if (!row->value)
        switch_parse(value, &on, &other_word);
    return on ? take(row, use_of(parse, row->value ? value : NULL)) : 0;
}

static int take_default(struct parse *parse, const struct option_row *row)
{
    if (!row->variables || parse_given(parse, row->name) || any_given(parse, row->yields_to))
        return 0;
    for (int i = parse->default_count - 1; i >= 0; i--)
        if (parse->defaults[i].row == row)
            return take_setting(parse, row, parse->defaults[i].value) < 0
                       ? error_prefix(parse->error, "the parameter for %s%s", option_dashes(row),
                                      row->name)
                       : 0;

    struct words names = {0};
    words_split(&names, row->variables, ' ');
    int status = 0;
    for (int i = 0; i < names.count; i++) {
        const char *value = getenv(names.list[i]);
        if (!value || !*value)
            continue;
        if (take_setting(parse, row, value) < 0)
            status = error_prefix(parse->error, "the variable %s", names.list[i]);
        break;
    }
    words_clear(&names);
    return status;
}

static void note_idle_options(const struct parse *parse)
{
    if (parse->noted.count == 0)
        return;
    char *list = words_join(&parse->noted);
    error_set(warnings_add(parse->warnings), "only %s can honour these, so they have no effect: %s",
              dialect_honoured_by(parse->dialect), list);
    free(list);
}

int parse_finish_one_app(struct parse *parse, char **words)
{
    struct request *request = &parse->invocation->request;
    if (*words) {
        APPEND(request->apps, request->app_count, (struct words){0});
        words_add_copies(&request->apps[0], words);
    }
    if (!parse->invocation->erf_input)
        return 0;
    if (parse->layout_option)
        return error_set(parse->error,
                         "--%s cannot stand beside an ERF, which gives the whole layout; "
                         "leave one of them out",
                         parse->layout_option);

    struct source source;
    if (source_read(&source, parse->invocation->erf_input, parse->error) < 0)
        return -1;
    request->layout = LAYOUT_ERF;
    request->erf = erf_parse(&source, parse->error);
    return request->erf ? 0 : -1;
}

int dialect_parse(const struct dialect *dialect, char **argv, struct invocation *invocation,
                  struct warnings *warnings, struct error *error)
{
    *invocation = (struct invocation){.job.grace_ms = DEFAULT_GRACE_MS};
    if (dialect->start)
        dialect->start(invocation);

    struct grammar grammar = grammar_create(dialect);
    struct parse parse = {.dialect = dialect,
                          .invocation = invocation,
                          .grammar = &grammar,
                          .warnings = warnings,
                          .error = error};
    char **words = parse_options(&parse, argv + 1);
    int status = words ? 0 : -1;
    if (status == 0 && dialect->read_on && !invocation->help && !invocation->version)
        status = dialect->read_on(&parse, words);
    if (status == 0 && !invocation->help && !invocation->version) {
        for (int i = 0; dialect->reads_variables && i < grammar.row_count && status == 0; i++)
            status = take_default(&parse, grammar.rows[i]);
        if (status == 0)
            status = dialect->finish(&parse, words);
        invocation->print_plan |= parse_given(&parse, "format");
        note_idle_options(&parse);
    }
    words_clear(&parse.given);
    words_clear(&parse.noted);
    free(parse.defaults);
    words_clear(&grammar.names);
    free(grammar.rows);
    free(grammar.options);
    free(grammar.letters);
    return status;
}
