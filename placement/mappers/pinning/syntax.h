/* Reads the words of Hydra, Intel MPI and PALS for a binding. */
#ifndef PINNING_SYNTAX_H
#define PINNING_SYNTAX_H

#include "placement/model/request.h"

int hydra_parse_bind_to(struct pinning *pinning, const char *text, struct error *error);
int hydra_parse_map_by(struct pinning *pinning, const char *text, struct error *error);

/* Intel MPI's I_MPI_PIN variables, and OMP_NUM_THREADS. NULL for those that are not set. */
struct intel_settings {
    const char *pin, *domain, *order, *cell, *processors, *excluded, *threads;
};
int intel_parse_pinning(struct pinning *pinning, const struct intel_settings *settings,
                        struct warnings *warnings, struct error *error);

/* Each sets *verbose if the text starts with "verbose,". */
int pals_parse_cpu_bind(struct pinning *pinning, const char *text, int depth, bool *verbose,
                        struct error *error);
int pals_parse_mem_bind(struct memory_binding *memory, const char *text, bool *verbose,
                        struct error *error);
int pals_parse_gpu_bind(struct gpu_request *gpus, const char *text, bool *verbose,
                        struct error *error);
/* Whether a value of --mem-bind or --gpu-bind is a list: or mask: of PALS. */
bool pals_is_list(const char *text);

#endif
