#include "pmix-server/pmix/names.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/timerfd.h>

#include "base/words.h"
#include "pmix-server/pmix/info_list.h"

enum { NS_PER_S = 1000000000 };

struct name {
    LIST_ENTRY(name) link;
    pmix_pdata_t published;
    bool read_once;
};

struct lookup {
    TAILQ_ENTRY(lookup) link;
    struct words keys;
    int least;          /* how many of them it waits for */
    long long deadline; /* in ns; 0 for none */
    pmix_lookup_cbfunc_t done;
    void *data;
};

struct names {
    pthread_mutex_t lock;
    LIST_HEAD(, name) published;
    TAILQ_HEAD(, lookup) waiting;
    int timer;
};

static long long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static struct name *find(const struct names *names, const char *key)
{
    struct name *name = LIST_FIRST(&names->published);
    while (name && !PMIX_CHECK_KEY(&name->published, key))
        name = LIST_NEXT(name, link);
    return name;
}

static void withdraw(struct name *name)
{
    LIST_REMOVE(name, link);
    PMIx_Value_destruct(&name->published.value);
    free(name);
}

static void forget(struct names *names, struct lookup *lookup)
{
    TAILQ_REMOVE(&names->waiting, lookup, link);
    words_clear(&lookup->keys);
    free(lookup);
}

/* False when the lookup has to wait on. */
static bool answer(struct names *names, const struct lookup *lookup)
{
    pmix_pdata_t *found = NEW(pmix_pdata_t, lookup->keys.count);
    int count = 0;
    for (int i = 0; i < lookup->keys.count; i++) {
        const struct name *name = find(names, lookup->keys.list[i]);
        if (name)
            found[count++] = name->published;
    }

    bool enough = count >= lookup->least, late = lookup->deadline && now() >= lookup->deadline;
    if (enough && count > 0)
        lookup->done(PMIX_SUCCESS, found, count, lookup->data);
    else if (enough || late)
        lookup->done(enough ? PMIX_ERR_NOT_FOUND : PMIX_ERR_TIMEOUT, NULL, 0, lookup->data);
    for (int i = 0; enough && i < count; i++) {
        struct name *name = find(names, found[i].key);
        if (name && name->read_once)
            withdraw(name);
    }
    free(found);
    return enough || late;
}

/* Answers the lookups that can be answered, and sets the timer for the rest. */
static void settle(struct names *names)
{
    long long soonest = 0;
    for (struct lookup *lookup = TAILQ_FIRST(&names->waiting), *next; lookup; lookup = next) {
        next = TAILQ_NEXT(lookup, link);
        if (answer(names, lookup))
            forget(names, lookup);
        else if (lookup->deadline && (!soonest || lookup->deadline < soonest))
            soonest = lookup->deadline;
    }
    struct itimerspec alarm = {.it_value = {soonest / NS_PER_S, soonest % NS_PER_S}};
    timerfd_settime(names->timer, TFD_TIMER_ABSTIME, &alarm, NULL);
}

pmix_status_t names_publish(struct names *names, const pmix_proc_t *owner,
                            const pmix_info_t items[], size_t count)
{
    const pmix_info_t *persistence = info_find(items, count, PMIX_PERSISTENCE);
    pmix_status_t status = PMIX_SUCCESS;
    pthread_mutex_lock(&names->lock);
    for (size_t i = 0; i < count; i++)
        if (find(names, items[i].key))
            status = PMIX_ERR_DUPLICATE_KEY;
    for (size_t i = 0; i < count && status == PMIX_SUCCESS; i++) {
        if (strncmp(items[i].key, "pmix", strlen("pmix")) == 0)
            continue;
        struct name *name = NEW(struct name, 1);
        name->read_once = persistence && persistence->value.data.persist == PMIX_PERSIST_FIRST_READ;
        name->published.proc = *owner;
        memcpy(name->published.key, items[i].key, sizeof items[i].key);
        LIST_INSERT_HEAD(&names->published, name, link);
        status = PMIx_Value_xfer(&name->published.value, &items[i].value);
    }
    settle(names);
    pthread_mutex_unlock(&names->lock);
    return status;
}

static bool is_among(const char *key, char **keys)
{
    while (*keys && strcmp(*keys, key) != 0)
        keys++;
    return *keys;
}

pmix_status_t names_unpublish(struct names *names, const pmix_proc_t *owner, char **keys)
{
    bool all = !keys || !*keys, any = false;
    pthread_mutex_lock(&names->lock);
    for (struct name *name = LIST_FIRST(&names->published), *next; name; name = next) {
        next = LIST_NEXT(name, link);
        if (PMIX_CHECK_PROCID(&name->published.proc, owner) &&
            (all || is_among(name->published.key, keys))) {
            withdraw(name);
            any = true;
        }
    }
    pthread_mutex_unlock(&names->lock);
    return all || any ? PMIX_SUCCESS : PMIX_ERR_NOT_FOUND;
}

void names_look_up(struct names *names, char **keys, const pmix_info_t directives[], size_t count,
                   pmix_lookup_cbfunc_t done, void *data)
{
    struct lookup *lookup = NEW(struct lookup, 1);
    *lookup = (struct lookup){.done = done, .data = data};
    words_add_copies(&lookup->keys, keys);

    /* The standard makes PMIX_WAIT a count, with 0 for all. Open MPI makes it a flag. */
    const pmix_info_t *wait = info_find(directives, count, PMIX_WAIT);
    if (wait && (wait->value.type != PMIX_BOOL || wait->value.data.flag)) {
        int least = info_number(wait);
        lookup->least = least > 0 && least < lookup->keys.count ? least : lookup->keys.count;
    }
    long long seconds = info_number(info_find(directives, count, PMIX_TIMEOUT));
    lookup->deadline = seconds > 0 ? now() + seconds * NS_PER_S : 0;

    pthread_mutex_lock(&names->lock);
    TAILQ_INSERT_TAIL(&names->waiting, lookup, link);
    settle(names);
    pthread_mutex_unlock(&names->lock);
}

/* Setting the timer anew also stops it from being readable. */
void names_expire(struct names *names)
{
    pthread_mutex_lock(&names->lock);
    settle(names);
    pthread_mutex_unlock(&names->lock);
}

struct names *names_create(int timer)
{
    struct names *names = NEW(struct names, 1);
    pthread_mutex_init(&names->lock, NULL);
    TAILQ_INIT(&names->waiting);
    names->timer = timer;
    return names;
}

void names_destroy(struct names *names)
{
    for (struct name *name = LIST_FIRST(&names->published), *next; name; name = next) {
        next = LIST_NEXT(name, link);
        withdraw(name);
    }
    for (struct lookup *lookup = TAILQ_FIRST(&names->waiting), *next; lookup; lookup = next) {
        next = TAILQ_NEXT(lookup, link);
        forget(names, lookup);
    }
    pthread_mutex_destroy(&names->lock);
    free(names);
}
