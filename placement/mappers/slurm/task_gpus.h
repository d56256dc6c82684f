/* Which of a step's GPUs each task gets, by the rules of Slurm's --gpu-bind. */
#ifndef SLURM_TASK_GPUS_H
#define SLURM_TASK_GPUS_H

#include "placement/mappers/gpu/share.h"

/* As gpus_share. Tasks choose in order, and Slurm knows no locality finer than a socket. */
int task_gpus_share(const struct gpu_sharing *sharing, hwloc_const_bitmap_t held,
                    const struct gpu_takers *takers, hwloc_bitmap_t *gpus, struct error *error);

#endif
