#include "launcher/ledger/preemption.h"

#include <stdlib.h>
#include <string.h>

#include "launcher/job/supervisor.h"
#include "launcher/ledger/lineage.h"
#include "placement/model/hostlist.h"

static bool have_a_gpu_in_common(const struct holding *a, const struct holding *b)
{
    for (int i = 0; i < a->gpu_count; i++)
        for (int j = 0; j < b->gpu_count; j++)
            if (strcmp(a->gpus[i].identity, b->gpus[j].identity) == 0)
                return host_name_same(a->host, b->host);
    return false;
}

static bool meet_on_a_gpu(const struct claim *a, const struct claim *b)
{
    for (int i = 0; i < a->count; i++)
        for (int j = 0; j < b->count; j++)
            if (have_a_gpu_in_common(&a->hosts[i], &b->hosts[j]))
                return true;
    return false;
}

/* Whether `other` ends with the launch: it is that launch, or runs inside it. */
static bool ends_with(const struct record *other, const struct record *launch)
{
    return other == launch || lineage_includes(other->lineage, launch->name);
}

static bool shares_a_gpu(const struct record *record, const struct records *others)
{
    for (int i = 0; i < others->count; i++) {
        const struct record *other = others->list[i];
        if (!other->place.waiting && !ends_with(other, record) &&
            meet_on_a_gpu(&record->claim, &other->claim))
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
           !(self->shares_gpus && other->shares_gpus && shares_a_gpu(other, others));
}

/* Sorts first the launches to keep if possible: not yet signalled, of higher priority, older. */
static int compare_victims(const void *a, const void *b, void *asked)
{
    const struct record *left = *(const struct record *const *)a,
                        *right = *(const struct record *const *)b;
    if (words_contain(asked, left->name) != words_contain(asked, right->name))
        return words_contain(asked, left->name) ? 1 : -1;
    if (left->place.priority != right->place.priority)
        return right->place.priority - left->place.priority;
    return left->since != right->since ? (left->since < right->since ? -1 : 1)
                                       : left->place.pid - right->place.pid;
}

static bool fits_without(const struct requester *requester, const struct records *others,
                         const struct records *victims, enum tolerance tolerance)
{
    struct records staying = {0};
    for (int i = 0; i < others->count; i++) {
        bool goes = false;
        for (int victim = 0; victim < victims->count && !goes; victim++)
            goes = ends_with(others->list[i], victims->list[victim]);
        if (!goes)
            records_add(&staying, others->list[i]);
    }
    bool exists = replan_exists(requester, &staying, tolerance);
    free(staying.list);
    return exists;
}

/* Goes through the victims in order, and drops each one whose GPUs are not needed. */
static void drop_unneeded_victims(const struct requester *requester, const struct records *others,
                                  struct records *victims)
{
    for (int i = 0; i < victims->count;) {
        struct records fewer = {0};
        for (int j = 0; j < victims->count; j++)
            if (j != i)
                records_add(&fewer, victims->list[j]);
        bool needless = fits_without(requester, others, &fewer, SHARING_CPUS);
        free(needless ? victims->list : fewer.list);
        if (needless)
            *victims = fewer;
        else
            i++;
    }
}

struct records preemption_choose(const struct requester *requester, const struct records *others,
                                 enum tolerance tolerance)
{
    struct records victims = {0};
    for (int i = 0; i < others->count; i++)
        if (may_preempt(&requester->self, others->list[i], others))
            records_add(&victims, others->list[i]);

    if (victims.count > 0 && fits_without(requester, others, &victims, tolerance)) {
        qsort_r(victims.list, victims.count, sizeof(const struct record *), compare_victims,
                (void *)&requester->asked);
        drop_unneeded_victims(requester, others, &victims);
    }
    /* Preempt nobody if the launch still could not start. */
    if (victims.count > 0 && !fits_without(requester, others, &victims, tolerance))
        victims.count = 0;
    return victims;
}

bool preemption_ask(const struct record *victim, struct words *asked)
{
    if (victim->author.pid <= 1 || kill(victim->author.pid, PREEMPTION_SIGNAL) < 0 ||
        words_contain(asked, victim->name))
        return false;
    /* A suspended launch must be continued before it can end. */
    kill(victim->author.pid, SIGCONT);
    words_add(asked, alloc_string(victim->name));
    return true;
}
