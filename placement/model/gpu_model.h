/* GPU models as users name them. */
#ifndef MODEL_GPU_MODEL_H
#define MODEL_GPU_MODEL_H

#include "placement/model/gpus.h"

/* A name is any run of whole words of the model, with or without what parts them: "V100", "Tesla",
 * "TeslaV100_SXM2_16GB". "-16G" or "#16G" after it gives the GPU's memory. */
bool gpu_is_model(const struct gpu *gpu, const char *name);

#endif
