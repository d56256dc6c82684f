/* What is wrong with one rank of a probe's launch. */
#ifndef DOCTOR_JUDGES_H
#define DOCTOR_JUDGES_H

#include <jansson.h>

/* Gets the launch's ranks and the place of one. Returns NULL, or words to follow "rank 3 on n1: ",
 * for the caller to free. */
typedef char *judge(const json_t *ranks, int index);

judge judge_host, judge_cpus, judge_memory, judge_gpu, judge_mpi, judge_shim;
/* These say why a check proves nothing for the rank. */
judge judge_gpu_untried, judge_card_unset;

/* The first rank that is found wrong, and how many more. NULL for none; for the caller to free. */
char *judge_ranks(const json_t *ranks, judge *judge_rank);

#endif
