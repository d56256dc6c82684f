/* Tells the MPI library what it would otherwise spend its start on finding out. */
#ifndef PMIX_SERVER_TUNING_H
#define PMIX_SERVER_TUNING_H

#include <stdio.h>

#include "pmix-server/tuning/cards.h"
#include "pmix-server/tuning/parameters.h"

struct tuning {
    enum cards cards;
    bool roomy;                      /* the job's folder has room for every rank's shared memory */
    bool crowded;                    /* ranks outnumber their CPUs */
    struct environment *environment; /* gets the settings */
    FILE *log;                       /* told of each; or NULL */
};

void tuning_apply(const struct tuning *tuning, const struct linked *linked,
                  const struct parameters *parameters);

#endif
