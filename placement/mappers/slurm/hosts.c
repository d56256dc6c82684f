#include "placement/mappers/slurm/hosts.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/bounds.h"
#include "placement/mappers/deal.h"
#include "placement/mappers/slurm/capacity.h"
#include "placement/mappers/slurm/gpu_counts.h"

struct chooser {
    const struct step *step;
    const struct cluster *cluster;
    struct warnings *warnings;
    struct error *error;

    int *eligible, eligible_count; /* hosts that are not excluded */
    int *mentions;                 /* by host: how often -w names it */
    int wanted_count;              /* hosts that -w names */
};

static int count_mentions(struct chooser *chooser)
{
    const struct words *names = &chooser->step->hosts.wanted;
    for (int i = 0; i < names->count; i++) {
        int host = cluster_find(chooser->cluster, names->list[i]);
        if (host < 0 || host >= cluster_compute_count(chooser->cluster))
            return error_set(chooser->error,
                             "--nodelist names %s, which is not among the job's hosts; "
                             "the first of those is %s",
                             names->list[i], cluster_name(chooser->cluster, 0));
        chooser->wanted_count += chooser->mentions[host]++ == 0;
    }
    int eligible_wanted = 0;
    for (int i = 0; i < chooser->eligible_count; i++)
        eligible_wanted += chooser->mentions[chooser->eligible[i]] > 0;
    if (eligible_wanted < chooser->wanted_count)
        return error_set(chooser->error,
                         "a host is named by both --nodelist and --exclude; keep one");
    return 0;
}

/* Keeps the hosts that suit the GPU request. One that -w names must. */
static int drop_unsuitable(struct chooser *chooser)
{
    const struct gpu_term *term = &chooser->step->terms[0];
    const struct node *known = NULL;
    bool suits = true;
    int kept = 0;
    for (int i = 0; i < chooser->eligible_count; i++) {
        int host = chooser->eligible[i];
        if (cluster_node(chooser->cluster, host) != known || term->selection)
            suits = step_host_suits(chooser->step, term, chooser->cluster, host, chooser->error);
        known = cluster_node(chooser->cluster, host);
        if (suits)
            chooser->eligible[kept++] = host;
        else if (chooser->mentions[host])
            return -1;
    }
    bool too_few = kept < chooser->eligible_count && kept < chooser->step->hosts.min;
    chooser->eligible_count = kept;
    return kept == 0 || too_few ? -1 : 0;
}

/* Passes over the hosts where the job has too few CPUs for one rank, unless it needs them. */
static void drop_narrow(struct chooser *chooser)
{
    const struct step *step = chooser->step;
    int *wide = NEW(int, chooser->eligible_count), count = 0;
    for (int i = 0; i < chooser->eligible_count; i++) {
        int host = chooser->eligible[i];
        if (chooser->mentions[host] ||
            cluster_rank_limit(chooser->cluster, host, step_width(step), step->overcommit) > 0)
            wide[count++] = host;
    }
    if (count >= MAX(step->hosts.min, 1) && !step->hosts.first) {
        memcpy(chooser->eligible, wide, count * sizeof *wide);
        chooser->eligible_count = count;
    }
    free(wide);
}

/* The fewest hosts that hold the ranks, for requests that fill one before the next. */
static int hosts_to_fill(const struct chooser *chooser, const int *hosts, int count)
{
    int used = 0;
    for (long long room = 0; used < count && room < chooser->step->ranks; used++)
        room += step_host_capacity(chooser->step, chooser->cluster, hosts[used]);
    return used;
}

static int count_hosts(const struct chooser *chooser, const int *candidates, int candidate_count)
{
    const struct step *step = chooser->step;
    int min = step->hosts.min, count = candidate_count;
    if (step->hosts.max)
        count = MIN(step->hosts.max, count);
    else if (chooser->wanted_count)
        count = chooser->wanted_count;

    if (step->ranks && step->ranks < min) {
        error_set(warnings_add(chooser->warnings), "%d rank%s cannot use %d hosts; using %d",
                  step->ranks, plural(step->ranks), min, step->ranks);
        min = step->ranks;
    }
    if (min > candidate_count)
        return error_shortage(chooser->error,
                              "%d hosts were asked for, but the job has %d; --hosts names more",
                              min, candidate_count);
    int job_gpus = step->terms[0].need.per_job;
    if (job_gpus && job_gpus < min)
        return error_set(
            chooser->error,
            "%d GPU%s cannot be shared out among %d hosts; ask for more GPUs or fewer hosts",
            job_gpus, plural(job_gpus), min);
    count = job_gpus ? MIN(count, job_gpus) : count;
    if (!step->ranks)
        return count;

    bool fills = (step->distribution.pack && step->distribution.hosts == HOSTS_BLOCK) ||
                 (step->ranks_per_host && step->defaults == DEFAULTS_RUN);
    if (fills && !chooser->wanted_count) {
        int needed = hosts_to_fill(chooser, candidates, count);
        count = MAX(needed, min);
    }
    int group = MAX(step->gpus->ranks_per_gpu, 1);
    return MIN(count, MAX(min, howmany(step->ranks, group)));
}

static int compare_ints(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static long long room_on(const struct chooser *chooser, const int *hosts, int count)
{
    long long room = 0;
    for (int i = 0; i < count; i++)
        room += step_host_capacity(chooser->step, chooser->cluster, hosts[i]);
    return room;
}

static int compare_room(const void *a, const void *b, void *chooser)
{
    long long more = room_on(chooser, b, 1) - room_on(chooser, a, 1);
    return more ? (int)more : compare_ints(a, b);
}

/* Where the first hosts are too small for the ranks, takes the largest instead. */
static void prefer_room(const struct chooser *chooser, struct host_loads *loads,
                        int candidate_count)
{
    int fixed = chooser->wanted_count;
    if (!chooser->step->overcommit && fixed < loads->count && loads->count < candidate_count &&
        room_on(chooser, loads->hosts, loads->count) < chooser->step->ranks)
        qsort_r(loads->hosts + fixed, candidate_count - fixed, sizeof *loads->hosts, compare_room,
                (void *)chooser);
}

/* The hosts of -w come first in the choice, but keep their place in the order. */
static int choose_hosts(const struct chooser *chooser, struct host_loads *loads)
{
    const struct step *step = chooser->step;
    if (step->hosts.first && chooser->wanted_count)
        return error_set(chooser->error, "--relative and --nodelist exclude each other; keep one");
    int candidate_count = 0;
    loads->hosts = NEW(int, chooser->eligible_count);
    for (int i = 0; i < chooser->eligible_count; i++)
        if (chooser->mentions[chooser->eligible[i]])
            loads->hosts[candidate_count++] = chooser->eligible[i];
    for (int i = step->hosts.first; i < chooser->eligible_count; i++)
        if (!chooser->mentions[chooser->eligible[i]])
            loads->hosts[candidate_count++] = chooser->eligible[i];
    if (candidate_count == 0)
        return error_set(chooser->error, "--relative=%d is past the job's last host, which is %d",
                         step->hosts.first, chooser->eligible_count - 1);

    loads->count = count_hosts(chooser, loads->hosts, candidate_count);
    if (loads->count < 0)
        return -1;
    if (loads->count < chooser->wanted_count)
        error_set(warnings_add(chooser->warnings),
                  "only the first %d of the %d hosts of --nodelist get ranks", loads->count,
                  chooser->wanted_count);
    prefer_room(chooser, loads, candidate_count);
    qsort(loads->hosts, loads->count, sizeof *loads->hosts, compare_ints);
    return 0;
}

enum portion { TO_NEXT_MULTIPLE, A_BLOCK_MORE };

/* Goes round the hosts that are below their limits, and gives each a portion. Returns how many
 * ranks are left when all are full. */
static int fill_to_limits(struct host_loads *loads, const int *limits, enum portion portion,
                          int block, int left)
{
    int *open = NEW(int, loads->count), open_count = loads->count;
    for (int i = 0; i < open_count; i++)
        open[i] = i;
    for (long long level = block; left > 0 && open_count > 0; level += block) {
        int still_open = 0;
        for (int turn = 0; turn < open_count; turn++) {
            int i = open[turn], *size = &loads->sizes[i];
            long long wanted = portion == A_BLOCK_MORE ? block : level - *size;
            int more = (int)MAX(0, MIN(MIN(wanted, limits[i] - *size), left));
            *size += more;
            left -= more;
            if (*size < limits[i])
                open[still_open++] = i;
        }
        open_count = still_open;
    }
    free(open);
    return left;
}

static void size_hosts(const struct chooser *chooser, struct host_loads *loads)
{
    const struct step *step = chooser->step;
    const struct distribution *distribution = &step->distribution;
    int block = distribution->hosts == HOSTS_PLANE ? distribution->plane_size
                                                   : MAX(step->gpus->ranks_per_gpu, 1);
    bool pack = distribution->pack && distribution->hosts == HOSTS_BLOCK;

    /* One rank is kept back for each host. */
    int *limits = NEW(int, loads->count);
    for (int i = 0; i < loads->count; i++) {
        loads->sizes[i] = 1;
        limits[i] = step_host_capacity(step, chooser->cluster, loads->hosts[i]);
    }
    int left = loads->rank_count - loads->count;
    left = fill_to_limits(loads, limits, TO_NEXT_MULTIPLE, pack ? MAX_RANKS : block, left);

    /* Then slots that no CPUs back, then all that max_slots allows. The check of the fit refuses
     * what was not asked for. */
    for (int i = 0; i < loads->count; i++)
        limits[i] = step->overcommit ? cluster_slots(chooser->cluster, loads->hosts[i]) : 0;
    left = fill_to_limits(loads, limits, A_BLOCK_MORE, pack ? MAX_RANKS : block, left);
    for (int i = 0; i < loads->count; i++)
        limits[i] = cluster_rank_limit(chooser->cluster, loads->hosts[i], 1, true);
    left = fill_to_limits(loads, limits, A_BLOCK_MORE, block, left);
    loads->sizes[0] += left;
    free(limits);
}

static int load_by_distribution(const struct chooser *chooser, struct host_loads *loads)
{
    const struct step *step = chooser->step;
    if (choose_hosts(chooser, loads) < 0)
        return -1;

    long long ranks = step->ranks;
    loads->sizes = NEW(int, loads->count);
    for (int i = 0; !step->ranks && i < loads->count; i++) {
        loads->sizes[i] = step_default_ranks(step, chooser->cluster, loads->hosts[i]);
        ranks += loads->sizes[i];
    }
    if (cluster_check_size(chooser->cluster, ranks, chooser->error) < 0)
        return -1;
    loads->rank_count = (int)ranks;
    if (step->ranks)
        size_hosts(chooser, loads);

    int block = step->distribution.hosts == HOSTS_CYCLIC ? DEAL_CYCLIC : DEAL_PACKED;
    if (step->distribution.hosts == HOSTS_PLANE)
        block = step->distribution.plane_size;
    loads->ranks = deal_ranks(loads->sizes, loads->count, block);
    return 0;
}

/* -m arbitrary: rank i goes to the i-th name of the list. */
static int load_as_listed(const struct chooser *chooser, struct host_loads *loads)
{
    const struct words *names = &chooser->step->hosts.wanted;
    int ranks = chooser->step->ranks;
    if (names->count == 0)
        return error_set(
            chooser->error,
            "-m arbitrary needs a host for each rank, from --nodelist or SLURM_HOSTFILE");
    if (ranks && ranks != names->count)
        return error_set(chooser->error,
                         "-m arbitrary has %d host name%s for %d rank%s; -n %d would fit",
                         names->count, plural(names->count), ranks, plural(ranks), names->count);

    if (chooser->wanted_count > chooser->step->hosts.max && chooser->step->hosts.max)
        return error_set(chooser->error, "-m arbitrary lists %d hosts, but -N allows %d",
                         chooser->wanted_count, chooser->step->hosts.max);
    if (chooser->wanted_count < chooser->step->hosts.min)
        return error_set(
            chooser->error,
            "-m arbitrary lists %d host%s, but -N asks for %d; list more, or leave out -N",
            chooser->wanted_count, plural(chooser->wanted_count), chooser->step->hosts.min);

    int *next_slot = NEW(int, cluster_host_count(chooser->cluster));
    loads->hosts = NEW(int, chooser->wanted_count);
    loads->sizes = NEW(int, chooser->wanted_count);
    for (int host = 0; host < cluster_host_count(chooser->cluster); host++) {
        if (!chooser->mentions[host])
            continue;
        next_slot[host] = loads->rank_count;
        loads->hosts[loads->count] = host;
        loads->sizes[loads->count++] = chooser->mentions[host];
        loads->rank_count += chooser->mentions[host];
    }
    loads->ranks = NEW(int, names->count);
    for (int rank = 0; rank < names->count; rank++)
        loads->ranks[next_slot[cluster_find(chooser->cluster, names->list[rank])]++] = rank;
    free(next_slot);
    return 0;
}

static int load_hosts(struct chooser *chooser, struct host_loads *loads)
{
    const struct step *step = chooser->step;
    if (step->term_count > 1) {
        if (step->hosts.min || step->hosts.wanted.count || step->ranks_per_host ||
            step->distribution.hosts != HOSTS_BLOCK)
            return error_set(
                chooser->error,
                "a compound request chooses its hosts term by term; leave out -N, -w, -m and "
                "--ntasks-per-node, and use span[] in its terms");
        return host_loads_by_terms(loads, step, chooser->cluster, chooser->eligible,
                                   chooser->eligible_count, chooser->error);
    }
    if (count_mentions(chooser) < 0 || drop_unsuitable(chooser) < 0)
        return -1;
    drop_narrow(chooser);
    return step->distribution.hosts == HOSTS_ARBITRARY ? load_as_listed(chooser, loads)
                                                       : load_by_distribution(chooser, loads);
}

int host_loads_find(struct host_loads *loads, const struct request *request,
                    const struct step *step, const struct cluster *cluster,
                    struct warnings *warnings, struct error *error)
{
    struct chooser chooser = {
        .step = step, .cluster = cluster, .warnings = warnings, .error = error};
    chooser.mentions = NEW(int, cluster_host_count(cluster));
    chooser.eligible = request_hosts(request, cluster, &chooser.eligible_count, error);
    *loads = (struct host_loads){0};

    int status = chooser.eligible ? load_hosts(&chooser, loads) : -1;
    free(chooser.eligible);
    free(chooser.mentions);
    return status;
}

void host_loads_clear(struct host_loads *loads)
{
    free(loads->hosts);
    free(loads->sizes);
    free(loads->ranks);
}
