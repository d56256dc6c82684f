/* Prints a command's table of options for its page in the manual, as Markdown. */
#include <stdlib.h>
#include <string.h>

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

/* Whether the page of run explains the option already. */
static bool is_runs(const struct option_row *row)
{
    FOR_EACH_OPTION (own, &run_dialect)
        if (strcmp(own->name, row->name) == 0 && strcmp(own->help, row->help) == 0)
            return true;
    return false;
}

static void write_spelling(const char *before, const struct option_row *row, const char *after)
{
    char *spelling = option_spelling(row);
    write_cell(before, spelling, after);
    free(spelling);
}

/* One row for all that have the same fate, or none if there is no such option. */
static void write_group(const struct dialect *dialect, const struct option_row **rows, int count,
                        const char *fate)
{
    for (int i = 0; i < count; i++)
        printf("%s`%s%s`", i ? ", " : "| ", option_dashes(rows[i]), rows[i]->name);
    if (count > 0)
        printf(" | %s |%s\n", fate, dialect->reads_variables ? " |" : "");
}

static void write_own_table(const struct dialect *dialect)
{
    puts("| Option | Meaning |\n|---|---|");
    FOR_EACH_OPTION (row, dialect) {
        if (dialect != &run_dialect && is_runs(row))
            continue;
        if (row->heading)
            printf("| **%s** | |\n", row->heading);
        write_spelling("| `", row, "` |");
        write_cell(row->fidelity == REFUSED ? " refused: " : " ", row->help, "");
        puts(" |");
    }
}

static void write_compared_row(const struct dialect *dialect, const struct option_row *row,
                               bool original)
{
    static const char *const standings[] = {
        [SAME] = "same", [DIFFERENT] = "different", [REFUSED] = "refused"};
    write_spelling("| `", row, "` |");
    printf(" %s |", original ? standings[row->fidelity] : "added");
    if (!is_runs(row))
        write_cell(" ", row->help, "");
    else
        write_cell(row->difference ? " as in [run](run.md#options): "
                                   : " as in [run](run.md#options)",
                   row->difference ? row->difference : "", "");
    if (dialect->reads_variables)
        write_cell(row->variables ? " | `" : " |", row->variables ? row->variables : "",
                   row->variables ? "`" : "");
    puts(" |");
}

static void write_compared_table(const struct dialect *dialect)
{
    puts(dialect->reads_variables
             ? "| Option | Standing | Meaning here | Variables |\n|---|---|---|---|"
             : "| Option | Standing | Meaning here |\n|---|---|---|");
    const struct option_row **noted = NULL, **added = NULL;
    int noted_count = 0, added_count = 0;
    for (int table = 0; dialect->tables[table]; table++) {
        bool original = table < dialect->original_tables;
        for (const struct option_row *row = dialect->tables[table]; row->name; row++) {
            if (row->fidelity == NOTED)
                APPEND(noted, noted_count, row);
            else if (!original && is_runs(row))
                APPEND(added, added_count, row);
            else
                write_compared_row(dialect, row, original);
        }
    }
    char *fate = alloc_printf("different | accepted with a note, since only %s can honour them",
                              dialect_honoured_by(dialect));
    write_group(dialect, noted, noted_count, fate);
    write_group(dialect, added, added_count, "added | as in [run](run.md#options)");
    free(fate);
    free(noted);
    free(added);
}

int main(int argc, char **argv)
{
    const struct dialect *dialect = dialect_find(argc > 1 ? argv[1] : "run");
    if (!dialect)
        return EXIT_FAILURE;
    if (dialect->original_tables)
        write_compared_table(dialect);
    else
        write_own_table(dialect);
    return 0;
}
