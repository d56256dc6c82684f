#include "launcher/job/compute_modes.h"

#include <stdlib.h>

#include "launcher/nvml.h"
#include "placement/base/sets.h"
#include "placement/request.h"

void compute_modes_set(struct compute_modes *modes, const struct plan *plan,
                       struct warnings *warnings)
{
    if (!plan_request(plan)->gpus.exclusive_process)
        return;
    struct error error;
    hwloc_bitmap_t unchanged = set_new();
    FOR_EACH_ID (index, plan_gpus_on(plan, plan_seat(plan, 0)->host)) {
        const struct gpu *gpu = &plan_node(plan, 0)->machine->gpus.list[index];
        int before = nvml_set_compute_mode(gpu, NVML_MODE_EXCLUSIVE_PROCESS, &error);
        if (before < 0)
            hwloc_bitmap_set(unchanged, index);
        else if (before != NVML_MODE_EXCLUSIVE_PROCESS)
            APPEND(modes->switched, modes->count, (struct switched_gpu){gpu, before});
    }
    if (!hwloc_bitmap_iszero(unchanged))
        error_set(warnings_add(warnings), "mode=exclusive_process was not set for GPU %s: %s",
                  set_brief(unchanged).text, error.text);
    hwloc_bitmap_free(unchanged);
}

void compute_modes_restore(const struct compute_modes *modes)
{
    struct error unused;
    for (int i = 0; i < modes->count; i++)
        nvml_set_compute_mode(modes->switched[i].gpu, modes->switched[i].mode_before, &unused);
}

void compute_modes_clear(struct compute_modes *modes)
{
    free(modes->switched);
    *modes = (struct compute_modes){0};
}
