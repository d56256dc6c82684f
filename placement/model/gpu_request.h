/* A request for GPUs, in neither Slurm's words nor LSF's. A zero field states nothing. */
#ifndef MODEL_GPU_REQUEST_H
#define MODEL_GPU_REQUEST_H

#include "placement/model/gpus.h"
#include "placement/model/id_map.h"

enum { TILE_EVENLY = -1 };

/* How many GPUs, and of what kind. */
struct gpu_need {
    int per_host, per_rank, per_job;
    bool counts_shares; /* per_host is an upper bound */

    unsigned vendors; /* a bit for each that will do */
    char model[96];
    bool model_is_label; /* a scheduler's name for GPUs that it has granted, which may match none */
    long long mib;
    int tile; /* GPUs a socket */
    bool linked;
    bool together; /* prefer one model, one fabric and one socket over the lowest numbers */
};

/* Consecutive ranks with one need. Only LSF's compound requests have several. */
struct gpu_term {
    int ranks; /* 0 for the rest */
    struct gpu_need need;
    int ranks_per_host;
    bool one_host;
    int cores, threads; /* for each rank; at most one is set */
    long long host_mib;
    char *selection; /* a condition on hosts: see lsf/selection.h */
};

/* One of the alternatives, which are tried in order. */
struct gpu_choice {
    struct gpu_term *terms;
    int count;
    long long delay_minutes; /* of waiting for an earlier one, before this will do */
};

enum gpu_bind {
    GPU_BIND_UNSTATED,
    GPU_BIND_NONE,
    GPU_BIND_CLOSEST,
    GPU_BIND_SINGLE,   /* bind_count ranks a GPU */
    GPU_BIND_PER_RANK, /* bind_count GPUs a rank, in order */
    GPU_BIND_MAP,
    GPU_BIND_ROUND_ROBIN,
};

enum gpu_affinity { AFFINITY_PREFERRED, AFFINITY_REQUIRED, AFFINITY_NONE };
enum mps_scope { MPS_NONE, MPS_PER_HOST, MPS_PER_SOCKET, MPS_PER_GPU };

/* A value of an LSF request, and the level that gave it. */
struct gpu_setting {
    const char *key;
    char *value, *origin;
};

/* Where a job stands when GPUs are short. */
struct gpu_standing {
    int priority; /* above the default */
    bool preempts, preemptible;
    bool reruns; /* after it is preempted */
};

struct gpu_request {
    bool stated;          /* so GPUs that a rank is not given are hidden from it */
    bool counted;         /* some option or level says how many, if only none */
    struct gpu_need need; /* unless there are choices */
    struct gpu_choice *choices;
    int choice_count;

    int ranks_per_gpu;
    enum gpu_bind bind;
    int bind_count;
    struct id_map bind_map;
    struct id_map bind_tiles; /* beside bind_map: the tiles of a rank's GPUs, or none for all */
    enum gpu_affinity affinity;
    bool near_cores_only; /* Slurm's enforce-binding */

    bool reordered;                 /* a rank sees its peers' GPUs after its own */
    bool by_local_rank;             /* it sees the host's GPUs in the order of their ranks */
    enum intel_hierarchy hierarchy; /* that the user gives the ranks */
    bool exclusive_process;
    enum mps_scope mps;
    bool mps_alone_hides; /* LSF's nocvd */
    bool mps_shared;      /* with the user's other jobs that ask for the same */

    bool shared; /* other jobs may use its GPUs too */
    bool packed; /* it prefers the busiest of them */
    struct gpu_standing standing;

    struct gpu_setting *settings;
    int setting_count;
};

void gpu_request_clear(struct gpu_request *request);

static inline bool gpu_need_counted(const struct gpu_need *need)
{
    return need->per_host || need->per_rank || need->per_job;
}

#endif
