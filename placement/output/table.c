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

/* A plan's own table has two more cells. */
static void describe_place(const struct plan *plan, int rank, struct words *cells)
{
    const struct binding *binding = plan_seat(plan, rank)->binding;
    hwloc_bitmap_t l3s = node_l3s_touched(plan_node(plan, rank), binding->cpus);
    describe_binding(plan, rank, cells);
    words_add(cells, hwloc_bitmap_iszero(l3s) ? alloc_string("-") : set_list(l3s));
    words_add(cells, alloc_string(binding->card ? binding->card->name : "-"));
    hwloc_bitmap_free(l3s);
}

enum column { RANK, HOST, APP, SET, CPUS, GPUS, MEMORY, L3, NETWORK, COLUMN_COUNT };
static const char *const headings[COLUMN_COUNT] = {"RANK", "HOST",   "APP", "SET",    "CPUS",
                                                   "GPUS", "MEMORY", "L3",  "NETWORK"};

/* L3 and NETWORK are left out where no host has a choice of them. */
static enum column last_column(const struct plan *plan)
{
    const struct cluster *cluster = plan_cluster(plan);
    enum column last = plan_request(plan)->nic_bind ? NETWORK : MEMORY;
    for (int host = 0; host < cluster_host_count(cluster) && last != NETWORK; host++) {
        const struct node *node = cluster_node(cluster, host);
        if (plan_ranks_on(plan, host) > 0)
            last = node->machine->network.count > 1 ? NETWORK : node->l3_count > 1 ? L3 : last;
    }
    return last;
}

void plan_table_row(const void *plan, int rank, struct words *cells)
{
    if (rank < 0) {
        for (int i = 0; i <= MEMORY; i++)
            words_add(cells, alloc_string(headings[i]));
        return;
    }
    const struct seat *seat = plan_seat(plan, rank);
    words_add(cells, alloc_printf("%d", rank));
    words_add(cells, alloc_string(plan_host_name(plan, rank)));
    words_add(cells, alloc_printf("%d", seat->app));
    words_add(cells, alloc_printf("%d", seat->resource_set));
    describe_binding(plan, rank, cells);
}

static void measure_ranks(struct rank_lines *lines, int last, int *widths)
{
    const struct plan *plan = lines->plan;
    int last_app = 0, last_set = 0;
    for (int rank = 0; rank < plan_size(plan); rank++) {
        char *const *binding = rank_lines_describe(lines, rank);
        last_app = MAX(last_app, plan_seat(plan, rank)->app);
        last_set = MAX(last_set, plan_seat(plan, rank)->resource_set);
        widths[HOST] = MAX(widths[HOST], (int)strlen(plan_host_name(plan, rank)));
        for (int i = CPUS; i < last; i++)
            widths[i] = MAX(widths[i], (int)strlen(binding[i - CPUS]));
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

/* What table_write would print, in a tenth of the time. */
static void write_ranks(const struct plan *plan, FILE *out)
{
    struct rank_lines lines = {plan, describe_place, out};
    int widths[COLUMN_COUNT] = {0}, last = last_column(plan);
    measure_ranks(&lines, last, widths);
    for (int i = 0; i < last; i++)
        fprintf(out, "%-*s  ", widths[i], headings[i]);
    fprintf(out, "%s\n", headings[last]);

    for (int rank = 0; rank < plan_size(plan) && !ferror_unlocked(out); rank++) {
        const struct seat *seat = plan_seat(plan, rank);
        char *const *binding = rank_lines_describe(&lines, rank);
        end_cell(&lines, widths[RANK], rank_lines_add_number(&lines, rank));
        end_cell(&lines, widths[HOST], rank_lines_add(&lines, plan_host_name(plan, rank)));
        end_cell(&lines, widths[APP], rank_lines_add_number(&lines, seat->app));
        end_cell(&lines, widths[SET], rank_lines_add_number(&lines, seat->resource_set));
        for (int i = CPUS; i < last; i++)
            end_cell(&lines, widths[i], rank_lines_add(&lines, binding[i - CPUS]));
        rank_lines_add(&lines, binding[last - CPUS]);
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
