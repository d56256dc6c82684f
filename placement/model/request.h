/* What the user asked for. A zero field means that nothing was said. */
#ifndef MODEL_REQUEST_H
#define MODEL_REQUEST_H

#include "placement/model/mapping.h"
#include "placement/model/plan.h"
#include "placement/model/resource_sets.h"
#include "placement/model/step.h"

enum memory_target {
    TARGET_NONE,
    TARGET_LOCAL, /* nearest to the rank's CPUs */
    TARGET_HIGH_BANDWIDTH,
    TARGET_RANK, /* local rank i takes the i-th node */
    TARGET_MAP,
    TARGET_ALL_MAIN,
};

struct memory_binding {
    enum memory_target target;
    enum memory_policy policy;
    struct id_map map;
};

/* A layout that an explicit resource file gives. */
struct erf_layout {
    struct erf *file;
    int ranks; /* from the command line, to be checked against the file */
};

/* Consecutive ranks that run one app. */
struct app_span {
    int first, last;
    int app;
    int offset; /* of `first` among the app's ranks, in the order that the user named them */
};

struct request {
    const struct mapper_ops *mapper; /* says which member of the union holds the layout */
    union {
        struct step step;
        struct resource_sets sets;
        struct erf_layout erf;
        struct mapping mapping;
    };

    struct host_choice hosts;
    bool oversubscribe;     /* more ranks than slots or CPUs are meant */
    int threads;            /* of each rank, by OMP_NUM_THREADS; an app's setting may differ */
    bool threads_fill_seat; /* where that is not set, there is one for each CPU */
    int dealt_block;        /* ranks dealt to each resource set in turn; see deal.h */
    int universe;           /* seats to hold, for the ranks and those that they spawn */
    struct rank_order order;
    struct memory_binding memory;
    struct gpu_request gpus; /* ERFs and resource sets take only visibility from it */
    bool nic_bind;           /* name each rank's network card to its libraries */

    struct words *apps; /* command lines; an ERF may bring its own */
    int app_count;
    struct app_setting *settings; /* one for each app, or NULL */
    struct app_span *spans;
    int span_count;
    int other_ranks_app; /* for ranks in no span; -1 when that is a mistake */
    bool multi_prog;     /* %t and %o in the command lines stand for the rank and its offset */
};

/* One way to lay ranks out. Every function but `map` may be NULL. */
struct mapper_ops {
    /* Fills in the plan's seats, through draft.h. */
    int (*map)(struct plan *plan, const struct request *request, struct warnings *warnings,
               struct error *error);
    /* As map, but with more ranks after the `ranks` that the request gives. */
    int (*map_universe)(struct plan *plan, const struct request *request, int ranks,
                        struct warnings *warnings, struct error *error);
    /* Frees its member of the request. */
    void (*clear)(struct request *request);

    /* These answer the request_ functions below. */
    bool (*asks_for_gpus)(const struct request *request);
    bool (*names_cpus)(const struct request *request);
    bool (*leaves_unbound)(const struct request *request);
    int (*rank_width)(const struct request *request);
    bool (*uses_launch_host)(const struct request *request, const struct cluster *cluster);
    /* Changes a request that gave each rank one hardware thread, to do so on fewer CPUs too. */
    void (*keep_single_threads)(struct request *request);

    bool names_gpus; /* as well as hosts and CPUs, so that no part of the plan can move */
};

void request_clear(struct request *request);

#define THREADS_VARIABLE "OMP_NUM_THREADS"
/* The outer team's size in a value of that variable; 0 for NULL, or for no number. */
int threads_parse(const char *value);
/* The same after a list of NAME=VALUE to set and NAME to remove. */
int threads_set_by(const struct words *variables, int before);

/* Whether the plan depends on which GPUs the hosts have. */
bool request_concerns_gpus(const struct request *request);

/* How much of the hosts' hardware must be discovered to plan it. */
enum machine_detail request_detail(const struct request *request);

/* Whether it names the CPUs of its ranks, so that it cannot be moved to others. */
bool request_is_explicit(const struct request *request);

/* Whether it asks for ranks that may run on any CPU. */
bool request_leaves_unbound(const struct request *request);

/* The CPUs that a rank needs when its binding is wider by default alone; 0 when it needs it all. */
int request_rank_width(const struct request *request);

/* Whether it puts ranks on a launch host that is not among the compute hosts. */
bool request_uses_launch_host(const struct request *request, const struct cluster *cluster);

/* The compute hosts that are not excluded, in order, for the caller to free. NULL for none. */
int *request_hosts(const struct request *request, const struct cluster *cluster, int *count,
                   struct error *error);

#endif
