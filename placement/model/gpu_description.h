/* What a site says about GPUs that a topology lacks, or knows too little of:
 * "GPU0-3=vendor=nvidia model='GH200 480GB' memory=96G cpus=0-71 link=1". */
#ifndef MODEL_GPU_DESCRIPTION_H
#define MODEL_GPU_DESCRIPTION_H

#include "placement/model/gpus.h"

struct gpu_description {
    hwloc_bitmap_t numbers;
    hwloc_cpuset_t cpus; /* NULL when not said */
    bool has_vendor;
    struct gpu facts;
};

/* Starts zeroed. */
struct gpu_descriptions {
    struct gpu_description *list;
    int count;
};

int gpu_descriptions_add(struct gpu_descriptions *descriptions, const char *numbers,
                         const char *facts, struct error *error);
void gpu_descriptions_clear(struct gpu_descriptions *descriptions);

/* The GPUs then borrow from descriptions. */
int gpu_descriptions_apply(const struct gpu_descriptions *descriptions, struct gpus *gpus,
                           hwloc_topology_t topology, struct error *error);

#endif
