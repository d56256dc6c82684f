/* Aligned columns, streamed: each row is asked for once to measure it and once to print it. */
#ifndef PLACEMENT_TABLE_H
#define PLACEMENT_TABLE_H

#include <stdio.h>

#include "placement/model/plan.h"

/* Adds a row's cells. Row -1 is the heading. */
typedef void table_row(const void *context, int row, struct words *cells);

void table_write(table_row *fill, const void *context, int row_count, FILE *out);

/* The row of a plan's table up to MEMORY, for tables that add columns to it. The context is the
 * plan. */
void plan_table_row(const void *plan, int rank, struct words *cells);
void plan_write_table(const struct plan *plan, FILE *out);

/* Sums over the hosts that a plan uses. */
struct totals {
    long long usable_cpus, charged_cpus, reserved_cpus;
};

struct totals plan_totals(const struct plan *plan);

#endif
