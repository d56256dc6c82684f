/* Slurm's core specialization: which CPUs of a machine are kept for the system. */
#ifndef MODEL_CORE_SPEC_H
#define MODEL_CORE_SPEC_H

#include "placement/model/machine.h"

enum core_spec_unit { CORE_SPEC_AS_CONFIGURED, CORE_SPEC_CORES, CORE_SPEC_THREADS };

struct core_spec {
    /* The site's settings for the node. */
    int count;                    /* CoreSpecCount */
    hwloc_const_bitmap_t threads; /* CpuSpecList, in topology order; or NULL */
    bool first_cores;             /* spec_cores_first */
    long long memory_mib;         /* MemSpecLimit */
    enum socket_unit socket_unit; /* SlurmdParameters */
    bool fills_sockets;           /* CR_CORE_DEFAULT_DIST_BLOCK */

    /* What the job asks for in their place. */
    enum core_spec_unit job_unit;
    int job_count;
};

/* Chooses on the whole machine, so that a launch inside a narrowed one does not reserve again. */
int core_spec_reserve(const struct core_spec *spec, const struct machine *machine,
                      hwloc_cpuset_t reserved, struct error *error);

#endif
