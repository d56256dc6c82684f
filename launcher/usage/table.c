#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/sets.h"
#include "launcher/usage/usage.h"
#include "placement/output/table.h"

enum { MOST_ROWS = 16 };
enum measure { CORES, SECONDS, CPU, WAIT, PEAK, MEASURE_COUNT };

struct row {
    const struct rank_usage *first;
    hwloc_bitmap_t ranks;
    bool one_host;
    double least[MEASURE_COUNT], most[MEASURE_COUNT];
};

/* Below 0 when it is unknown. */
static double measure_of(const struct usage *usage, enum measure measure)
{
    double all[] = {usage->cores, usage->seconds, usage->cpu_seconds, usage->wait_seconds,
                    usage->peak_mib};
    return usage_is_known(usage) ? all[measure] : USAGE_UNKNOWN;
}

/* Times are compared with the length of the run, so that waits of 0.1 and 0.3 s in an hour are
 * alike. */
static bool are_alike(const struct usage *one, const struct usage *other, double tolerance)
{
    for (int measure = 0; measure < MEASURE_COUNT; measure++) {
        double left = measure_of(one, measure), right = measure_of(other, measure);
        double scale = MAX(MAX(left, right), measure == CPU || measure == WAIT ? one->seconds : 0);
        if ((left < 0) != (right < 0) || fabs(left - right) > tolerance * scale)
            return false;
    }
    return true;
}

static void add_rank(struct row *row, const struct rank_usage *rank)
{
    hwloc_bitmap_set(row->ranks, rank->rank);
    row->one_host &= strcmp(row->first->host, rank->host) == 0;
    for (int measure = 0; measure < MEASURE_COUNT; measure++) {
        double value = measure_of(&rank->usage, measure);
        row->least[measure] = rank == row->first ? value : MIN(row->least[measure], value);
        row->most[measure] = rank == row->first ? value : MAX(row->most[measure], value);
    }
}

static void clear_rows(struct row *rows, int count)
{
    for (int i = 0; i < count; i++)
        hwloc_bitmap_free(rows[i].ranks);
}

/* Returns the number of rows, or 0 when there would be too many. */
static int fold(const struct rank_usage *ranks, int count, double tolerance, struct row *rows)
{
    int used = 0;
    for (const struct rank_usage *rank = ranks; rank != ranks + count; rank++) {
        int row = count <= MOST_ROWS ? used : 0;
        while (row < used && !are_alike(&rows[row].first->usage, &rank->usage, tolerance))
            row++;
        if (row == MOST_ROWS) {
            clear_rows(rows, used);
            return 0;
        }
        if (row == used)
            rows[used++] = (struct row){rank, set_new(), .one_host = true};
        add_rank(&rows[row], rank);
    }
    return used;
}

static char *describe_range(const struct row *row, enum measure measure)
{
    if (row->least[measure] < 0)
        return alloc_string("?");
    int decimals = measure != CORES && measure != PEAK && row->most[measure] < 100;
    char *least = alloc_printf("%.*f", decimals, row->least[measure]),
         *most = alloc_printf("%.*f", decimals, row->most[measure]),
         *range = alloc_printf(strcmp(least, most) == 0 ? "%s" : "%s-%s", least, most);
    free(least);
    free(most);
    return range;
}

static void fill_row(const void *context, int index, struct words *cells)
{
    if (index < 0) {
        words_split(cells, "RANKS,HOST,CORES,SECONDS,CPU SECONDS,WAIT SECONDS,PEAK MIB", ',');
        return;
    }
    const struct row *row = (const struct row *)context + index;
    int count = hwloc_bitmap_weight(row->ranks);
    words_add(cells, alloc_printf(count > 1 ? "%s (%d)" : "%s", set_brief(row->ranks).text, count));
    words_add(cells, alloc_string(row->one_host ? row->first->host : "several"));
    for (int measure = 0; measure < MEASURE_COUNT; measure++)
        words_add(cells, describe_range(row, measure));
}

void usage_write_table(const struct rank_usage *ranks, int count, FILE *out)
{
    /* At a tolerance of 1, only what is unknown sets ranks apart. */
    struct row rows[MOST_ROWS] = {0};
    int used = 0;
    for (int tenths = 1; count > 0 && used == 0; tenths++)
        used = fold(ranks, count, tenths / 10.0, rows);
    table_write(fill_row, rows, used, out);
    clear_rows(rows, used);
}
