/* The mapper for mpirun. It tries a mapping strictly, then with ranks that span packages, then with
 * ranks that share cores, and seats the first that fits. Apps with mappings of their own are seated
 * one after the other. */
#include <stdlib.h>
#include <sys/param.h>

#include "base/bounds.h"
#include "placement/mappers/gpu/seated.h"
#include "placement/mappers/mappers.h"
#include "placement/mappers/mpirun/assignment.h"
#include "placement/mappers/mpirun/rank_file.h"
#include "placement/mappers/pinning/pin.h"
#include "placement/model/draft.h"
#include "placement/model/host_slots.h"
#include "placement/model/request.h"

/* What the apps that are seated already have of a host. */
struct occupied {
    int ranks;
    hwloc_const_cpuset_t cpus; /* NULL for none */
};

struct attempt {
    const struct cluster *cluster;
    struct occupied *occupied; /* for each host; NULL when all apps are mapped together */
    int first_app;
    const bool *usable; /* for each host */
    bool across_packages;
    int threads; /* of each rank; 0 when unknown */
    struct assignment assignment;
    struct shape **shapes;
    int shape_count;
    int *app_ends; /* one past each app's last rank */
};

static void attempt_clear(struct attempt *attempt)
{
    for (int i = 0; i < attempt->shape_count; i++)
        shape_destroy(attempt->shapes[i]);
    for (int host = 0; host < cluster_compute_count(attempt->cluster); host++)
        free(attempt->assignment.hosts[host].object_ranks);
    free(attempt->shapes);
    free(attempt->assignment.hosts);
    free(attempt->assignment.ranks);
    free(attempt->app_ends);
}

static struct shape *shape_for(struct attempt *attempt, int host, struct error *error)
{
    const struct node *node = cluster_node(attempt->cluster, host);
    hwloc_const_cpuset_t taken = attempt->occupied && !attempt->assignment.may_overload
                                     ? attempt->occupied[host].cpus
                                     : NULL;
    for (int i = attempt->shape_count - 1; i >= 0; i--)
        if (attempt->shapes[i]->node == node && attempt->shapes[i]->taken == taken)
            return attempt->shapes[i];
    struct shape *shape =
        shape_create(node, taken, attempt->assignment.policy, attempt->across_packages, error);
    if (shape)
        APPEND(attempt->shapes, attempt->shape_count, shape);
    else
        error_prefix(error, "%s", cluster_name(attempt->cluster, host));
    return shape;
}

/* With 0 for `slots`, the app may have all that earlier apps have left. */
static int offer_host(struct attempt *attempt, struct app_hosts *choice, int index, int slots,
                      struct error *error)
{
    if (!attempt->usable[index])
        return 0;
    struct assigned_host *host = &attempt->assignment.hosts[index];
    if (!host->shape && !(host->shape = shape_for(attempt, index, error)))
        return -1;
    int earlier = attempt->occupied ? attempt->occupied[index].ranks : 0;
    if (!host->offered) {
        APPEND(choice->list, choice->count, index);
        host->offered = true;
        host->quota = host->affordable = 0;
        host->limit = cluster_rank_limit(attempt->cluster, index, 1, true) - earlier;
    }
    int stated = cluster_slots(attempt->cluster, index);
    host->quota =
        slots ? MIN(host->quota + slots, MAX_RANKS)
              : MAX((stated ? stated : host->shape->default_slots) - host->ranks - earlier, 0);
    host->slots = slots ? host->quota : stated;
    return 0;
}

/* In the order of the list that names the hosts. To Hydra, neighbours of one name are one. */
static void list_turns(const struct attempt *attempt, const struct mapped_app *app,
                       struct app_hosts *choice)
{
    const struct mapping *rules = &attempt->assignment.policy->rules;
    const struct words *entries = app->hosts.count ? &app->hosts : &rules->turns;
    for (int i = 0; i < entries->count; i++) {
        struct host_entry entry = host_entry_parse(entries->list[i]);
        int host = cluster_find(attempt->cluster, entry.name);
        free(entry.name);
        if (host < 0 || host >= cluster_compute_count(attempt->cluster) ||
            !attempt->assignment.hosts[host].offered)
            continue;
        struct turn *last = choice->turns ? &choice->turns[choice->turn_count - 1] : NULL;
        if (last && last->host == host && rules->scheme == SCHEME_ROUNDS)
            last->slots = MIN(MAX(last->slots, 1) + MAX(entry.slots, 1), MAX_RANKS);
        else
            APPEND(choice->turns, choice->turn_count,
                   (struct turn){host, entry.slots ? entry.slots
                                                   : attempt->assignment.hosts[host].slots});
    }
    if (choice->turns)
        return;
    for (int i = 0; i < choice->count; i++)
        APPEND(choice->turns, choice->turn_count,
               (struct turn){choice->list[i], attempt->assignment.hosts[choice->list[i]].slots});
}

static int choose_hosts(struct attempt *attempt, const struct mapped_app *app,
                        struct app_hosts *choice, struct error *error)
{
    int known = cluster_compute_count(attempt->cluster);
    for (int host = 0; app->hosts.count == 0 && host < known; host++)
        if (offer_host(attempt, choice, host, 0, error) < 0)
            return -1;
    for (int i = 0; i < app->hosts.count; i++) {
        struct host_entry entry = host_entry_parse(app->hosts.list[i]);
        int host = cluster_find(attempt->cluster, entry.name);
        int status = host >= 0 && host < known
                         ? offer_host(attempt, choice, host, entry.slots, error)
                         : error_set(error,
                                     "--host names %s, which is not among the hosts of the "
                                     "allocation or the host file",
                                     entry.name);
        free(entry.name);
        if (status < 0)
            return -1;
    }
    if (takes_turns(&attempt->assignment.policy->rules))
        list_turns(attempt, app, choice);
    for (int i = 0; i < choice->count; i++)
        attempt->assignment.hosts[choice->list[i]].offered = false;
    return choice->count
               ? 0
               : error_set(error, "every host is excluded, by nolocal or by other launches");
}

static int explain_no_room(const struct assignment *assignment, struct app_hosts choice, int count,
                           int placed, struct error *error)
{
    const struct mapping *rules = &assignment->policy->rules;
    bool at_limit = true, placeless = true;
    for (int i = 0; i < choice.count; i++) {
        const struct assigned_host *host = &assignment->hosts[choice.list[i]];
        at_limit &= host->ranks >= host->limit;
        placeless &= host->shape->place_count == 0;
    }
    if (placeless && !assignment->hosts[choice.list[0]].shape->taken)
        return error_shortage(error, "a rank is to have %d %ss of one %s, but none has that many",
                              rules->units_per_rank, unit_name(rules), level_name(rules->level));
    if (at_limit)
        return error_shortage(error, "the hosts' max_slots leave room for %d of %d ranks", placed,
                              count);

    const char *unit = unit_name(rules);
    error_shortage(error, "the hosts have room for %d of %d rank%s with %d %s%s each", placed,
                   count, plural(count), rules->units_per_rank, unit,
                   plural(rules->units_per_rank));
    if (rules->level != LEVEL_HOST && rules->units_per_rank > 1)
        error_add(error, "a rank's %ss all come from one %s", unit, level_name(rules->level));
    if (placed > 0 && !assignment->may_overload && rules->overload != PERMISSION_DENIED)
        error_add(error, "--oversubscribe lets ranks share them");
    return -1;
}

static int assign_app(struct attempt *attempt, const struct mapped_app *app,
                      struct app_hosts choice, struct error *error)
{
    struct assignment *assignment = &attempt->assignment;
    const struct mapping *rules = &assignment->policy->rules;
    long long count = app->ranks ? app->ranks : assignment_default_count(assignment, choice);
    if (cluster_check_size(attempt->cluster, assignment->rank_count + count, error) < 0)
        return -1;
    if (rules->scheme == SCHEME_PATTERN && count > assignment_pattern_size(assignment, choice))
        return error_shortage(error,
                              "%d rank%s for each %s make%s %lld on these hosts, not %lld; leave "
                              "out -n, or add hosts",
                              rules->ranks_per_object, plural(rules->ranks_per_object),
                              level_name(rules->level), rules->ranks_per_object == 1 ? "s" : "",
                              assignment_pattern_size(assignment, choice), count);
    if (rules->scheme == SCHEME_SEQUENCE && app->hosts.count > 0)
        assignment->turn = assignment->turn_ranks = 0;
    if (rules->scheme == SCHEME_SEQUENCE &&
        assignment->turn + assignment->turn_ranks + count > choice.turn_count)
        return error_set(error,
                         "seq takes a line of the host list for each rank, but there %s %d for "
                         "%lld ranks; add lines",
                         choice.turn_count == 1 ? "is" : "are", choice.turn_count,
                         assignment->turn + assignment->turn_ranks + count);
    int first = assignment->rank_count, left = assignment_add(assignment, choice, (int)count);
    if (left > 0)
        return explain_no_room(assignment, choice, (int)count, (int)count - left, error);
    assignment_number(assignment, first);
    return 0;
}

static void keep_within_cpu_quota(struct attempt *attempt, struct app_hosts choice)
{
    int threads =
        attempt->threads ? attempt->threads : attempt->assignment.policy->rules.units_per_rank;
    for (int i = 0; i < choice.count; i++) {
        struct assigned_host *host = &attempt->assignment.hosts[choice.list[i]];
        host->affordable = cluster_quota_ranks(attempt->cluster, choice.list[i], threads);
        host->quota = MIN(host->quota, host->affordable);
    }
}

static int assign_apps(struct attempt *attempt, struct error *error)
{
    const struct mapping *rules = &attempt->assignment.policy->rules;
    attempt->assignment.hosts = NEW(struct assigned_host, cluster_compute_count(attempt->cluster));
    attempt->app_ends = NEW(int, rules->app_count);
    int status = 0;
    for (int app = 0; app < rules->app_count && status == 0; app++) {
        struct app_hosts choice = {0};
        status = choose_hosts(attempt, &rules->apps[app], &choice, error);
        if (status == 0 && !rules->apps[app].ranks && rules->scheme != SCHEME_PATTERN)
            keep_within_cpu_quota(attempt, choice);
        if (status == 0)
            status = assign_app(attempt, &rules->apps[app], choice, error);
        attempt->app_ends[app] = attempt->assignment.rank_count;
        free(choice.list);
        free(choice.turns);
    }
    return status;
}

static void describe_excess(const struct attempt *attempt, int index, struct error *message)
{
    const struct assigned_host *host = &attempt->assignment.hosts[index];
    const struct mapping *rules = &attempt->assignment.policy->rules;
    const char *name = cluster_name(attempt->cluster, index);
    const char *unit = unit_name(rules);
    int units = host->shape->unit_count,
        ranks = host->ranks + (attempt->occupied ? attempt->occupied[index].ranks : 0);
    if (!host->overloaded)
        error_set(message, "%s gets %d ranks, which is more than its slots", name, ranks);
    else if (ranks > units)
        error_set(message, "%s gets %d ranks, but has %d %s%s for them", name, ranks, units, unit,
                  plural(units));
    else
        error_set(message, "the mapping makes ranks on %s share %ss", name, unit);
}

static bool passes_slots(const struct attempt *attempt, int index)
{
    const struct assigned_host *host = &attempt->assignment.hosts[index];
    if (cluster_allotment(attempt->cluster, index).cpus == 0 &&
        takes_turns(&attempt->assignment.policy->rules))
        return false;
    return host->ranks > cluster_rank_limit(attempt->cluster, index, 1, false) ||
           (host->over_slots && !cluster_allotment(attempt->cluster, index).slots_yield);
}

/* Warns of oversubscription, where Open MPI would refuse it. */
static int review(const struct attempt *attempt, struct warnings *warnings, struct error *error)
{
    const struct mapping *rules = &attempt->assignment.policy->rules;
    int excess = -1, count = 0;
    for (int i = 0; i < cluster_compute_count(attempt->cluster); i++) {
        const struct assigned_host *host = &attempt->assignment.hosts[i];
        bool over_slots = passes_slots(attempt, i);
        if (over_slots && rules->oversubscribe == PERMISSION_DENIED) {
            describe_excess(attempt, i, error);
            error->shortage = true;
            return error_add(error, "start fewer ranks, or leave out nooversubscribe");
        }
        bool warns = (host->overloaded && rules->overload != PERMISSION_GIVEN) ||
                     (over_slots && host->slots);
        if (warns && rules->oversubscribe != PERMISSION_GIVEN && count++ == 0)
            excess = i;
    }
    if (count == 0)
        return 0;
    struct error *warning = warnings_add(warnings);
    describe_excess(attempt, excess, warning);
    if (count > 1)
        error_add(warning, "the job has %d more host%s with this fault", count - 1,
                  plural(count - 1));
    error_add(warning, "--oversubscribe allows this without a warning");
    return 0;
}

static void occupy(struct plan *plan, const struct attempt *attempt, struct assigned_rank assigned)
{
    const struct assigned_host *host = &attempt->assignment.hosts[assigned.host];
    struct occupied *occupied = &attempt->occupied[assigned.host];
    occupied->ranks++;
    if (host->unbound)
        return;
    hwloc_cpuset_t cpus = occupied->cpus ? set_copy(occupied->cpus) : set_new();
    shape_add_place(host->shape, assigned.place, attempt->assignment.policy->rules.units_per_rank,
                    cpus);
    occupied->cpus = set_pool_share(&plan->sets, cpus);
    hwloc_bitmap_free(cpus);
}

/* After those that the plan has. */
static int seat_ranks(struct plan *plan, const struct attempt *attempt, struct error *error)
{
    const struct assignment *assignment = &attempt->assignment;
    const struct policy *policy = assignment->policy;
    struct seat *earlier = plan->seats;
    int first = plan->size;
    plan->seats = NULL;
    int status = draft_set_size(plan, (long long)first + assignment->rank_count, error);
    for (int rank = 0; rank < first && status == 0; rank++)
        plan->seats[rank] = earlier[rank];
    free(earlier);
    if (status < 0)
        return -1;
    enum level level = policy_binding(policy, plan->size);
    for (int rank = 0, app = 0; rank < assignment->rank_count; rank++) {
        app += rank == attempt->app_ends[app];
        struct assigned_rank assigned = assignment->ranks[rank];
        const struct assigned_host *host = &assignment->hosts[assigned.host];
        bool unbound = host->unbound || (host->overloaded && policy->binding_implied &&
                                         policy->rules.overload != PERMISSION_GIVEN);
        if (attempt->occupied)
            occupy(plan, attempt, assigned);
        plan->seats[first + rank] = (struct seat){
            .binding = shape_binding(host->shape, assigned.place, unbound ? LEVEL_HOST : level,
                                     policy->rules.units_per_rank, plan),
            .host = assigned.host,
            .app = attempt->first_app + app,
            .resource_set = first + rank};
    }
    return 0;
}

static bool may_overload(const struct mapping *rules)
{
    if (rules->overload)
        return rules->overload == PERMISSION_GIVEN;
    return rules->units_per_rank == 1 || rules->oversubscribe == PERMISSION_GIVEN;
}

static int try_relaxing(struct plan *plan, const struct policy *policy, const struct attempt *start,
                        struct warnings *warnings, struct error *error)
{
    for (int overload = 0; overload <= may_overload(&policy->rules); overload++) {
        for (int across = 0; across <= (policy->rules.units_per_rank > 1); across++) {
            struct attempt attempt = *start;
            attempt.across_packages = across;
            attempt.assignment = (struct assignment){.policy = policy, .may_overload = overload};
            attempt.threads = plan->request->threads;
            error->shortage = false;
            bool assigned = assign_apps(&attempt, error) == 0;
            /* Sharing is tried only when the CPUs that earlier apps have left are too few. */
            for (int host = 0;
                 attempt.occupied && overload && host < cluster_compute_count(plan->cluster);
                 host++)
                attempt.assignment.hosts[host].overloaded |=
                    attempt.assignment.hosts[host].ranks > 0 && attempt.occupied[host].cpus;
            bool seated = assigned && review(&attempt, warnings, error) == 0 &&
                          seat_ranks(plan, &attempt, error) == 0;
            attempt_clear(&attempt);
            if (assigned || !error->shortage)
                return seated ? 0 : -1;
        }
    }
    return -1;
}

static int seat_apps(struct plan *plan, const struct mapping *mapping, struct attempt start,
                     struct warnings *warnings, struct error *error)
{
    struct policy policy;
    if (policy_settle(&policy, mapping, error) < 0)
        return -1;
    if (mapping->binding > LEVEL_HOST && policy.rules.binding == LEVEL_HOST &&
        !mapping->pinning.rule)
        error_set(warnings_add(warnings),
                  "--bind-to %s has no effect, since each rank gets the whole list of CPUs; "
                  "--map-by %s divides it",
                  level_name(mapping->binding), level_name(mapping->binding));
    int count, *hosts = request_hosts(plan->request, plan->cluster, &count, error);
    if (!hosts)
        return -1;

    bool *usable = NEW(bool, cluster_compute_count(plan->cluster));
    for (int i = 0; i < count; i++)
        usable[hosts[i]] =
            !mapping->avoids_launch_host || hosts[i] != cluster_launch_host(plan->cluster);
    start.usable = usable;
    int status = try_relaxing(plan, &policy, &start, warnings, error);
    free(usable);
    free(hosts);
    return status;
}

static bool apps_differ(const struct mapping *mapping)
{
    for (int app = 0; app < mapping->app_count; app++)
        if (mapping->apps[app].own)
            return true;
    return false;
}

static int seat_each_app(struct plan *plan, const struct mapping *job, struct warnings *warnings,
                         struct error *error)
{
    struct attempt start = {plan->cluster,
                            NEW(struct occupied, cluster_compute_count(plan->cluster))};
    int status = 0;
    for (; start.first_app < job->app_count && status == 0; start.first_app++) {
        struct mapping mapping = policy_mapping_of(job, start.first_app);
        status =
            mapping.scheme == SCHEME_RANK_FILE
                ? error_set(error,
                            "a rank file places every program; give it first, and no other mapping")
                : seat_apps(plan, &mapping, start, warnings, error);
        if (status < 0)
            error_prefix(error, "program %d", start.first_app + 1);
    }
    free(start.occupied);
    return status;
}

static int map(struct plan *plan, const struct request *request, struct warnings *warnings,
               struct error *error)
{
    const struct mapping *mapping = &request->mapping;
    int status;
    if (apps_differ(mapping) && !mapping->pinning.rule)
        status = seat_each_app(plan, mapping, warnings, error);
    else if (mapping->scheme == SCHEME_RANK_FILE)
        status = rank_file_map(plan, mapping, warnings, error);
    else
        status = seat_apps(plan, mapping, (struct attempt){plan->cluster}, warnings, error);
    if (status < 0 || pinning_apply(plan, &mapping->pinning, warnings, error) < 0)
        return -1;
    return gpus_give_to_seated(plan, &request->gpus, error);
}

static bool asks_for_gpus(const struct request *request)
{
    return request->gpus.stated || request->gpus.choice_count > 0 ||
           *request->mapping.pinning.bind.device;
}

/* The further ranks count as the last app's. */
static int map_universe(struct plan *plan, const struct request *request, int ranks,
                        struct warnings *warnings, struct error *error)
{
    struct request whole = *request;
    int count = request->mapping.app_count;
    whole.mapping.apps = NEW(struct mapped_app, count);
    for (int i = 0; i < count; i++)
        whole.mapping.apps[i] = request->mapping.apps[i];
    struct mapped_app *last = &whole.mapping.apps[count - 1];
    last->ranks = request->universe - (last->ranks ? ranks - last->ranks : 0);
    int status = map(plan, &whole, warnings, error);
    free(whole.mapping.apps);
    return status;
}

static void clear(struct request *request)
{
    mapping_clear(&request->mapping);
}

static bool names_cpus(const struct request *request)
{
    const struct mapping *mapping = &request->mapping;
    bool listed =
        mapping->listed_units || mapping->pinning.rule == PIN_LIST || mapping->pinning.included;
    for (int app = 0; app < mapping->app_count; app++)
        listed |= mapping->apps[app].own && mapping->apps[app].own->listed_units;
    return listed || mapping->rank_file;
}

static bool leaves_unbound(const struct request *request)
{
    const struct mapping *mapping = &request->mapping;
    return mapping->pinning.rule ? mapping->pinning.rule == PIN_NONE
                                 : mapping->binding == LEVEL_HOST;
}

static int rank_width(const struct request *request)
{
    const struct mapping *mapping = &request->mapping;
    if (mapping->pinning.rule)
        return mapping->pinning.rule == PIN_NONE;
    return mapping->binding <= LEVEL_HOST && !mapping->units_per_rank && !names_cpus(request) &&
           !apps_differ(mapping);
}

const struct mapper_ops mapping_mapper = {.map = map,
                                          .map_universe = map_universe,
                                          .leaves_unbound = leaves_unbound,
                                          .clear = clear,
                                          .asks_for_gpus = asks_for_gpus,
                                          .names_cpus = names_cpus,
                                          .rank_width = rank_width};
