#include "launcher/tune/candidates.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/sets.h"
#include "base/text.h"
#include "launcher/options/dialect.h"
#include "launcher/tune/shapes.h"
#include "placement/mappers/mappers.h"
#include "placement/planner.h"

struct listing {
    struct candidates *candidates;
    const struct invocation *invocation;
    const struct lsf_site *site;
    const struct cluster *cluster;
    struct error *error;

    /* What the baseline uses. */
    int hosts, gpus;
    const struct node *node; /* the smallest */
};

char *candidate_fill_in(const struct candidate *candidate, const char *text)
{
    struct text filled;
    FILE *out = text_open(&filled);
    for (const char *at = text; *at; at++) {
        bool ranks = strncmp(at, "{ranks}", strlen("{ranks}")) == 0;
        if (ranks || strncmp(at, "{threads}", strlen("{threads}")) == 0) {
            fprintf(out, "%d", ranks ? candidate->ranks : candidate->threads);
            at = strchr(at, '}');
        } else {
            fputc(*at, out);
        }
    }
    return text_close(&filled);
}

char *candidate_name(const struct candidate *candidate)
{
    return candidate->layout.count ? words_join(&candidate->layout) : alloc_string("(no options)");
}

static void destroy(struct candidate *candidate)
{
    if (!candidate)
        return;
    plan_destroy(candidate->plan);
    invocation_clear(&candidate->invocation);
    words_clear(&candidate->layout);
    words_clear(&candidate->line);
    warnings_clear(&candidate->warnings);
    free(candidate->figures);
    free(candidate->failure);
    free(candidate);
}

void candidates_clear(struct candidates *candidates)
{
    for (int i = 0; i < candidates->count; i++)
        destroy(candidates->list[i]);
    free(candidates->list);
    *candidates = (struct candidates){0};
}

static void add_filled(struct candidate *candidate, const struct words *words)
{
    for (int i = 0; i < words->count; i++)
        words_add(&candidate->line, candidate_fill_in(candidate, words->list[i]));
}

/* Returns NULL, with the listing's error, for a line that cannot be planned. */
static struct candidate *create(const struct listing *listing, const struct words *layout,
                                int ranks, int threads)
{
    const struct request *asked = &listing->invocation->request;
    struct candidate *candidate = NEW(struct candidate, 1);
    *candidate = (struct candidate){ranks, threads};
    words_add_copies(&candidate->layout, layout->list);
    words_add(&candidate->line, alloc_string("run"));
    add_filled(candidate, layout);
    add_filled(candidate, &listing->invocation->tune.common);
    candidate->option_count = candidate->line.count - 1;
    if (asked->app_count > 0 && *asked->apps->list[0] == '-')
        words_add(&candidate->line, alloc_string("--"));
    if (asked->app_count > 0)
        add_filled(candidate, asked->apps);

    /* The user has had the warnings about the options. */
    struct warnings again = {0};
    struct invocation *own = &candidate->invocation;
    if (dialect_parse(&run_dialect, candidate->line.list, own, &again, listing->error) == 0 &&
        lsf_resolve(listing->site, &own->lsf, &own->request.gpus, &again, listing->error) == 0) {
        /* "run" would learn this from the allocation. */
        if (own->request.mapper == &step_mapper)
            own->request.step.job_threads_per_core = asked->step.job_threads_per_core;
        candidate->plan =
            plan_create(&own->request, listing->cluster, &candidate->warnings, listing->error);
    }
    warnings_clear(&again);
    if (candidate->plan)
        return candidate;
    destroy(candidate);
    return NULL;
}

static bool same_gpus(hwloc_const_bitmap_t one, hwloc_const_bitmap_t other)
{
    return one && other ? hwloc_bitmap_isequal(one, other) : one == other;
}

static bool same_layout(const struct candidate *one, const struct candidate *other)
{
    bool same = one->ranks == other->ranks && one->threads == other->threads;
    for (int rank = 0; same && rank < one->ranks; rank++) {
        const struct seat *left = plan_seat(one->plan, rank), *right = plan_seat(other->plan, rank);
        same = left->host == right->host &&
               hwloc_bitmap_isequal(left->binding->cpus, right->binding->cpus) &&
               same_gpus(left->binding->gpus, right->binding->gpus);
    }
    return same;
}

/* Takes over candidate. */
static void add_if_new(struct candidates *candidates, struct candidate *candidate)
{
    for (int i = 0; i < candidates->count; i++) {
        if (same_layout(candidates->list[i], candidate)) {
            destroy(candidate);
            return;
        }
    }
    APPEND(candidates->list, candidates->count, candidate);
}

/* What OpenMP would start: the variable's number, or else a thread for each CPU. */
static int count_baseline_threads(const struct candidate *baseline)
{
    int threads = baseline->invocation.request.threads;
    return threads ? threads : hwloc_bitmap_weight(plan_seat(baseline->plan, 0)->binding->cpus);
}

static int add_baseline(struct listing *listing)
{
    const struct words *layout = &listing->invocation->tune.layout;
    struct candidate *probe = create(listing, layout, 0, 0);
    if (!probe)
        return -1;
    const struct request *request = &probe->invocation.request;
    bool own_program = plan_app_count(probe->plan) == 1 &&
                       (request->app_count ? words_equal(plan_app(probe->plan, 0), request->apps)
                                           : plan_app(probe->plan, 0)->count == 0);
    struct candidate *baseline =
        own_program ? create(listing, layout, plan_size(probe->plan), count_baseline_threads(probe))
                    : NULL;
    destroy(probe);
    if (!own_program)
        error_set(listing->error, "tune times one program, which the command line names; "
                                  "leave out the ERF's \"app\" lines");
    if (!baseline)
        return -1;
    APPEND(listing->candidates->list, listing->candidates->count, baseline);

    listing->node = plan_node(baseline->plan, 0);
    for (int host = 0; host < cluster_host_count(listing->cluster); host++) {
        if (plan_ranks_on(baseline->plan, host) == 0)
            continue;
        const struct node *node = cluster_node(listing->cluster, host);
        hwloc_const_bitmap_t gpus = plan_gpus_on(baseline->plan, host);
        if (node->core_count < listing->node->core_count)
            listing->node = node;
        if (gpus)
            listing->gpus = MAX(listing->gpus, hwloc_bitmap_weight(gpus));
        listing->hosts++;
    }
    return 0;
}

/* The options under which each rank has an even share of its node. */
static struct words spell_shares(const struct listing *listing, struct shape shape)
{
    const struct gpu_request *gpus = &listing->invocation->request.gpus;
    struct words words = {0};
    if (cluster_compute_count(listing->cluster) > 1) {
        words_add(&words, alloc_string("-N"));
        words_add(&words, alloc_printf("%d", MIN(listing->hosts, shape.ranks)));
    }
    words_add(&words, alloc_string("-n"));
    words_add(&words, alloc_printf("%d", shape.ranks));
    /* A request in LSF's words is among the options that all have. */
    if (gpus->choice_count == 0 && (shape.gpus || gpus->stated))
        words_add(&words, alloc_printf("--gpus-per-node=%s%s%d", gpus->need.model,
                                       *gpus->need.model ? ":" : "", shape.gpus));
    return words;
}

/* Of a row of like hosts with equal loads, the first stands for all. */
static bool is_on_repeated_host(const struct plan *plan, int rank)
{
    int host = plan_seat(plan, rank)->host;
    return host > 0 && plan_ranks_on(plan, host) == plan_ranks_on(plan, host - 1) &&
           plan_node(plan, rank) == cluster_node(plan_cluster(plan), host - 1);
}

/* The same for all ranks, so the smallest share decides. 0 when the filling does not apply. */
static int count_threads(const struct plan *shares, enum filling filling)
{
    int cpus = INT_MAX, cores = INT_MAX;
    bool parts_cores = false;
    for (int rank = 0; rank < plan_size(shares); rank++) {
        if (is_on_repeated_host(shares, rank))
            continue;
        const struct seat *seat = plan_seat(shares, rank);
        const struct node *node = plan_node(shares, rank);
        cpus = MIN(cpus, hwloc_bitmap_weight(seat->binding->cpus));
        cores = MIN(cores, node_cores_touched(node, seat->binding->cpus));
        parts_cores |= plan_ranks_on(shares, seat->host) > node->core_count;
    }
    if (filling == EVERY_THREAD)
        return cpus;
    return parts_cores ? 0 : filling == EVERY_CORE ? cores : cores / 2;
}

/* Equal for seats with the same NUMA nodes, caches, kinds of core and GPUs. */
static uint64_t hash_place(const struct plan *plan, int rank)
{
    const struct seat *seat = plan_seat(plan, rank);
    const struct node *node = plan_node(plan, rank);
    uint64_t hash = seat->host, previous = 0;
    for (const struct core *core = node->cores; core != node->cores + node->core_count; core++) {
        uint64_t place =
            hash_mix(hash_mix(hash_mix(core->package, core->domain), core->l3), core->performance);
        if (place != previous && hwloc_bitmap_intersects(core->cpus, seat->binding->cpus))
            hash = hash_mix(hash, previous = place);
    }
    if (seat->binding->gpus)
        FOR_EACH_ID (gpu, seat->binding->gpus)
            hash = hash_mix(hash, gpu);
    return hash;
}

static uint64_t hash_places(const struct plan *plan, bool in_order)
{
    uint64_t hash = 0;
    for (int rank = 0; rank < plan_size(plan); rank++)
        if (!is_on_repeated_host(plan, rank))
            hash =
                in_order ? hash_mix(hash, hash_place(plan, rank)) : hash + hash_place(plan, rank);
    return hash;
}

/* --omp yields to a variable that is set, and otherwise starts a thread for each CPU. */
static struct candidate *create_threaded(const struct listing *listing,
                                         const struct candidate *shares, const char *options,
                                         int threads, bool thread_for_each_cpu)
{
    struct words layout = {0};
    words_add_copies(&layout, shares->layout.list);
    words_split(&layout, options, ' ');
    if (!thread_for_each_cpu || getenv(THREADS_VARIABLE)) {
        words_add(&layout, alloc_string("-x"));
        words_add(&layout, alloc_printf(THREADS_VARIABLE "=%d", threads));
    }
    struct candidate *candidate = create(listing, &layout, shares->ranks, threads);
    words_clear(&layout);
    return candidate;
}

/* -c binds a rank to just the CPUs that it uses, but takes them in Slurm's order, which knows only
 * sockets. So it serves where it keeps the ranks in the places of their even shares. Elsewhere a
 * rank keeps its whole share, and spreads its threads over that. */
static struct candidate *create_filled(const struct listing *listing,
                                       const struct candidate *shares, enum filling filling,
                                       int threads)
{
    static const struct {
        const char *distribution;
        bool in_order;
    } tries[] = {{"", true}, {" -m block:block", true}, {"", false}};
    bool idle_threads =
        filling != EVERY_THREAD && listing->node->cpu_count > listing->node->core_count;
    for (int i = 0; i < LENGTH(tries) && !shares->invocation.request.oversubscribe; i++) {
        char *options =
            alloc_printf("-c %d%s%s --omp", threads, idle_threads ? " --threads-per-core=1" : "",
                         tries[i].distribution);
        struct candidate *candidate = create_threaded(listing, shares, options, threads, true);
        free(options);
        if (candidate && hash_places(candidate->plan, tries[i].in_order) ==
                             hash_places(shares->plan, tries[i].in_order))
            return candidate;
        destroy(candidate);
    }
    bool fills_shares = true;
    for (int rank = 0; rank < shares->ranks; rank++)
        fills_shares &=
            hwloc_bitmap_weight(plan_seat(shares->plan, rank)->binding->cpus) == threads;
    return create_threaded(listing, shares, "--omp", threads, fills_shares);
}

/* Fails when that many ranks do not fit. */
static int add_shape(const struct listing *listing, struct shape shape, bool may_overcommit)
{
    struct words layout = spell_shares(listing, shape);
    struct candidate *shares = create(listing, &layout, shape.ranks, 0);
    if (!shares && may_overcommit) {
        words_add(&layout, alloc_string("-O"));
        shares = create(listing, &layout, shape.ranks, 0);
    }
    words_clear(&layout);
    if (!shares)
        return -1;
    int threads = count_threads(shares->plan, shape.filling);
    struct candidate *candidate =
        threads ? create_filled(listing, shares, shape.filling, threads) : NULL;
    if (candidate)
        add_if_new(listing->candidates, candidate);
    destroy(shares);
    return 0;
}

static struct shapes list_shapes(const struct listing *listing)
{
    const struct invocation *invocation = listing->invocation;
    const struct tune_options *options = &invocation->tune;
    struct shapes shapes = {0};
    for (int i = 0; i < options->rank_count; i++)
        shapes_add_for_count(&shapes, options->ranks[i], listing->gpus);
    if (!shapes.list && invocation->request.order.size)
        shapes_add_for_count(&shapes, invocation->request.order.size, listing->gpus);
    if (shapes.list)
        return shapes;

    /* A program may use GPUs that nobody asked for. */
    bool silent = !invocation->request.gpus.stated && !invocation->erf_input;
    int gpus = silent ? listing->node->machine->gpus.count : listing->gpus;
    if (listing->gpus == 0)
        shapes_add_for_cpus(&shapes, listing->node, listing->hosts);
    if (gpus > 0)
        shapes_add_for_gpus(&shapes, listing->node, listing->hosts, gpus);
    return shapes;
}

int candidates_list(struct candidates *candidates, const struct invocation *invocation,
                    const struct lsf_site *site, const struct cluster *cluster, struct error *error)
{
    struct listing listing = {candidates, invocation, site, cluster, error};
    if (add_baseline(&listing) < 0)
        return -1;

    /* A count that the user named has to fit. Of our own, those are kept that do. */
    bool named = invocation->tune.rank_count > 0;
    bool may_overcommit = named && invocation->request.oversubscribe;
    struct shapes shapes = list_shapes(&listing);
    int status = 0;
    for (int i = 0; i < shapes.count && status == 0; i++)
        if (add_shape(&listing, shapes.list[i], may_overcommit) < 0 && named)
            status = error_prefix(error, "--ranks %d", shapes.list[i].ranks);
    free(shapes.list);
    return status;
}
