/* Tells the MPI library what it would otherwise spend its start on finding out. */
#ifndef PMIX_SERVER_TUNING_H
#define PMIX_SERVER_TUNING_H

#include <stdio.h>

#include "pmix-server/tuning/cards.h"
#include "pmix-server/tuning/parameters.h"

struct facts {
    enum cards cards;
    bool roomy;   /* the job's folder has room for every rank's shared memory */
    bool crowded; /* ranks outnumber their CPUs */
};

/* Sets variables of the calling process, and tells log, unless it is NULL, of each. */
void tuning_export(const struct linked *linked, const struct parameters *parameters,
                   struct facts facts, FILE *log);

#endif
