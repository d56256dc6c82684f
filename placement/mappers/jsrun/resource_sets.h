/* jsrun's command-line layout: equal resource sets carved out of the hosts, and tasks in them. */
#ifndef JSRUN_RESOURCE_SETS_H
#define JSRUN_RESOURCE_SETS_H

#include "placement/model/plan.h"

/* ALL_HOSTS, ALL_CPUS and ALL_GPUS. */
enum { SETS_ALL = -1 };

enum task_binding {
    TASKS_PACKED,
    TASKS_PACKED_THREADS,
    TASKS_PROPORTIONAL,
    TASKS_WHOLE_SET,
    TASKS_UNBOUND, /* the whole set too, but OpenMP is told nothing */
};

struct latency_priority {
    bool cores_together_first; /* ahead of cores beside their GPUs */
    bool insist_gpu_cpu, insist_gpu_gpu, insist_cpu_cpu;
};

/* A zero field means jsrun's default. */
struct resource_sets {
    int count, per_host, per_socket;
    int cores, gpus, memory_mib; /* of each */
    int tasks_per_set, tasks;
    enum task_binding binding;
    int binding_width; /* cores or threads for each task */
    struct latency_priority priority;
};

int resource_sets_map(struct plan *plan, const struct request *request, struct warnings *warnings,
                      struct error *error);

/* The values of --bind and --latency_priority. */
int resource_sets_parse_binding(struct resource_sets *sets, const char *text, struct error *error);
int resource_sets_parse_priority(struct resource_sets *sets, const char *text, struct error *error);

#endif
