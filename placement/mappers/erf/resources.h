/* What one line of an ERF means on one node, in the kernel's numbers. */
#ifndef ERF_RESOURCES_H
#define ERF_RESOURCES_H

#include <assert.h>

#include "placement/mappers/erf/findings.h"
#include "placement/mappers/erf/ranges.h"

struct resources {
    const struct erf_line *line;
    const struct node *node;

    const struct binding **bindings; /* the line's ranks take these in turn */
    int *cpu_group_at;               /* where each CPU group was written */
    struct ranges memory;            /* as written, each owned by its group; "*" adds none */
    int binding_count, cpu_group_count, memory_group_count;
};

int resources_resolve(struct resources *resources, struct plan *plan, const struct erf_line *line,
                      int host, struct findings *findings);
void resources_clear(struct resources *resources);

static inline const struct binding *resources_binding(const struct resources *resources, int slot)
{
    assert(resources->binding_count > 0);
    return resources->bindings[slot % resources->binding_count];
}

/* A CPU's number as the file would write it. */
int erf_cpu_number(const struct erf *erf, const struct node *node, int cpu);

#endif
