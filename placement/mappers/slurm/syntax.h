/* The values of Slurm's placement options. */
#ifndef SLURM_SYNTAX_H
#define SLURM_SYNTAX_H

#include "placement/mappers/memory_binding.h"
#include "placement/model/request.h"

/* A bare "plane" takes the size that distribution already holds. */
int slurm_parse_distribution(struct distribution *distribution, const char *text,
                             struct error *error);
int slurm_parse_host_count(struct host_choice *hosts, const char *text, struct error *error);
int slurm_parse_hint(struct step *step, const char *text, struct error *error);
/* -B SOCKETS[:CORES[:THREADS]] */
int slurm_parse_shape(struct step *step, const char *text, struct error *error);

/* Each sets *verbose if the text says "verbose" or "quiet". */
int slurm_parse_cpu_bind(struct step *step, const char *text, bool *verbose, struct error *error);
int slurm_parse_mem_bind(struct memory_binding *memory, const char *text, bool *verbose,
                         struct error *error);
int slurm_parse_gpu_bind(struct gpu_request *gpus, const char *text, bool *verbose,
                         struct error *error);

/* "[TYPE:]N", into one of the counts of gpus->need. */
int slurm_parse_gpu_count(struct gpu_request *gpus, int *count, const char *text,
                          struct error *error);
/* A list such as "gpu[:TYPE][:N],nvme:1", or "none". Returns 1 if it says nothing of GPUs. */
int slurm_parse_gres(struct gpu_request *gpus, const char *text, struct error *error);

/* Of a list such as "cpu=4,gres/gpu:a100:2", what one resource is given: "4", or "a100:2" for gpu.
 * For the caller to free; NULL when the list does not name it. */
char *slurm_find_resource(const char *list, const char *name);
/* Whether one item of such a list, or of --tres-bind, is about that resource. */
bool slurm_is_resource(const char *item, const char *name);

#endif
