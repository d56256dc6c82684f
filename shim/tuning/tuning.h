/* The rules for telling an MPI library what it would otherwise spend its start on finding out. */
#ifndef SHIM_TUNING_H
#define SHIM_TUNING_H

#include <stdio.h>

#include "shim/tuning/cards.h"
#include "shim/tuning/parameters.h"

struct tuning {
    enum cards cards; /* of this node */
    bool one_node;    /* all ranks are on it */
    bool closed;      /* and no engine can add ranks elsewhere */
    void (*set)(void *context, const char *name, const char *value);
    void *context;
    FILE *log; /* told of each setting; or NULL */
};

/* Each takes that library's parameters. */
void tuning_of_open_mpi(const struct tuning *tuning, const struct parameters *chosen);
void tuning_of_ucx(const struct tuning *tuning, const struct parameters *chosen);

/* Makes one setting, and logs it. */
void tuning_set(const struct tuning *tuning, const char *name, const char *value, const char *why);

#endif
