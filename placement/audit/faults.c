#include "placement/audit/faults.h"

#include <stdlib.h>

#define FOR_EACH_FAULT(fault, faults)                                                              \
    for (const struct fault *fault = (faults)->of_kind; fault != (faults)->of_kind + FAULT_KINDS;  \
         fault++)

void fault_clear(struct fault *fault)
{
    free(fault->fact);
    free(fault->fix);
    free(fault->gpu_map);
    *fault = (struct fault){0};
}

void faults_clear(struct faults *faults)
{
    for (int kind = 0; kind < FAULT_KINDS; kind++)
        fault_clear(&faults->of_kind[kind]);
}

unsigned faults_kinds(const struct faults *faults, bool serious_only)
{
    unsigned kinds = 0;
    FOR_EACH_FAULT (fault, faults)
        if (fault->fact && (fault->serious || !serious_only))
            kinds |= 1U << (fault - faults->of_kind);
    return kinds;
}

void faults_warn(const struct faults *faults, struct warnings *warnings)
{
    FOR_EACH_FAULT (fault, faults)
        if (fault_warns(fault))
            error_set(warnings_add(warnings), "%s\n  %s", fault->fact, fault->fix);
}

void faults_write_notes(const struct faults *faults, FILE *out)
{
    FOR_EACH_FAULT (fault, faults)
        if (fault->fact && (fault->serious ? fault->meant : !fault->meant))
            fprintf(out, "rankseat: note: %s\n  %s\n", fault->fact, fault->fix);
}

json_t *faults_json(const struct faults *faults)
{
    static const char *const names[] = {[FAULT_SHARED_CORE] = "shared_core",
                                        [FAULT_IDLE_CORES] = "idle_cores",
                                        [FAULT_ACROSS_NUMA] = "across_numa_nodes",
                                        [FAULT_FAR_GPU] = "far_gpu",
                                        [FAULT_THREADS] = "too_many_threads",
                                        [FAULT_IDLE_GPUS] = "idle_gpus",
                                        [FAULT_UNEVEN_GPUS] = "uneven_gpus",
                                        [FAULT_ACROSS_CACHES] = "across_caches",
                                        [FAULT_CPU_QUOTA] = "cpu_quota"};
    json_t *list = json_array();
    FOR_EACH_FAULT (fault, faults)
        if (fault->fact)
            json_array_append_new(list,
                                  json_pack("{ss ss ss}", "kind", names[fault - faults->of_kind],
                                            "fact", fault->fact, "fix", fault->fix));
    return list;
}
