#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "launcher/options/dialect.h"

enum { HELP_COLUMN = 32, PAGE_WIDTH = 100 };

struct words option_spellings(const struct option_row *row)
{
    struct words names = {0}, spellings = {0};
    if (row->letter)
        words_add(&spellings, alloc_printf("-%c", row->letter));
    option_names(row, &names);
    for (int i = 0; i < names.count; i++)
        words_add(&spellings, alloc_printf("%s%s", option_dashes(row), names.list[i]));
    words_clear(&names);
    return spellings;
}

char *option_spelling(const struct option_row *row)
{
    struct text spelling;
    FILE *out = text_open(&spelling);
    struct words spellings = option_spellings(row);
    for (int i = 0; i < spellings.count; i++)
        fprintf(out, "%s%s", i ? ", " : "", spellings.list[i]);
    words_clear(&spellings);
    if (row->value)
        fprintf(out, "%s%s", option_value_optional(row) ? "" : " ", row->value);
    return text_close(&spelling);
}

char *option_help(const struct dialect *dialect, const struct option_row *row)
{
    return row->difference && dialect->original_tables
               ? alloc_printf("%s. Unlike the original: %s", row->help, row->difference)
               : alloc_string(row->help);
}

/* Returns the column that it reaches. */
static int write_wrapped(const char *text, int column, int indent, FILE *out)
{
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (column >= indent && column + 1 + length > PAGE_WIDTH) {
            fputc('\n', out);
            column = 0;
        }
        column += fprintf(out, "%*s%.*s", column < indent ? indent - column : 1, "", length, text);
        text += length + (text[length] == ' ');
    }
    return column;
}

static void write_row(const struct dialect *dialect, const struct option_row *row, FILE *out)
{
    char *spelling = option_spelling(row), *help = option_help(dialect, row);
    int column = fprintf(out, "  %s%s", row->letter ? "" : "    ", spelling);
    write_wrapped(help, column + 2 > HELP_COLUMN ? PAGE_WIDTH : column, HELP_COLUMN, out);
    fputc('\n', out);
    free(spelling);
    free(help);
}

/* The common options, and then the others under their headings. */
static void write_rows(const struct dialect *dialect, FILE *out)
{
    struct words common = {0};
    if (dialect->common) {
        words_split(&common, dialect->common, ' ');
        fputs("\nCommon options:\n", out);
    }
    for (int i = 0; i < common.count; i++)
        FOR_EACH_OPTION (row, dialect)
            if (strcmp(row->name, common.list[i]) == 0)
                write_row(dialect, row, out);

    const char *heading = NULL;
    FOR_EACH_OPTION (row, dialect) {
        if (row->heading)
            heading = row->heading;
        if (row->fidelity > DIFFERENT || words_contain(&common, row->name))
            continue;
        if (heading)
            fprintf(out, "\n%s:\n", heading);
        heading = NULL;
        write_row(dialect, row, out);
    }
    words_clear(&common);
}

static void write_names(const struct dialect *dialect, enum fidelity fidelity, const char *heading,
                        FILE *out)
{
    int column = -1;
    FOR_EACH_OPTION (row, dialect) {
        if (row->fidelity != fidelity)
            continue;
        if (column < 0)
            fprintf(out, "\n%s\n", heading);
        char *name = alloc_printf("%s%s", option_dashes(row), row->name);
        column = write_wrapped(name, column < 0 ? 0 : column, 2, out);
        free(name);
    }
    if (column >= 0)
        fputc('\n', out);
}

void dialect_write_help(const struct dialect *dialect, FILE *out)
{
    fprintf(out, "Usage: rankseat %s %s\n", dialect->name, dialect->usage);
    if (dialect->examples)
        fprintf(out, "\nExamples:\n%s", dialect->examples);
    write_rows(dialect, out);
    char *heading = alloc_printf("Accepted with a note, since only %s can honour them:",
                                 dialect_honoured_by(dialect));
    write_names(dialect, NOTED, heading, out);
    free(heading);
    write_names(dialect, REFUSED, "Refused, with a message that says why:", out);
}
