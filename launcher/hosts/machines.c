#include "launcher/hosts/machines.h"

#include <stdlib.h>
#include <string.h>

#include "launcher/hosts/description.h"
#include "launcher/hosts/hardware.h"

struct known_machine {
    struct machine_source source;
    struct machine *machine;
};

static bool same_source(const struct machine_source *a, const struct machine_source *b)
{
    bool same_topology = a->topology && b->topology ? strcmp(a->topology, b->topology) == 0
                                                    : a->topology == b->topology;
    return same_topology && a->description == b->description && a->gpus == b->gpus &&
           a->seats.cpus == b->seats.cpus && a->seats.gpus == b->seats.gpus;
}

/* The launcher's own lists of GPUs say nothing of a host that was asked, or granted its own. */
static struct machine *load(const struct machine_source *source, enum machine_detail detail,
                            struct error *error)
{
    if (!source->description && !(source->topology && source->seats.gpus))
        return hardware_load(source->topology, source->gpus, detail, error);
    struct machine *machine = source->description ? description_read(source->description, error)
                                                  : machine_load(source->topology, error);
    return hardware_describe(machine, source->gpus, error);
}

const struct machine *machines_get(struct machines *machines, struct machine_source source,
                                   struct error *error)
{
    for (int i = machines->count - 1; i >= 0; i--)
        if (same_source(&machines->list[i].source, &source))
            return machines->list[i].machine;
    struct machine *machine = load(&source, machines->detail, error);
    if (machine) {
        seats_narrow(machine, source.seats);
        APPEND(machines->list, machines->count, (struct known_machine){source, machine});
    }
    return machine;
}

const struct machine *machines_this_one(struct machines *machines, struct error *error)
{
    for (int i = 0; i < machines->count; i++) {
        const struct machine_source *source = &machines->list[i].source;
        if (!source->topology && !source->description && !source->seats.cpus)
            return machines->list[i].machine;
    }
    machines->detail = MACHINE_WITHOUT_GPUS;
    return machines_get(machines, (struct machine_source){0}, error);
}

void machines_clear(struct machines *machines)
{
    for (int i = 0; i < machines->count; i++)
        machine_destroy(machines->list[i].machine);
    free(machines->list);
}
