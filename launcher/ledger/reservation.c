#include "launcher/ledger/reservation.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/sets.h"
#include "launcher/backends/local/mps.h"
#include "launcher/hosts/scheduler.h"
#include "launcher/ledger/acquire.h"
#include "launcher/ledger/lineage.h"
#include "launcher/ledger/spawned.h"

struct reservation {
    struct acquisition acquisition;
    bool for_one_job;
    struct spawned_record *spawned; /* NULL without a ledger */
};

/* The id of the scheduler's job that this launch runs in; empty for none. */
static char *find_allocation(void)
{
    static const char *const variables[] = {[SCHEDULER_SLURM] = "SLURM_JOB_ID",
                                            [SCHEDULER_LSF] = "LSB_JOBID",
                                            [SCHEDULER_PBS] = "PBS_JOBID",
                                            [SCHEDULER_GRID_ENGINE] = "JOB_ID"};
    const char *variable = variables[hosts_scheduler()], *name = variable ? getenv(variable) : NULL;
    return record_printable(name ? name : "");
}

/* With --topology, the described machine may have CPUs that this process cannot use. Returns the
 * usable ones, or NULL when there is nothing to rule out. */
static hwloc_cpuset_t find_possible_cpus(const struct plan *ideal)
{
    hwloc_topology_t described = plan_node(ideal, 0)->machine->topology;
    if (cluster_host_count(plan_cluster(ideal)) > 1 || hwloc_topology_is_thissystem(described))
        return NULL;
    cpu_set_t mask[MAX_CPUS / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof mask, mask) < 0)
        return NULL;
    hwloc_cpuset_t cpus = set_new();
    FOR_EACH_ID (cpu, plan_node(ideal, 0)->cpus)
        if (CPU_ISSET_S(cpu, sizeof mask, mask))
            hwloc_bitmap_set(cpus, cpu);
    return cpus;
}

static struct record describe_self(const struct reservation_terms *terms)
{
    const struct plan *ideal = terms->ideal;
    const struct gpu_request *gpus = &plan_request(ideal)->gpus;
    const struct words *command = plan_app(ideal, plan_seat(ideal, 0)->app);
    return (struct record){
        .place = {.priority = gpus->standing.priority, .pid = getpid()},
        .author = {geteuid(), getpid()},
        .program = record_printable(command->count > 0 ? basename(command->list[0]) : ""),
        .queue = record_printable(terms->queue ? terms->queue : ""),
        .allocation = find_allocation(),
        .mps_group = mps_group(gpus),
        .ranks = plan_size(ideal),
        .waits = terms->sharing.when_busy == BUSY_WAIT && !terms->sharing.overlaps,
        .shares_gpus = gpus->shared,
        .preemptible = gpus->standing.preemptible};
}

static int acquire(struct reservation *reservation, const struct reservation_terms *terms,
                   struct warnings *warnings, struct error *error)
{
    struct sharing sharing = terms->sharing;
    reservation->acquisition = (struct acquisition){
        .job = terms->job,
        .requester = {.ideal = terms->ideal,
                      .self = describe_self(terms),
                      .possible = find_possible_cpus(terms->ideal),
                      .when_busy = sharing.when_busy ? sharing.when_busy : BUSY_SHARE,
                      .overlaps = sharing.overlaps},
        .wait_limit_ms = sharing.wait_limit_ms || sharing.time_limit_spares_wait
                             ? sharing.wait_limit_ms
                             : terms->job->time_limit_ms};
    struct acquisition *acquisition = &reservation->acquisition;
    int status = acquire_seats(acquisition, warnings, error);
    if (status == 0 && acquisition->entry.name && acquisition->replan)
        reservation->spawned = spawned_record_create(acquisition);
    return status;
}

int reservation_acquire(struct reservation **made, const struct reservation_terms *terms,
                        struct warnings *warnings, struct error *error)
{
    struct reservation *reservation = NEW(struct reservation, 1);
    reservation->for_one_job = terms->for_one_job;
    int status = acquire(reservation, terms, warnings, error);
    if (status == 0)
        *made = reservation;
    else
        reservation_release(reservation);
    return status;
}

const struct plan *reservation_plan(const struct reservation *reservation, struct warnings *of_plan)
{
    const struct replan *replan = reservation->acquisition.replan;
    if (!replan || !replan->own_plan)
        return reservation->acquisition.requester.ideal;
    warnings_clear(of_plan);
    warnings_append(of_plan, &replan->warnings);
    return replan->plan;
}

void reservation_add_variables(const struct reservation *reservation, struct words *variables)
{
    const struct acquisition *acquisition = &reservation->acquisition;
    const char *folder = getenv(RUNTIME_FOLDER_VARIABLE);
    if (acquisition->entry.name)
        words_add(variables, alloc_printf(PARENT_VARIABLE "=%s", acquisition->entry.name));
    /* From the root, since the ranks may start in another folder. */
    if (folder && *folder && acquisition->ledger.path)
        words_add(variables, alloc_printf(RUNTIME_FOLDER_VARIABLE "=%s", acquisition->ledger.path));
}

void reservation_vacate(void *argument)
{
    struct reservation *reservation = argument;
    if (reservation->for_one_job)
        entry_withdraw(&reservation->acquisition.entry, &reservation->acquisition.ledger);
}

struct spawn_ledger *reservation_spawn_ledger(const struct reservation *reservation)
{
    return reservation->spawned ? &reservation->spawned->ledger : NULL;
}

void reservation_release(struct reservation *reservation)
{
    spawned_record_destroy(reservation->spawned);
    acquisition_clear(&reservation->acquisition);
    free(reservation);
}
