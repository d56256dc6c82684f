/* Copies a template of a man page or a completion script, with the option tables in place of its
 * markers, so that neither can disagree with --help. */
#include <stdlib.h>
#include <string.h>

#include "launcher/options/dialect.h"

static bool is_offered(const struct option_row *row)
{
    return row->fidelity <= DIFFERENT;
}

/* Writes `escape` in front of each of the `special` characters. */
static void write_escaped(const char *text, const char *special, const char *escape)
{
    for (; *text; text++)
        printf("%s%c", strchr(special, *text) ? escape : "", *text);
}

static void write_roff_line(const char *font, const char *text)
{
    printf("\\&%s", font);
    write_escaped(text, "-\\", "\\");
    puts(*font ? "\\fR" : "");
}

static void write_roff_row(const struct dialect *dialect, const struct option_row *row)
{
    char *spelling = option_spelling(row), *help = option_help(dialect, row);
    puts(".TP");
    write_roff_line("\\fB", spelling);
    write_roff_line("", help);
    if (row->variables && dialect->reads_variables && row->fidelity != REFUSED) {
        puts(".br\nVariables:");
        write_roff_line("\\fB", row->variables);
    }
    free(spelling);
    free(help);
}

static bool has_any(const struct dialect *dialect, enum fidelity fidelity)
{
    FOR_EACH_OPTION (row, dialect)
        if (row->fidelity == fidelity)
            return true;
    return false;
}

static void write_roff(const struct dialect *dialect)
{
    puts(".SH OPTIONS");
    FOR_EACH_OPTION (row, dialect) {
        if (row->heading)
            printf(".SS %s\n", row->heading);
        if (is_offered(row))
            write_roff_row(dialect, row);
    }
    if (has_any(dialect, NOTED))
        printf(".SS Accepted with a note\nOnly %s can honour these:\n.PP\n",
               dialect_honoured_by(dialect));
    FOR_EACH_OPTION (row, dialect) {
        char *spelling = option_spelling(row);
        if (row->fidelity == NOTED) {
            write_roff_line("\\fB", spelling);
            puts(".br");
        }
        free(spelling);
    }
    if (has_any(dialect, REFUSED))
        puts(".SS Refused");
    FOR_EACH_OPTION (row, dialect)
        if (row->fidelity == REFUSED)
            write_roff_row(dialect, row);
}

enum completion { NO_VALUE, ANY_TEXT, FILE_NAME, FOLDER_NAME, CHOICE };

static enum completion completion_of(const struct option_row *row)
{
    if (!row->value)
        return NO_VALUE;
    if (row->choices || row->value[strspn(row->value, "abcdefghijklmnopqrstuvwxyz01|")] == '\0')
        return CHOICE;
    if (strstr(row->value, "FOLDER"))
        return FOLDER_NAME;
    return strstr(row->value, "FILE") || strcmp(row->value, "X") == 0 ? FILE_NAME : ANY_TEXT;
}

static void write_choices(const struct option_row *row)
{
    for (const char *at = row->choices ? row->choices : row->value; *at; at++)
        putchar(*at == '|' ? ' ' : *at);
}

/* An option that is not offered is still known, so that its value is not taken for the program. */
static void write_bash(const struct dialect *dialect)
{
    static const char *const kinds[] = {"", "text", "file", "folder", "choice "};
    printf("    %s)\n", dialect->name);
    FOR_EACH_OPTION (row, dialect) {
        int words = !row->value || option_value_optional(row) ? 0 : strchr(row->value, ' ') ? 2 : 1;
        struct words spellings = option_spellings(row);
        for (int i = 0; i < spellings.count; i++) {
            printf("        options['%s']='%d %d %s", spellings.list[i], is_offered(row), words,
                   kinds[completion_of(row)]);
            if (completion_of(row) == CHOICE)
                write_choices(row);
            puts("'");
        }
        words_clear(&spellings);
    }
    puts("        ;;");
}

static void write_zsh_option(const struct option_row *row, const char *spelling)
{
    bool is_letter = !spelling[2];
    printf("        '%s*", is_offered(row) ? "" : "!");
    write_escaped(spelling, "?", "\\");
    if (row->value && option_value_optional(row))
        fputs(is_letter ? "-" : "=-", stdout);
    else if (row->value && !row->one_dash)
        fputs(is_letter ? "+" : "=", stdout);

    putchar('[');
    for (const char *at = is_offered(row) ? row->help : ""; *at; at++)
        printf(*at == '\'' ? "'\\''" : strchr("[]:\\", *at) ? "\\%c" : "%c", *at);
    putchar(']');

    static const char *const actions[] = {"", " ", "_files", "_files -/", "("};
    if (row->value) {
        fputs(option_value_optional(row) ? "::" : ":", stdout);
        write_escaped(row->value, ":", "\\");
        printf(":%s", actions[completion_of(row)]);
        if (completion_of(row) == CHOICE)
            write_choices(row);
        fputs(completion_of(row) == CHOICE ? ")"
              : strchr(row->value, ' ')    ? ":VALUE: "
                                           : "",
              stdout);
    }
    puts("'");
}

static void write_zsh(const struct dialect *dialect)
{
    printf("    %s) specs=(\n", dialect->name);
    FOR_EACH_OPTION (row, dialect) {
        struct words spellings = option_spellings(row);
        for (int i = 0; i < spellings.count; i++)
            write_zsh_option(row, spellings.list[i]);
        words_clear(&spellings);
    }
    puts("    ) ;;");
}

/* Returns false for a line that is no marker. */
static bool expand(const char *line)
{
    char marker[16], name[16] = "";
    if (sscanf(line, "@%15[A-Z] %15[a-z]@", marker, name) < 1)
        return false;
    const struct dialect *named = dialect_find(name);
    if (named && strcmp(marker, "SYNOPSIS") == 0) {
        printf(".B rankseat %s\n", named->name);
        write_roff_line("", named->usage);
    } else if (named && strcmp(marker, "OPTIONS") == 0) {
        write_roff(named);
    } else if (strcmp(marker, "BASH") == 0 || strcmp(marker, "ZSH") == 0) {
        for (const struct dialect *const *dialect = dialects; *dialect; dialect++)
            (*marker == 'B' ? write_bash : write_zsh)(*dialect);
    } else {
        fprintf(stderr, "unknown marker: %s", line);
        exit(EXIT_FAILURE);
    }
    return true;
}

int main(void)
{
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, stdin) > 0;)
        if (!expand(line))
            fputs(line, stdout);
    free(line);
    return fclose(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
