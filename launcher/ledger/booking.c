#include "launcher/ledger/booking.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/complain.h"
#include "base/sets.h"
#include "launcher/hosts/scheduler.h"
#include "launcher/ledger/contest.h"
#include "launcher/ledger/mps.h"
#include "launcher/ledger/rerun.h"

struct booking {
    struct plan *ideal;
    hwloc_cpuset_t possible_cpus;
    struct contest contest; /* zeroed in a dry run */
    struct rerun *rerun;    /* NULL unless it would be run again */
};

/* The scheduler's name for the job whose allotments this launch is to keep within. */
static char *find_allocation(void)
{
    static const char *const variables[] = {[SCHEDULER_SLURM] = "SLURM_JOB_ID",
                                            [SCHEDULER_LSF] = "LSB_JOBID",
                                            [SCHEDULER_PBS] = "PBS_JOBID"};
    const char *variable = variables[hosts_scheduler()], *name = variable ? getenv(variable) : NULL;
    return record_printable(name ? name : "");
}

/* A topology that describes this machine may have CPUs that a launch could not be moved to. */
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

static struct record describe_self(const struct invocation *invocation, const struct plan *ideal)
{
    const struct gpu_request *gpus = &invocation->request.gpus;
    const struct words *command = plan_app(ideal, plan_seat(ideal, 0)->app);
    return (struct record){
        .place = {.priority = gpus->standing.priority, .pid = getpid()},
        .author = {geteuid(), getpid()},
        .program = record_printable(command->count > 0 ? basename(command->list[0]) : ""),
        .queue = record_printable(invocation->lsf.queue ? invocation->lsf.queue : ""),
        .allocation = find_allocation(),
        .mps_group = mps_group(gpus),
        .ranks = plan_size(ideal),
        .waits = invocation->sharing.when_busy == BUSY_WAIT && !invocation->sharing.overlaps,
        .shares_gpus = gpus->shared,
        .preemptible = gpus->standing.preemptible};
}

static int compete(struct booking *booking, const struct booking_terms *terms,
                   struct warnings *warnings, struct error *error)
{
    const struct invocation *invocation = terms->invocation;
    const struct gpu_standing *standing = &invocation->request.gpus.standing;
    struct sharing sharing = invocation->sharing;
    /* A job that was preempted has to let the other finish, however long that takes. */
    if (rerun_is_under_way())
        sharing = (struct sharing){.when_busy = BUSY_WAIT, .time_limit_spares_wait = true};
    if (standing->preemptible && standing->reruns)
        booking->rerun = rerun_prepare(terms->argv);

    booking->possible_cpus = find_possible_cpus(booking->ideal);
    struct contest *contest = &booking->contest;
    *contest = (struct contest){
        .invocation = invocation,
        .ideal = booking->ideal,
        .self = describe_self(invocation, booking->ideal),
        .contender = {.wish = {booking->ideal, &contest->self, .possible = booking->possible_cpus},
                      .self = &contest->self,
                      .when_busy = sharing.when_busy ? sharing.when_busy : BUSY_SHARE,
                      .overlaps = sharing.overlaps},
        .wait_limit_ms = sharing.wait_limit_ms || sharing.time_limit_spares_wait
                             ? sharing.wait_limit_ms
                             : invocation->job.time_limit_ms};
    return contest_run(contest, warnings, error);
}

static void destroy(struct booking *booking)
{
    contest_clear(&booking->contest);
    hwloc_bitmap_free(booking->possible_cpus);
    plan_destroy(booking->ideal);
    rerun_destroy(booking->rerun);
    free(booking);
}

int booking_make(struct booking **made, const struct booking_terms *terms,
                 struct warnings *warnings, struct error *error)
{
    struct warnings of_ideal = {0};
    struct booking *booking = NEW(struct booking, 1);
    booking->ideal = plan_create(&terms->invocation->request, terms->cluster, &of_ideal, error);
    int status = booking->ideal ? 0 : -1;
    if (status == 0 && !terms->invocation->dry_run)
        status = compete(booking, terms, warnings, error);

    const struct detour *detour = booking->contest.detour;
    const struct warnings *of_plan = detour && detour->own_plan ? &detour->warnings : &of_ideal;
    for (int i = 0; i < of_plan->count; i++)
        *warnings_add(warnings) = of_plan->list[i];
    warnings_clear(&of_ideal);
    if (status == 0)
        *made = booking;
    else
        destroy(booking);
    return status;
}

const struct plan *booking_plan(const struct booking *booking)
{
    return booking->contest.detour ? booking->contest.detour->plan : booking->ideal;
}

int booking_end(struct booking *booking, int status)
{
    struct rerun *rerun = booking->rerun;
    booking->rerun = NULL;
    destroy(booking);
    if (status == STATUS_PREEMPTED) {
        struct error message;
        error_set(&message, "a launch of a higher priority has taken this job's GPUs; %s",
                  rerun ? "it will run again from its start"
                        : "RERUNNABLE=yes would have run it again");
        complain(stderr, &message);
        if (rerun && rerun_start(rerun, &message) < 0)
            complain(stderr, &message);
        status = 128 + SIGTERM;
    }
    rerun_destroy(rerun);
    return status;
}
