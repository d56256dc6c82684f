#include "launcher/ledger/replan.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/sets.h"
#include "launcher/ledger/occupancy.h"
#include "placement/planner.h"

enum { MS_PER_MINUTE = 60000 };

/* How much a claim has, not counting what is spare. */
struct extent {
    long long cpus, cores, gpus;
};

/* The part of one host that the launch may use. */
struct offer {
    int host;
    hwloc_cpuset_t cpus;
    int cpu_count, core_count;
    struct allotment allotment;
    bool required, fits;
    long long gpu_score;
    struct gpu_use *gpu_uses;
    struct node *part; /* made when the host is first tried */
};

struct search {
    const struct requester *requester;
    const struct request *request;
    const struct cluster *cluster;
    struct occupancy *occupancy;
    struct claim ideal_claim;
    struct extent needed, least_on_a_host;
    bool explicit;

    struct crowding crowding;
    struct offer *offers;
    int offer_count;
};

static struct extent measure(const struct cluster *cluster, const struct claim *claim,
                             struct extent *least)
{
    struct extent total = {0};
    *least = (struct extent){INT_MAX, INT_MAX, INT_MAX};
    for (int i = 0; i < claim->count; i++) {
        const struct holding *holding = &claim->hosts[i];
        const struct node *node = cluster_node(cluster, cluster_find(cluster, holding->host));
        struct extent here = {hwloc_bitmap_weight(holding->cpus),
                              node_cores_touched(node, holding->cpus), holding->gpu_count};
        total = (struct extent){total.cpus + here.cpus, total.cores + here.cores,
                                total.gpus + here.gpus};
        *least = (struct extent){MIN(least->cpus, here.cpus), MIN(least->cores, here.cores),
                                 MIN(least->gpus, here.gpus)};
    }
    return total;
}

/* When whole cores are handed out, as many cores are enough, even if they have fewer threads. */
static bool enough_cpus(const struct search *search, struct extent has, struct extent needed)
{
    bool whole_cores =
        search->crowding.cpus == ON_IDLE_CORES || search->crowding.cpus == ON_SPARE_CORES;
    return has.cpus >= needed.cpus || (whole_cores && has.cores >= needed.cores);
}

static bool as_good(const struct search *search, const struct replan *replan)
{
    const struct plan *ideal = search->requester->ideal;
    struct extent least, has = measure(search->cluster, &replan->claim, &least);
    bool enough_gpus = has.gpus >= search->needed.gpus ||
                       plan_alternative(replan->plan) != plan_alternative(ideal);
    return plan_size(replan->plan) == plan_size(ideal) && enough_gpus &&
           enough_cpus(search, has, search->needed);
}

static void score_gpus(const struct search *search, struct offer *offer)
{
    enum { PER_GPU = 1 << 20 };
    int count = cluster_node(search->cluster, offer->host)->machine->gpus.count, open = 0;
    bool packed = search->request->gpus.packed;
    offer->gpu_uses = NEW(struct gpu_use, count);
    for (int gpu = 0; gpu < count && search->needed.gpus > 0; gpu++) {
        struct gpu_use *use = &offer->gpu_uses[gpu];
        int jobs = occupancy_gpu_jobs(search->occupancy, offer->host, gpu);
        *use = occupancy_gpu_use(search->occupancy, offer->host, gpu, search->crowding.gpus);
        if (use->closed)
            continue;
        open++;
        use->cost -= packed ? 2 * jobs : 0;
        offer->gpu_score += packed ? (jobs > 0) * PER_GPU + jobs : (jobs == 0) * PER_GPU - jobs;
    }
    offer->fits &= open >= search->least_on_a_host.gpus;
}

static void add_offer(struct search *search, int host)
{
    struct offer offer = {.host = host};
    offer.cpus = occupancy_open_cpus(search->occupancy, host, search->crowding.cpus);
    if (search->requester->possible)
        hwloc_bitmap_and(offer.cpus, offer.cpus, search->requester->possible);
    offer.cpu_count = hwloc_bitmap_weight(offer.cpus);
    offer.core_count = node_cores_touched(cluster_node(search->cluster, host), offer.cpus);
    int left = occupancy_allotment_left(search->occupancy, host, search->crowding.cpus);
    if (offer.cpu_count == 0 || left == 0) {
        hwloc_bitmap_free(offer.cpus);
        return;
    }
    offer.allotment = cluster_allotment(search->cluster, host);
    offer.allotment.slots = MIN(offer.allotment.slots, left);
    offer.allotment.cpus = MIN(offer.allotment.cpus, left);
    if (offer.allotment.cpus && left < offer.cpu_count) {
        offer.core_count = offer.core_count * left / offer.cpu_count;
        offer.cpu_count = left;
    }
    offer.fits = enough_cpus(search, (struct extent){offer.cpu_count, offer.core_count},
                             search->least_on_a_host);
    score_gpus(search, &offer);
    APPEND(search->offers, search->offer_count, offer);
}

/* The emptiest hosts come first, so that an ensemble spreads over all of them. */
static int compare_offers(const void *a, const void *b)
{
    const struct offer *left = a, *right = b;
    if (left->required != right->required)
        return right->required - left->required;
    if (left->fits != right->fits)
        return right->fits - left->fits;
    if (left->gpu_score != right->gpu_score)
        return left->gpu_score > right->gpu_score ? -1 : 1;
    return left->cpu_count != right->cpu_count ? right->cpu_count - left->cpu_count
                                               : left->host - right->host;
}

static void gather_offers(struct search *search)
{
    bool *named = NEW(bool, cluster_host_count(search->cluster));
    const struct words *names = &search->request->hosts.wanted;
    for (int i = 0; i < names->count; i++) {
        int host = cluster_find(search->cluster, names->list[i]);
        if (host >= 0)
            named[host] = true;
    }

    struct error unused;
    int count, *hosts = request_hosts(search->request, search->cluster, &count, &unused);
    bool hosts_stay = search->explicit || search->request->hosts.first;
    for (int i = 0; i < count; i++)
        if (!hosts_stay || plan_ranks_on(search->requester->ideal, hosts[i]) > 0)
            add_offer(search, hosts[i]);
    for (int i = 0; i < search->offer_count; i++)
        search->offers[i].required = named[search->offers[i].host];
    if (search->offers)
        qsort(search->offers, search->offer_count, sizeof *search->offers, compare_offers);
    free(hosts);
    free(named);
}

static void clear_offers(struct search *search)
{
    for (int i = 0; i < search->offer_count; i++) {
        hwloc_bitmap_free(search->offers[i].cpus);
        free(search->offers[i].gpu_uses);
        node_destroy(search->offers[i].part);
    }
    free(search->offers);
    search->offers = NULL;
    search->offer_count = 0;
}

static const struct node *offered_node(const struct search *search, struct offer *offer)
{
    const struct node *node = cluster_node(search->cluster, offer->host);
    if (!occupancy_touches(search->occupancy, offer->host))
        return node;
    if (!offer->part) {
        offer->part = node_part(node, search->explicit ? node->cpus : offer->cpus);
        offer->part->gpu_uses = offer->gpu_uses;
    }
    return offer->part;
}

/* How many alternatives of the GPU request may be used by now. Those up to the ideal plan's are
 * open at once, since no wait would make an earlier one fit. */
static int open_alternatives(const struct requester *requester)
{
    const struct gpu_request *gpus = &plan_request(requester->ideal)->gpus;
    int count = MIN(plan_alternative(requester->ideal) + 1, gpus->choice_count);
    while (count < gpus->choice_count &&
           (!requester->self.waits ||
            gpus->choices[count].delay_minutes * MS_PER_MINUTE <= requester->waited_ms))
        count++;
    return count;
}

long long next_alternative_ms(const struct requester *requester)
{
    const struct gpu_request *gpus = &plan_request(requester->ideal)->gpus;
    int open = open_alternatives(requester);
    return open < gpus->choice_count ? gpus->choices[open].delay_minutes * MS_PER_MINUTE
                                     : LLONG_MAX;
}

/* Plans on the best `count` offers. */
static void plan_on_offers(struct search *search, int count, struct replan *replan)
{
    int host_count = cluster_host_count(search->cluster);
    bool *offered = NEW(bool, host_count);
    replan->cluster = cluster_copy(search->cluster);
    for (struct offer *offer = search->offers; offer != search->offers + count; offer++) {
        offered[offer->host] = true;
        cluster_set_node(replan->cluster, offer->host, offered_node(search, offer));
        cluster_allot(replan->cluster, offer->host, offer->allotment);
    }
    struct words passed_over = {0};
    for (int host = 0; host < cluster_compute_count(search->cluster); host++)
        if (!offered[host])
            words_add(&passed_over, alloc_string(cluster_name(search->cluster, host)));

    struct error unused;
    replan->request = *search->request;
    replan->request.hosts.excluded = passed_over;
    replan->request.hosts.first = 0;
    bool single_threads =
        search->needed.gpus == 0 && search->needed.cpus == plan_size(search->requester->ideal);
    if (single_threads && replan->request.mapper->keep_single_threads)
        replan->request.mapper->keep_single_threads(&replan->request);
    replan->request.gpus.choice_count = open_alternatives(search->requester);
    replan->plan = replan->own_plan =
        plan_try(&replan->request, replan->cluster, &replan->warnings, &unused);

    /* Restore the whole nodes, to which logical CPU numbers, totals and variables refer. */
    replan->request = *search->request;
    for (int host = 0; host < host_count; host++) {
        cluster_set_node(replan->cluster, host, cluster_node(search->cluster, host));
        cluster_allot(replan->cluster, host, cluster_allotment(search->cluster, host));
    }
    words_clear(&passed_over);
    free(offered);
}

static struct replan *try_offers(struct search *search, int count)
{
    struct extent offered = {0};
    for (int i = 0; i < count; i++) {
        offered.cpus += search->offers[i].cpu_count;
        offered.cores += search->offers[i].core_count;
    }
    if (!enough_cpus(search, offered, search->needed))
        return NULL;

    struct replan *replan = NEW(struct replan, 1);
    plan_on_offers(search, count, replan);
    if (replan->plan) {
        replan->claim = claim_of_plan(replan->plan);
        if (as_good(search, replan) &&
            occupancy_admits(search->occupancy, &replan->claim, search->crowding))
            return replan;
    }
    replan_destroy(replan);
    return NULL;
}

/* Tries as many hosts as the ideal plan has, then more, then fewer. Fewer can help because an even
 * distribution may give a nearly full host more ranks than it has free cores. */
static struct replan *try_moving(struct search *search)
{
    struct replan *replan = NULL;
    gather_offers(search);
    if (!search->offers)
        return NULL;
    for (int count = search->ideal_claim.count, tried = 0; !replan && tried < search->offer_count;
         count *= 2)
        replan = try_offers(search, tried = MIN(count, search->offer_count));
    for (int count = MIN(search->ideal_claim.count, search->offer_count) - 1; !replan && count > 0;
         count /= 2)
        replan = try_offers(search, count);
    clear_offers(search);
    return replan;
}

static struct replan *stay(const struct search *search)
{
    struct replan *replan = NEW(struct replan, 1);
    replan->plan = search->requester->ideal;
    replan->claim = claim_of_plan(replan->plan);
    return replan;
}

/* Whether other GPUs or emptier hosts might be better, even though the ideal seats are free. */
static bool might_improve(const struct search *search)
{
    if (search->needed.gpus > 0 && occupancy_worst(search->occupancy).gpus > 0)
        return true;
    bool hosts_to_spare = search->ideal_claim.count < cluster_compute_count(search->cluster);
    for (int host = 0; host < cluster_host_count(search->cluster) && hosts_to_spare; host++)
        if (plan_ranks_on(search->requester->ideal, host) > 0 &&
            occupancy_touches(search->occupancy, host))
            return true;
    return false;
}

static struct replan *try_crowding(struct search *search)
{
    bool may_stay = occupancy_admits(search->occupancy, &search->ideal_claim, search->crowding);
    bool may_move =
        !search->request->mapper->names_gpus && (!search->explicit || search->needed.gpus > 0);
    struct replan *replan =
        may_move && (!may_stay || might_improve(search)) ? try_moving(search) : NULL;
    if (!replan && may_stay)
        replan = stay(search);
    if (replan)
        replan->shares = search->crowding.gpus > 0               ? SHARING_ANYTHING
                         : search->crowding.cpus >= ON_HELD_CPUS ? SHARING_CPUS
                                                                 : SHARING_NOTHING;
    return replan;
}

/* Returns whether there was one. */
static bool discard(struct replan *replan)
{
    bool exists = replan != NULL;
    replan_destroy(replan);
    return exists;
}

struct replan *replan_find(const struct requester *requester, const struct records *others,
                           enum tolerance tolerance)
{
    struct search search = {.requester = requester,
                            .request = plan_request(requester->ideal),
                            .cluster = plan_cluster(requester->ideal),
                            .explicit = request_is_explicit(plan_request(requester->ideal))};
    if (others->count == 0)
        return stay(&search);
    search.occupancy = occupancy_create(search.cluster, &requester->self, others);
    search.ideal_claim = claim_of_plan(requester->ideal);
    search.needed = measure(search.cluster, &search.ideal_claim, &search.least_on_a_host);

    struct crowding worst = occupancy_worst(search.occupancy), *now = &search.crowding;
    if (tolerance == SHARING_NOTHING)
        worst.cpus = ON_SPARE_THREADS;
    if (tolerance != SHARING_ANYTHING)
        worst.gpus = 0;
    /* To share GPUs is worse than to share CPUs, so the least of that is settled first. */
    for (*now = (struct crowding){.cpus = worst.cpus}; now->gpus < worst.gpus; now->gpus++)
        if (discard(try_crowding(&search)))
            break;
    struct replan *replan = NULL;
    for (now->cpus = 0; !replan && now->cpus <= worst.cpus; now->cpus++)
        if (occupancy_step_matters(search.occupancy, now->cpus))
            replan = try_crowding(&search);

    claim_clear(&search.ideal_claim);
    occupancy_destroy(search.occupancy);
    return replan;
}

bool replan_exists(const struct requester *requester, const struct records *others,
                   enum tolerance tolerance)
{
    return discard(replan_find(requester, others, tolerance));
}

void replan_destroy(struct replan *replan)
{
    if (!replan)
        return;
    plan_destroy(replan->own_plan);
    cluster_destroy(replan->cluster);
    claim_clear(&replan->claim);
    warnings_clear(&replan->warnings);
    free(replan);
}
