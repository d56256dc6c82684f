/* GPUs as their runtimes name them, in the lists that a job inherits. */
#ifndef MODEL_GPU_NAMES_H
#define MODEL_GPU_NAMES_H

#include "placement/model/gpus.h"

/* Names Intel's cards from `first` on: by index, or by their tiles' if gpus->counts_tiles. A card
 * whose tiles are unknown counts as one. */
void gpus_name_intel(struct gpus *gpus, int first);

/* Keeps those of a vendor's GPUs that an inherited list names, in its order. An index counts among
 * the GPUs that earlier calls have left, as it does in a runtime that is layered on another. Each
 * tile that it names becomes a GPU. */
void gpus_narrow(struct gpus *gpus, hwloc_topology_t topology, enum gpu_vendor vendor,
                 const char *visible);

#endif
