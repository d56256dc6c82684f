#include "placement/output/table.h"

#include <stdlib.h>
#include <string.h>

#include "placement/base/sets.h"
#include "placement/output/totals.h"
#include "placement/request.h"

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
                    widths[i] = length > widths[i] ? length : widths[i];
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

void plan_table_row(const void *plan, int rank, struct words *cells)
{
    if (rank < 0) {
        words_split(cells, "RANK HOST APP SET CPUS GPUS MEMORY", ' ');
        return;
    }
    const struct seat *seat = plan_seat(plan, rank);
    const struct binding *binding = seat->binding;
    words_add(cells, alloc_printf("%d", rank));
    words_add(cells, alloc_string(plan_host_name(plan, rank)));
    words_add(cells, alloc_printf("%d", seat->app));
    words_add(cells, alloc_printf("%d", seat->resource_set));
    words_add(cells, set_list(binding->cpus));
    words_add(cells, describe_gpus(binding->gpus));
    words_add(cells, binding->policy == POLICY_DEFAULT
                         ? alloc_string("default")
                         : alloc_printf("%s:%s", memory_policy_name(binding->policy),
                                        set_brief(binding->memory).text));
}

void plan_write_table(const struct plan *plan, FILE *out)
{
    table_write(plan_table_row, plan, plan_size(plan), out);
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
