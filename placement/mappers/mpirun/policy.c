#include "placement/mappers/mpirun/policy.h"

static enum level unit_level(const struct mapping *rules)
{
    return rules->thread_units ? LEVEL_THREAD : LEVEL_CORE;
}

static int check(const struct mapping *mapping, struct error *error)
{
    bool one_each = mapping->units_per_rank > 1 || mapping->ordered;
    if (one_each && mapping->binding && mapping->binding < LEVEL_CORE)
        return error_set(error,
                         "%s gives each rank its own CPUs, which --bind-to %s would undo; leave "
                         "one of them out",
                         mapping->ordered ? "ordered" : "PE=N",
                         mapping->binding == LEVEL_HOST ? "none" : level_name(mapping->binding));
    if (mapping->ordered && !mapping->listed_units)
        return error_set(error, "ordered needs a list of CPUs; add --cpu-set LIST");
    if (mapping->ranks_per_round && mapping->scheme > SCHEME_FILL)
        return error_set(error, "-ppn and the mapping both say how many ranks a host gets; keep "
                                "one of them");
    return 0;
}

static void settle_units(struct mapping *rules)
{
    if ((rules->units_per_rank > 1 || rules->ordered) && rules->binding == LEVEL_CORE)
        rules->thread_units = false;
    else if (rules->thread_slots || rules->level == LEVEL_THREAD || rules->binding == LEVEL_THREAD)
        rules->thread_units = true;
    if (!rules->units_per_rank)
        rules->units_per_rank = 1;
}

static void settle_scheme(struct mapping *rules)
{
    bool wide = rules->units_per_rank > 1;
    if (!rules->scheme) {
        rules->scheme = SCHEME_FILL;
        rules->level = wide || rules->listed_units ? LEVEL_HOST
                       : rules->binding            ? rules->binding
                                                   : unit_level(rules);
    }
    if (rules->scheme != SCHEME_FILL)
        return;
    /* Open MPI 5 refuses core:PE=N, by which older scripts mean consecutive cores. */
    if (wide && rules->level >= unit_level(rules))
        rules->level = LEVEL_HOST;
    if (rules->span && rules->level != LEVEL_HOST && !rules->ranks_per_round)
        rules->scheme = SCHEME_SPAN;
    else if (rules->in_rounds)
        rules->scheme = SCHEME_ROUNDS;
}

static void settle_numbering(struct mapping *rules)
{
    if (!rules->numbering) {
        bool spans = rules->span && rules->level != LEVEL_HOST;
        rules->numbering = takes_turns(rules)                      ? NUMBER_DEALT
                           : rules->scheme == SCHEME_NODE || spans ? NUMBER_SPAN
                                                                   : NUMBER_FILL;
        if (rules->scheme == SCHEME_PATTERN && !spans)
            rules->numbering_level = LEVEL_HOST;
    }
    if (!rules->numbering_level)
        rules->numbering_level = rules->level;
}

static void settle_binding(struct policy *policy, const struct mapping *stated)
{
    struct mapping *rules = &policy->rules;
    if (rules->units_per_rank > 1 || rules->ordered) {
        rules->binding = unit_level(rules);
    } else if (stated->listed_units && !stated->scheme) {
        /* Every rank has the whole list, whatever --bind-to says. */
        rules->binding = LEVEL_HOST;
    } else if (stated->binding) {
        policy->unbound = stated->binding == LEVEL_HOST;
    } else if ((stated->oversubscribe == PERMISSION_GIVEN && !stated->keeps_binding) ||
               (stated->in_rounds && !stated->scheme && !stated->units_per_rank)) {
        rules->binding = LEVEL_HOST;
        policy->unbound = true;
    } else {
        policy->binding_implied = true;
        rules->binding = stated->units_per_rank ? unit_level(rules)
                         : rules->scheme == SCHEME_SEQUENCE && !rules->apps[0].ranks
                             ? unit_level(rules)
                         : rules->level != LEVEL_HOST ? rules->level
                                                      : LEVEL_UNSTATED;
    }
}

/* A pinning binds afterwards, so the ranks are only dealt to hosts, which have room for one on
 * each thread. */
static struct mapping hosts_alone(const struct mapping *mapping)
{
    struct mapping rules = *mapping;
    rules.scheme = SCHEME_UNSTATED;
    rules.in_rounds = rules.thread_units = true;
    rules.units_per_rank = 0;
    rules.binding = LEVEL_HOST;
    return rules;
}

struct mapping policy_mapping_of(const struct mapping *job, int app)
{
    struct mapping rules = *job;
    rules.apps = &job->apps[app];
    rules.app_count = 1;
    const struct mapping *own = job->apps[app].own;
    if (!own)
        return rules;
    if (own->scheme || own->listed_units) {
        rules.scheme = own->scheme;
        rules.level = own->level;
        rules.ranks_per_object = own->ranks_per_object;
        rules.span = own->span;
        rules.units_per_rank = own->units_per_rank;
        rules.listed_units = own->listed_units;
        rules.listed_count = own->listed_count;
        rules.ordered = own->ordered;
        rules.turns = own->turns.count ? own->turns : job->turns;
    }
    if (own->numbering) {
        rules.numbering = own->numbering;
        rules.numbering_level = own->numbering_level;
    }
    rules.units_per_rank = own->units_per_rank ? own->units_per_rank : rules.units_per_rank;
    rules.binding = own->binding ? own->binding : rules.binding;
    rules.oversubscribe = own->oversubscribe ? own->oversubscribe : rules.oversubscribe;
    rules.keeps_binding &= !own->oversubscribe;
    rules.overload = own->overload ? own->overload : rules.overload;
    rules.thread_units |= own->thread_units;
    rules.avoids_launch_host |= own->avoids_launch_host;
    return rules;
}

int policy_settle(struct policy *policy, const struct mapping *stated, struct error *error)
{
    struct mapping rules = stated->pinning.rule ? hosts_alone(stated) : *stated;
    const struct mapping *mapping = &rules;
    *policy = (struct policy){.rules = *mapping};
    settle_units(&policy->rules);
    settle_scheme(&policy->rules);
    settle_numbering(&policy->rules);
    settle_binding(policy, mapping);
    return check(mapping, error);
}

enum level policy_binding(const struct policy *policy, int ranks)
{
    if (policy->rules.binding)
        return policy->rules.binding;
    return ranks <= 2 ? unit_level(&policy->rules) : LEVEL_NUMA;
}
