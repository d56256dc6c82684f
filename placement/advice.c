#include "placement/advice.h"

#include <stddef.h>

struct knob {
    const char *option;
    size_t offset;
    bool is_size; /* a long long, and not an int */
};

#define KNOB(option, member)                                                                       \
    {                                                                                              \
        option, offsetof(struct request, member),                                                  \
            sizeof((struct request *)NULL)->member > sizeof(int)                                   \
    }

static const struct knob knobs[] = {
    KNOB("-n ", step.ranks),
    KNOB("-N ", step.min_hosts),
    KNOB("-c ", step.cpus_per_rank),
    KNOB("--ntasks-per-node=", step.ranks_per_host),
    KNOB("--threads-per-core=", step.threads_per_core),
    KNOB("--mem=", step.mib_per_host),
    KNOB("--mem-per-cpu=", step.mib_per_cpu),
    KNOB("--gpus-per-task=", gpus.need.per_rank),
    KNOB("--gpus-per-node=", gpus.need.per_host),
    KNOB("--gpus=", gpus.need.per_job),
    KNOB("-n ", sets.count),
    KNOB("-r ", sets.per_host),
    KNOB("-K ", sets.per_socket),
    KNOB("-c ", sets.cores),
    KNOB("-g ", sets.gpus),
    KNOB("-m ", sets.memory_mib),
    KNOB("-p ", sets.tasks),
};

static long long value_of(const struct request *request, const struct knob *knob)
{
    const void *field = (const char *)request + knob->offset;
    return knob->is_size ? *(const long long *)field : *(const int *)field;
}

static struct request with_value(const struct request *request, const struct knob *knob,
                                 long long value)
{
    struct request changed = *request;
    void *field = (char *)&changed + knob->offset;
    if (knob->is_size)
        *(long long *)field = value;
    else
        *(int *)field = (int)value;
    if (changed.step.min_hosts != request->step.min_hosts)
        changed.step.max_hosts = changed.step.min_hosts;
    return changed;
}

void advice_add(const struct request *request, const struct cluster *cluster, request_test *fits,
                struct error *error)
{
    for (const struct knob *knob = knobs; knob != knobs + LENGTH(knobs); knob++) {
        /* jsrun's -n must be a multiple of its -r. */
        bool in_hosts =
            knob->offset == offsetof(struct request, sets.count) && request->sets.per_host;
        long long unit = in_hosts ? request->sets.per_host : 1;
        long long fitting = 0, too_high = (value_of(request, knob) + unit - 1) / unit;
        while (too_high - fitting > 1) {
            long long middle = (fitting + too_high) / 2;
            struct request changed = with_value(request, knob, middle * unit);
            *(fits(&changed, cluster) ? &fitting : &too_high) = middle;
        }
        if (fitting > 0)
            error_add(error, "%s%lld would fit", knob->option, fitting * unit);
    }
}
