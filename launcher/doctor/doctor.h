/* Launches probe ranks, and judges what they report against their plan. */
#ifndef DOCTOR_DOCTOR_H
#define DOCTOR_DOCTOR_H

#include <jansson.h>
#include <stdio.h>

#include "placement/model/cluster.h"

enum check_kind {
    CHECK_HOSTS,
    CHECK_ENGINE,
    CHECK_CPUS,
    CHECK_MEMORY,
    CHECK_GPUS,
    CHECK_MPI,
    CHECK_SHIM,
    CHECK_NETWORK,
    CHECK_COUNT
};

enum check_result { RESULT_NOT_TRIED, RESULT_HELD, RESULT_FAILED };

struct check {
    enum check_result result;
    char *fact;           /* NULL when an earlier failure has kept it from being tried */
    const char *remedy;   /* how to mend it, or to have it tried; may be NULL */
    const json_t *launch; /* that it failed in, or NULL */
};

/* The caller fills in the first part, which is borrowed, and zeroes the rest. */
struct doctor {
    const struct cluster *cluster; /* NULL when the hosts' hardware could not be learnt */
    const char *engine;            /* its name; NULL when all ranks start on this machine */
    const struct words *run_options;
    char *probe;
    const char *mpi_library; /* NULL to look for one */

    struct check checks[CHECK_COUNT];
    json_t *launches; /* as launches.h has them */
};

/* Without a cluster, `failure` says why. */
void doctor_examine(struct doctor *doctor, const struct error *failure);
int doctor_count(const struct doctor *doctor, enum check_result result);
void doctor_clear(struct doctor *doctor);

void doctor_write_table(const struct doctor *doctor, FILE *out);
void doctor_write_json(const struct doctor *doctor, FILE *out);

#endif
