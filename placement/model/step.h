/* A layout in Slurm's terms: a job step over the hosts, with a distribution and a CPU binding. */
#ifndef MODEL_STEP_H
#define MODEL_STEP_H

#include "placement/model/gpu_request.h"
#include "placement/model/host_slots.h"

/* What to do where the request is silent. */
enum step_defaults { DEFAULTS_RUN, DEFAULTS_SRUN };

enum host_distribution { HOSTS_BLOCK, HOSTS_CYCLIC, HOSTS_PLANE, HOSTS_ARBITRARY };
enum spread { SPREAD_UNSTATED, SPREAD_BLOCK, SPREAD_CYCLIC, SPREAD_FCYCLIC };

struct distribution {
    enum host_distribution hosts;
    int plane_size;
    bool pack;
    enum spread sockets, cores;
};

enum cpu_bind {
    BIND_UNSTATED,
    BIND_NONE,
    BIND_THREADS,
    BIND_CORES,
    BIND_SOCKETS,
    BIND_DOMAINS,
    /* From here on the user lists the CPUs, and no rule lays them out. */
    BIND_RANK,
    BIND_RANK_DOMAIN,
    BIND_MAP,
    BIND_MAP_DOMAINS,
};

enum hint { HINT_NONE, HINT_MULTITHREAD, HINT_NO_MULTITHREAD, HINT_WHOLE_CORES };

/* A zero field means that nothing was said. */
struct step {
    enum step_defaults defaults;
    int ranks, cpus_per_rank, cpus_per_gpu;
    int ranks_per_host, ranks_per_socket, ranks_per_core;
    bool exact, whole;

    int min_sockets, min_cores_per_socket, min_cpus;
    long long mib_per_host, mib_per_cpu;

    struct distribution distribution;
    int threads_per_core;
    int job_threads_per_core; /* that the scheduler has granted; unlike the above, implies no
                                 binding */
    enum hint hint;
    enum cpu_bind bind;
    enum cpu_bind shape_bind; /* the last level that -B names */
    struct id_map bind_map;

    /* The mapper fills in the rest, in its own copy. */
    struct host_choice hosts;
    bool overcommit;
    int threads;
    const struct gpu_request *gpus;
    const struct gpu_term *terms; /* of the alternative that is being tried */
    int term_count;
    bool follows_gpus;              /* ranks are to sit beside their GPUs */
    hwloc_const_bitmap_t host_gpus; /* that srun's step holds on the host being laid out, or NULL */
};

static inline int step_width(const struct step *step)
{
    return step->cpus_per_rank ? step->cpus_per_rank : 1;
}

#endif
