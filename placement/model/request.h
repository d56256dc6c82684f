/* What the user asked for, in no dialect. A zero field means that nothing was said. */
#ifndef MODEL_REQUEST_H
#define MODEL_REQUEST_H

#include "base/words.h"
#include "placement/mappers/jsrun/resource_sets.h"
#include "placement/mappers/memory_binding.h"
#include "placement/mappers/mpirun/mapping.h"
#include "placement/mappers/slurm/step.h"

enum layout { LAYOUT_STEP, LAYOUT_RESOURCE_SETS, LAYOUT_ERF, LAYOUT_MAPPING };

/* Consecutive ranks that run one app. */
struct app_span {
    int first, last;
    int app;
    int offset; /* of `first` among the app's ranks, in the order that the user named them */
};

struct request {
    enum layout layout;
    struct step step;
    struct resource_sets sets;
    struct erf *erf;
    struct mapping mapping;
    int dealt_block; /* ranks dealt to each resource set in turn; see deal.h */
    struct memory_binding memory;
    struct gpu_request gpus; /* ERFs and resource sets take only `reordered` from it */
    struct words excluded_hosts;

    struct words *apps; /* command lines; an ERF may bring its own */
    int app_count;
    struct app_setting *settings; /* one for each app, or NULL */
    struct app_span *spans;
    int span_count;
    int other_ranks_app; /* for ranks in no span; -1 when that is a mistake */
};

void request_clear(struct request *request);

/* Whether the plan depends on which GPUs the hosts have. */
bool request_concerns_gpus(const struct request *request);

/* Whether it names the CPUs of its ranks, so that it cannot be moved to others. */
bool request_is_explicit(const struct request *request);

/* The CPUs that a rank needs when its binding is wider by default alone; 0 when it needs it all. */
int request_rank_width(const struct request *request);

/* The compute hosts that are not excluded, in order, for the caller to free. NULL for none. */
int *request_hosts(const struct request *request, const struct cluster *cluster, int *count,
                   struct error *error);

#endif
