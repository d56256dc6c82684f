#include "launcher/usage/diagnosis.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/error.h"
#include "base/sets.h"

/* A shorter run is mostly its start. */
static const double LEAST_SECONDS = 5;
static const double LEAST_LOST_SHARE = 0.1;
/* A little over half, so that one busy thread on two cores counts. */
static const double MOST_IDLE_USE = 0.55;

enum cause {
    CAUSE_QUOTA,
    CAUSE_THREADS,
    CAUSE_SHARED_SEATS,
    CAUSE_OTHER_PROCESSES,
    CAUSE_IDLE_CORES,
    CAUSE_COUNT
};

/* The ranks that lost time for one cause. */
struct loss {
    enum cause cause;
    int rank_count, worst_rank;
    double seconds; /* that the worst waited; or the core-seconds that it left idle */
    char *fact, *fix;
};

enum { MOST_LOSSES = 3 };

struct diagnosis {
    struct loss losses[MOST_LOSSES];
    int count;
};

/* The worst rank for a cause so far. */
struct suspect {
    const struct rank_usage *rank;
    int rank_count;
    double seconds, load;
};

static bool is_measured(const struct usage *usage)
{
    return usage_is_known(usage) && usage->wait_seconds >= 0;
}

/* How many of its threads had work, on average. */
static double demand_of(const struct usage *usage)
{
    return is_measured(usage) ? (usage->cpu_seconds + usage->wait_seconds) / usage->seconds : 0;
}

/* The wait of one busy thread. */
static double lost_seconds(const struct usage *usage)
{
    return usage->wait_seconds / MAX(demand_of(usage), 1);
}

/* load is how many threads of the job had work on the rank's CPUs. The first cause that explains
 * half of the wait is named. */
static enum cause explain_wait(const struct rank_usage *rank, double load)
{
    const struct usage *usage = &rank->usage;
    double half = lost_seconds(usage) / usage->seconds / 2;
    if (usage->throttled_share >= half)
        return CAUSE_QUOTA;
    if (usage->crowded_seconds >= usage->wait_seconds / 2)
        return CAUSE_THREADS;
    bool has_sharers = load > demand_of(usage) + LEAST_LOST_SHARE;
    return has_sharers && 1 - hwloc_bitmap_weight(rank->cpus) / load >= half
               ? CAUSE_SHARED_SEATS
               : CAUSE_OTHER_PROCESSES;
}

static void suspect(struct suspect *worst, const struct rank_usage *rank, double seconds,
                    double load)
{
    if (worst->rank_count++ == 0 || seconds > worst->seconds)
        *worst = (struct suspect){rank, worst->rank_count, seconds, load};
}

static void judge_rank(const struct rank_usage *rank, double load, struct suspect *suspects)
{
    const struct usage *usage = &rank->usage;
    if (!is_measured(usage) || usage->seconds < LEAST_SECONDS)
        return;
    if (lost_seconds(usage) >= LEAST_LOST_SHARE * usage->seconds)
        suspect(&suspects[explain_wait(rank, load)], rank, lost_seconds(usage), load);
    /* The work of a rank with GPUs may well be on those. */
    else if (!rank->has_gpus && load < MOST_IDLE_USE * usage->cores)
        suspect(&suspects[CAUSE_IDLE_CORES], rank, (usage->cores - load) * usage->seconds, load);
}

/* Each rank's demand is taken to be spread evenly over its CPUs. */
static void judge_host(const struct rank_usage *ranks, int count, struct suspect *suspects)
{
    int last_cpu = 0;
    for (int i = 0; i < count; i++)
        last_cpu = MAX(last_cpu, hwloc_bitmap_last(ranks[i].cpus));
    double *loads = NEW(double, last_cpu + 1);
    for (int i = 0; i < count; i++) {
        double each = demand_of(&ranks[i].usage) / MAX(hwloc_bitmap_weight(ranks[i].cpus), 1);
        FOR_EACH_ID (cpu, ranks[i].cpus)
            loads[cpu] += each;
    }
    for (int i = 0; i < count; i++) {
        double load = 0;
        FOR_EACH_ID (cpu, ranks[i].cpus)
            load += loads[cpu];
        judge_rank(&ranks[i], load, suspects);
    }
    free(loads);
}

static void describe_threads(const struct rank_usage *rank, char **reason, char **fix)
{
    int threads = rank->usage.busy_threads, used = rank->usage.busy_cpus;
    int cpus = hwloc_bitmap_weight(rank->cpus);
    if (used < cpus && threads <= cpus) {
        *reason = alloc_printf("its %d busy threads were pinned to %d of its %d CPUs", threads,
                               used, cpus);
        *fix = alloc_string("try OMP_PLACES=threads OMP_PROC_BIND=spread, or turn off the "
                            "program's own pinning");
    } else {
        *reason = alloc_printf("it ran %d busy threads on %d CPU%s", threads, used, plural(used));
        *fix = alloc_printf("try OMP_NUM_THREADS=%d, or the program's own setting for its threads "
                            "or workers",
                            cpus);
    }
}

/* Returns the reason, and sets the fix. */
static char *describe_wait(enum cause cause, const struct suspect *worst, char **fix)
{
    const struct rank_usage *rank = worst->rank;
    int cpus = hwloc_bitmap_weight(rank->cpus), allowed = MAX((int)rank->usage.quota_cpus, 1);
    char *reason = NULL;
    if (cause == CAUSE_QUOTA) {
        reason = alloc_printf("its cgroup has a quota of %.3g CPU%s", rank->usage.quota_cpus,
                              rank->usage.quota_cpus == 1 ? "" : "s");
        *fix = alloc_printf("try a larger quota, or at most %d rank%s on %s with OMP_NUM_THREADS=1",
                            allowed, plural(allowed), rank->host);
    } else if (cause == CAUSE_THREADS) {
        describe_threads(rank, &reason, fix);
    } else if (cause == CAUSE_SHARED_SEATS) {
        reason = alloc_printf("it shares CPU%s %s with other ranks, for %.0f busy threads in all",
                              plural(cpus), set_brief(rank->cpus).text, MAX(worst->load, cpus + 1));
        *fix =
            alloc_string("try fewer ranks or threads, each on CPUs of its own; \"rankseat tune\" "
                         "compares such layouts");
    } else {
        reason =
            alloc_printf("other processes used CPU%s %s", plural(cpus), set_brief(rank->cpus).text);
        *fix = alloc_string("try --when-busy wait if \"rankseat ps\" shows another launch there; "
                            "\"top\" shows any other process");
    }
    return reason;
}

static char *advise_on_idle_cores(const struct suspect *worst)
{
    if (worst->load < MOST_IDLE_USE)
        return alloc_string("it mostly slept, as on files or the network; try more ranks on those "
                            "cores, or ask for fewer");
    return alloc_printf("try OMP_NUM_THREADS=%d, or more ranks with fewer cores each; "
                        "\"rankseat tune\" compares them",
                        worst->rank->usage.cores);
}

static struct loss describe(enum cause cause, const struct suspect *worst)
{
    const struct rank_usage *rank = worst->rank;
    struct loss loss = {cause, worst->rank_count, rank->rank, worst->seconds};
    char *who =
        alloc_printf(loss.rank_count > 1 ? "rank %d on %s, the worst of %d," : "rank %d on %s",
                     rank->rank, rank->host, loss.rank_count);
    if (cause == CAUSE_IDLE_CORES) {
        int cores = rank->usage.cores;
        loss.fact =
            alloc_printf("%s kept %.1f of its %d core%s busy, and left %.1f core-seconds idle", who,
                         worst->load, cores, plural(cores), loss.seconds);
        loss.fix = advise_on_idle_cores(worst);
    } else {
        char *reason = describe_wait(cause, worst, &loss.fix);
        loss.fact = alloc_printf("%s waited for a CPU for %.1f of %.1f s: %s", who, loss.seconds,
                                 rank->usage.seconds, reason);
        free(reason);
    }
    free(who);
    return loss;
}

static int compare_hosts(const void *a, const void *b)
{
    const struct rank_usage *left = a, *right = b;
    int order = strcmp(left->host, right->host);
    return order ? order : left->rank - right->rank;
}

/* CAUSE_IDLE_CORES when no wait is left. */
static enum cause longest_wait(const struct suspect *suspects)
{
    enum cause longest = CAUSE_IDLE_CORES;
    for (int cause = 0; cause < CAUSE_IDLE_CORES; cause++)
        if (suspects[cause].rank &&
            (longest == CAUSE_IDLE_CORES || suspects[cause].seconds > suspects[longest].seconds))
            longest = cause;
    return longest;
}

static struct diagnosis diagnose(const struct rank_usage *ranks, int count)
{
    struct rank_usage *by_host = NEW(struct rank_usage, count);
    for (int i = 0; i < count; i++)
        by_host[i] = ranks[i];
    qsort(by_host, count, sizeof *by_host, compare_hosts);
    struct suspect suspects[CAUSE_COUNT] = {0};
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(by_host[end].host, by_host[first].host) == 0)
            end++;
        judge_host(by_host + first, end - first, suspects);
    }

    struct diagnosis diagnosis = {0};
    for (enum cause cause;
         diagnosis.count < MOST_LOSSES && suspects[cause = longest_wait(suspects)].rank;
         suspects[cause].rank = NULL)
        diagnosis.losses[diagnosis.count++] = describe(cause, &suspects[cause]);
    free(by_host);
    return diagnosis;
}

void diagnosis_write(const struct rank_usage *ranks, int count, FILE *out)
{
    struct diagnosis diagnosis = diagnose(ranks, count);
    for (struct loss *loss = diagnosis.losses; loss != diagnosis.losses + diagnosis.count; loss++) {
        fprintf(out, "rankseat: %s\n  %s\n", loss->fact, loss->fix);
        free(loss->fact);
        free(loss->fix);
    }
}

void diagnosis_add_faults(const struct rank_usage *ranks, int count, json_t *faults)
{
    static const char *const causes[] = {[CAUSE_QUOTA] = "quota",
                                         [CAUSE_THREADS] = "too_many_threads",
                                         [CAUSE_SHARED_SEATS] = "shared_seats",
                                         [CAUSE_OTHER_PROCESSES] = "other_processes",
                                         [CAUSE_IDLE_CORES] = "idle_cores"};
    struct diagnosis diagnosis = diagnose(ranks, count);
    for (struct loss *loss = diagnosis.losses; loss != diagnosis.losses + diagnosis.count; loss++) {
        json_array_append_new(faults,
                              json_pack("{ss ss ss ss si si sf}", "kind",
                                        loss->cause == CAUSE_IDLE_CORES ? "idle_seat" : "cpu_wait",
                                        "fact", loss->fact, "fix", loss->fix, "cause",
                                        causes[loss->cause], "rank", loss->worst_rank, "rank_count",
                                        loss->rank_count, "lost_seconds", loss->seconds));
        free(loss->fact);
        free(loss->fix);
    }
}
