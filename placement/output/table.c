#include "placement/output/table.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/sets.h"
#include "placement/model/request.h"
#include "placement/output/rank_lines.h"

void table_write(table_row *fill, const void *context, int row_count, FILE *out)
{
    int *widths = NULL, column_count = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (int row = -1; row < row_count && !ferror(out); row++) {
            struct words cells = {0};
            fill(context, row, &cells);
            while (column_count < cells.count)
                APPEND(widths, column_count, 0);
            for (int i = 0; i < cells.count; i++) {
                int length = (int)strlen(cells.list[i]);
                if (pass == 0)
                    widths[i] = MAX(widths[i], length);
                else if (i + 1 < cells.count)
                    fprintf(out, "%-*s  ", widths[i], cells.list[i]);
                else
                    fprintf(out, "%s\n", cells.list[i]);
            }
            words_clear(&cells);
        }
    }
    free(widths);
}

static char *describe_gpus(hwloc_const_bitmap_t gpus)
{
    if (!gpus)
        return alloc_string("-");
    return hwloc_bitmap_iszero(gpus) ? alloc_string("none") : set_list(gpus);
}

static void describe_binding(const struct plan *plan, int rank, struct words *cells)
{
    const struct binding *binding = plan_seat(plan, rank)->binding;
    words_add(cells, set_list(binding->cpus));
    words_add(cells, describe_gpus(binding->gpus));
    words_add(cells, binding->policy == POLICY_DEFAULT
                         ? alloc_string("default")
                         : alloc_printf("%s:%s", memory_policy_name(binding->policy),
                                        set_brief(binding->memory).text));
}

enum column { RANK, HOST, APP, SET, CPUS, GPUS, MEMORY, COLUMN_COUNT };
static char *const headings[COLUMN_COUNT + 1] = {"RANK", "HOST", "APP",   "SET",
                                                 "CPUS", "GPUS", "MEMORY"};

void plan_table_row(const void *plan, int rank, struct words *cells)
{
    if (rank < 0) {
        words_add_copies(cells, headings);
        return;
    }
    const struct seat *seat = plan_seat(plan, rank);
    words_add(cells, alloc_printf("%d", rank));
    words_add(cells, alloc_string(plan_host_name(plan, rank)));
    words_add(cells, alloc_printf("%d", seat->app));
    words_add(cells, alloc_printf("%d", seat->resource_set));
    describe_binding(plan, rank, cells);
}

static void measure_ranks(struct rank_lines *lines, int *widths)
{
    const struct plan *plan = lines->plan;
    int last_app = 0, last_set = 0;
    for (int rank = 0; rank < plan_size(plan); rank++) {
        char *const *binding = rank_lines_describe(lines, rank);
        last_app = MAX(last_app, plan_seat(plan, rank)->app);
        last_set = MAX(last_set, plan_seat(plan, rank)->resource_set);
        widths[HOST] = MAX(widths[HOST], (int)strlen(plan_host_name(plan, rank)));
        widths[CPUS] = MAX(widths[CPUS], (int)strlen(binding[0]));
        widths[GPUS] = MAX(widths[GPUS], (int)strlen(binding[1]));
    }
    widths[RANK] = snprintf(NULL, 0, "%d", plan_size(plan) - 1);
    widths[APP] = snprintf(NULL, 0, "%d", last_app);
    widths[SET] = snprintf(NULL, 0, "%d", last_set);
    for (int i = 0; i < COLUMN_COUNT; i++)
        widths[i] = MAX(widths[i], (int)strlen(headings[i]));
}

static void end_cell(struct rank_lines *lines, int width, int taken)
{
    static const char blanks[] = "                ";
    for (int left = width + 2 - taken; left > 0;)
        left -= rank_lines_add(lines, blanks + MAX(LENGTH(blanks) - 1 - left, 0));
}

/* What table_write would print for plan_table_row, in a tenth of the time. */
static void write_ranks(const struct plan *plan, FILE *out)
{
    struct rank_lines lines = {plan, describe_binding, out};
    int widths[COLUMN_COUNT] = {0};
    measure_ranks(&lines, widths);
    for (int i = 0; i < MEMORY; i++)
        fprintf(out, "%-*s  ", widths[i], headings[i]);
    fprintf(out, "%s\n", headings[MEMORY]);

    for (int rank = 0; rank < plan_size(plan) && !ferror_unlocked(out); rank++) {
        const struct seat *seat = plan_seat(plan, rank);
        char *const *binding = rank_lines_describe(&lines, rank);
        end_cell(&lines, widths[RANK], rank_lines_add_number(&lines, rank));
        end_cell(&lines, widths[HOST], rank_lines_add(&lines, plan_host_name(plan, rank)));
        end_cell(&lines, widths[APP], rank_lines_add_number(&lines, seat->app));
        end_cell(&lines, widths[SET], rank_lines_add_number(&lines, seat->resource_set));
        end_cell(&lines, widths[CPUS], rank_lines_add(&lines, binding[0]));
        end_cell(&lines, widths[GPUS], rank_lines_add(&lines, binding[1]));
        rank_lines_add(&lines, binding[2]);
        rank_lines_add(&lines, "\n");
    }
    rank_lines_close(&lines);
}

struct totals plan_totals(const struct plan *plan)
{
    const struct cluster *cluster = plan_cluster(plan);
    struct totals totals = {0};
    for (int host = 0; host < cluster_host_count(cluster); host++) {
        const struct node *node = cluster_node(cluster, host);
        if (plan_ranks_on(plan, host) == 0)
            continue;
        totals.usable_cpus += node->cpu_count;
        totals.charged_cpus += node->charged_cpus;
        totals.reserved_cpus += hwloc_bitmap_weight(node->reserved);
    }
    return totals;
}

static void write_order_effect(const struct plan *plan, FILE *out)
{
    struct order_effect effect = plan_order_effect(plan);
    if (effect.before.pairs == 0)
        return;
    double percent = 100.0 / (double)effect.before.pairs;
    fputs("Rank order", out);
    if (plan_app_count(plan) > 1)
        fprintf(out, " of app %d", effect.app);
    fprintf(out,
            ": neighbours on another node: %.1f%% before, %.1f%% after; on another socket of their "
            "node: %.1f%% before, %.1f%% after\n",
            percent * (double)effect.before.across_hosts,
            percent * (double)effect.after.across_hosts,
            percent * (double)effect.before.across_sockets,
            percent * (double)effect.after.across_sockets);
}

void plan_write_table(const struct plan *plan, FILE *out)
{
    write_ranks(plan, out);
    write_order_effect(plan, out);
    const struct gpu_request *gpus = &plan_request(plan)->gpus;
    for (int i = 0; i < gpus->setting_count; i++)
        fprintf(out, "GPU request: %s=%s (%s)\n", gpus->settings[i].key, gpus->settings[i].value,
                gpus->settings[i].origin);
    if (gpus->choice_count > 1)
        fprintf(out, "GPU request: alternative %d fits\n", plan_alternative(plan) + 1);

    struct totals totals = plan_totals(plan);
    if (totals.reserved_cpus > 0 || totals.charged_cpus != totals.usable_cpus)
        fprintf(out,
                "CPUs: %lld usable by the step, %lld charged to the job, %lld reserved for the "
                "system\n",
                totals.usable_cpus, totals.charged_cpus, totals.reserved_cpus);
}
