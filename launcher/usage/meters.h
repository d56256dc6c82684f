/* The meters of the ranks of a host, and which processes belong to which. */
#ifndef USAGE_METERS_H
#define USAGE_METERS_H

#include "launcher/usage/meter.h"

/* Starts zeroed. */
struct meters {
    struct meter **list;
    int count;
    pid_t *seen; /* the host's processes at the last sample, in order */
    int seen_count;
    bool of_one_rank; /* so every child of the caller is that rank's */
};

/* No process that exists now is a descendant of the ranks that will be added. */
void meters_ignore_present(struct meters *meters);
/* Takes over the meter. */
void meters_add(struct meters *meters, struct meter *meter);
void meters_remove(struct meters *meters, struct meter *meter);
void meters_clear(struct meters *meters);

/* Whose process it is, or NULL. */
struct meter *meters_find(const struct meters *meters, struct process process);
/* Looks for new descendants, and samples all. */
void meters_sample(struct meters *meters);

#endif
