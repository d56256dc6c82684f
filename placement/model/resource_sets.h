/* A layout in jsrun's terms: equal resource sets cut out of the hosts, and tasks in them. */
#ifndef MODEL_RESOURCE_SETS_H
#define MODEL_RESOURCE_SETS_H

#include <stdbool.h>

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
    bool cores_nearest_gpus;   /* and not the lowest of their socket */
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

#endif
