/* The plan beside what the kernel reports in each rank. */
#ifndef LAUNCHER_REPORT_H
#define LAUNCHER_REPORT_H

#include <stdio.h>

#include "placement/audit/faults.h"
#include "placement/model/request.h"
#include "shim/observation.h"

struct report_options {
    bool table;
    const char *path; /* or NULL */
    bool usage;       /* --report asks for it; --report-bindings and its kin do not */
};

static inline bool report_is_wanted(const struct report_options *options)
{
    return options->table || options->path;
}

struct report_terms {
    const struct plan *plan;
    struct report_options options;
    bool memory_limited;
    const int *rank_numbers;     /* shown in place of the plan's own; or NULL */
    const struct faults *faults; /* or NULL */
};

/* Opens the file without emptying it. */
struct report *report_create(const struct report_terms *terms, struct error *error);
/* For the ranks of a spawn, numbered from 1. Its JSON goes into that of the launch, which it
 * borrows. */
struct report *report_create_spawned(struct report *launch, const struct plan *plan, int number);
void report_destroy(struct report *report);

/* Which limits a cgroup enforces. */
void report_note_cgroup(struct report *report, bool cpus, bool memory);
/* Takes over the observation's texts. */
void report_take(struct report *report, int rank, struct observation *observation);
bool report_saw_init(const struct report *report, int rank);

/* Writes what --report asks for: the table once, and the file whenever it is out of date. */
int report_publish(struct report *report, FILE *table, struct error *error);
/* Once the ranks are gone: what was found at MPI_Finalize, what the ranks used, and where they lost
 * time. */
void report_conclude(const struct report *report, FILE *table);
/* Writes the JSON that goes to a pipe or to one of the launcher's streams, once the ranks' output
 * has. */
int report_finish(struct report *report, struct error *error);

#endif
