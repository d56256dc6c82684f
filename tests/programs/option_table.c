/* Prints the option tables of the manual page for a dialect, as Markdown. */
#include <stdlib.h>

#include "launcher/options/dialect.h"

static void write_cell(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    for (; *text; text++) {
        if (*text == '|' || (*text == '*' && !*after))
            putchar('\\');
        putchar(*text);
    }
    fputs(after, stdout);
}

static const char *standing(const struct option_row *row, bool original)
{
    static const char *const names[] = {
        [SAME] = "same", [DIFFERENT] = "different", [NOTED] = "different", [REFUSED] = "refused"};
    return original || row->fidelity == REFUSED ? names[row->fidelity] : "added";
}

static void write_row(const struct dialect *dialect, const struct option_row *row, bool original)
{
    char *spelling = option_spelling(row);
    write_cell("| `", spelling, "` |");
    free(spelling);
    if (dialect != &run_dialect)
        printf(" %s |", standing(row, original));
    if (row->fidelity == NOTED)
        printf(" accepted with a note, since only %s can honour it", dialect_honoured_by(dialect));
    else
        write_cell(dialect == &run_dialect && row->fidelity == REFUSED ? " refused: " : " ",
                   row->help, "");
    if (dialect->reads_variables)
        write_cell(row->variables ? " | `" : " |", row->variables ? row->variables : "",
                   row->variables ? "`" : "");
    puts(" |");
}

int main(int argc, char **argv)
{
    const struct dialect *dialect = dialect_find(argc > 1 ? argv[1] : "run");
    if (!dialect)
        return EXIT_FAILURE;
    if (dialect == &run_dialect)
        puts("| Option | Meaning |\n|---|---|");
    else if (dialect->reads_variables)
        puts("| Option | Standing | Meaning here | Variables |\n|---|---|---|---|");
    else
        puts("| Option | Standing | Meaning here |\n|---|---|---|");

    for (int table = 0; dialect->tables[table]; table++)
        for (const struct option_row *row = dialect->tables[table]; row->name; row++)
            write_row(dialect, row, table < dialect->original_tables);
    return 0;
}
