#include "launcher/ledger/preemption.h"

#include <stdlib.h>
#include <string.h>

#include "launcher/ledger/sharing.h"
#include "placement/cluster/hostlist.h"

static bool have_a_gpu_in_common(const struct holding *a, const struct holding *b)
{
    for (int i = 0; i < a->gpu_count; i++)
        for (int j = 0; j < b->gpu_count; j++)
            if (strcmp(a->gpus[i].identity, b->gpus[j].identity) == 0)
                return host_name_same(a->host, b->host);
    return false;
}

static bool has_company(const struct record *record, const struct records *others)
{
    for (int i = 0; i < others->count; i++) {
        const struct record *other = others->list[i];
        for (int own = 0; own < record->claim.count && other != record && !other->place.waiting;
             own++)
            for (int host = 0; host < other->claim.count; host++)
                if (have_a_gpu_in_common(&record->claim.hosts[own], &other->claim.hosts[host]))
                    return true;
    }
    return false;
}

static bool may_preempt(const struct record *self, const struct record *other,
                        const struct records *others)
{
    return !other->place.waiting && other->preemptible && claim_gpu_count(&other->claim) > 0 &&
           other->place.priority < self->place.priority && other->author.pid > 1 &&
           kill(other->author.pid, 0) == 0 &&
           !(self->shares_gpus && other->shares_gpus && has_company(other, others));
}

static bool is_among(const struct record *record, const struct words *names)
{
    for (int i = 0; i < names->count; i++)
        if (strcmp(names->list[i], record->name) == 0)
            return true;
    return false;
}

/* First those that are most worth sparing: not yet asked, of a high priority, and long at work. */
static int compare_worth(const void *a, const void *b, void *asked)
{
    const struct record *left = *(const struct record *const *)a,
                        *right = *(const struct record *const *)b;
    if (is_among(left, asked) != is_among(right, asked))
        return is_among(left, asked) ? 1 : -1;
    if (left->place.priority != right->place.priority)
        return right->place.priority - left->place.priority;
    return left->since != right->since ? (left->since < right->since ? -1 : 1)
                                       : left->place.pid - right->place.pid;
}

/* Moves to `staying` each candidate that leaves the GPUs enough, and returns the rest. */
static struct records spare_the_needless(const struct wish *wish, const struct records *candidates,
                                         struct records *staying)
{
    struct records victims = {0};
    for (int i = 0; i < candidates->count; i++) {
        records_add(staying, candidates->list[i]);
        if (!detour_exists(wish, staying, SHARING_CPUS))
            records_add(&victims, staying->list[--staying->count]);
    }
    return victims;
}

struct records preemption_choose(const struct wish *wish, const struct records *others,
                                 enum tolerance tolerance, const struct words *asked)
{
    struct records candidates = {0}, staying = {0}, victims = {0};
    for (int i = 0; i < others->count; i++)
        records_add(may_preempt(wish->self, others->list[i], others) ? &candidates : &staying,
                    others->list[i]);

    if (candidates.count > 0 && detour_exists(wish, &staying, tolerance)) {
        qsort_r(candidates.list, candidates.count, sizeof(const struct record *), compare_worth,
                (void *)asked);
        victims = spare_the_needless(wish, &candidates, &staying);
        /* Nobody is ended for a launch that could still not start. */
        if (!detour_exists(wish, &staying, tolerance))
            victims.count = 0;
    }
    free(candidates.list);
    free(staying.list);
    return victims;
}

bool preemption_ask(const struct record *victim, struct words *asked)
{
    if (victim->author.pid <= 1 || kill(victim->author.pid, PREEMPTION_SIGNAL) < 0 ||
        is_among(victim, asked))
        return false;
    /* A launch that was suspended has to wake up to go. */
    kill(victim->author.pid, SIGCONT);
    words_add(asked, alloc_string(victim->name));
    return true;
}
