/* What another launcher did with the ranks of one host, and what would be better. */
#ifndef LAUNCHER_AUDIT_H
#define LAUNCHER_AUDIT_H

#include <stdio.h>

#include "launcher/report/findings.h"
#include "placement/model/node.h"

struct audit {
    const struct node *node;
    const char *host;
    const struct finding *findings; /* by local rank */
    const int *rank_numbers;
    int count;
};

enum fault_kind {
    FAULT_SHARED_CORE,
    FAULT_IDLE_CORES,
    FAULT_ACROSS_NUMA,
    FAULT_FAR_GPU,
    FAULT_THREADS,
    FAULT_KINDS
};

/* Without a fact where nothing is wrong. */
struct faults {
    struct fault {
        char *fact, *fix;
    } of_kind[FAULT_KINDS];
};

struct faults audit_find_faults(const struct audit *audit);
void faults_clear(struct faults *faults);

void audit_write_table(const struct audit *audit, FILE *out);
/* Leaves out the kinds in `told`, a set of bits, and returns it with those that it wrote. */
unsigned audit_write_faults(const struct audit *audit, unsigned told, FILE *out);
void audit_write_json(const struct audit *audit, FILE *out);

#endif
