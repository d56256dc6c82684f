#include "launcher/hosts/hosts.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "placement/model/host_slots.h"
#include "placement/model/hostlist.h"

/* Spells a host as the allocation does, since its engine knows it by no other name. */
static char *respell(const char *entry, const struct cluster *granted, const char *own_name)
{
    char *name = host_entry_parse(entry).name;
    const char *spelling = host_name_is_loopback(name) ? own_name : name;
    int host = granted ? cluster_find(granted, name) : -1;
    char *respelled = alloc_printf("%s%s", host < 0 ? spelling : cluster_name(granted, host),
                                   entry + strlen(name));
    free(name);
    return respelled;
}

static struct words choose_entries(const struct words *named, const struct cluster *granted,
                                   const char *own_name)
{
    struct words entries = {0};
    for (int i = 0; i < named->count; i++)
        words_add(&entries, respell(named->list[i], granted, own_name));
    for (int host = 0; !named->count && granted && host < cluster_compute_count(granted); host++)
        words_add(&entries, alloc_string(cluster_name(granted, host)));
    if (entries.count == 0)
        words_add(&entries, alloc_string(own_name));
    return entries;
}

static int keep_within(struct cluster *cluster, int host, const struct cluster *granted,
                       bool overcommit, struct error *error)
{
    const char *name = cluster_name(cluster, host);
    int same = cluster_find(granted, name), count = cluster_compute_count(granted);
    bool allotted = same >= 0 && (same < count || cluster_slots(granted, same));
    if (!allotted && host >= cluster_compute_count(cluster))
        return 0;
    if (!allotted)
        return error_set(error, "%s is not in this job's allocation, which has %s%s%s", name,
                         cluster_name(granted, 0),
                         count == 1   ? " alone"
                         : count == 2 ? " and "
                                      : " to ",
                         count == 1 ? "" : cluster_name(granted, count - 1));

    struct allotment named = cluster_allotment(cluster, host);
    int limit = cluster_rank_limit(granted, same, 1, overcommit);
    if (named.slots > limit)
        return error_set(error, "%s is given %d slots, but this job's allocation has %d there",
                         name, named.slots, limit);
    named.cpus = cluster_allotment(granted, same).cpus;
    cluster_allot(cluster, host, named.slots ? named : cluster_allotment(granted, same));
    return 0;
}

struct cluster *hosts_find(const struct host_options *options, bool oversubscribe,
                           const char *own_name, struct warnings *warnings, struct error *error)
{
    if (options->list.count == 0 && !options->list_is_final && scheduler_is_flux()) {
        error_set(error,
                  "this is a Flux allocation (FLUX_URI is set), whose hosts rankseat cannot read");
        error_add(error, "use \"flux run ... rankseat exec PROGRAM\", or --hosts localhost for "
                         "this machine alone");
        return NULL;
    }
    struct cluster *granted = NULL;
    enum scheduler scheduler = options->list_is_final ? SCHEDULER_NONE : hosts_scheduler();
    if (scheduler != SCHEDULER_NONE) {
        granted = scheduler_hosts(scheduler, own_name, warnings, error);
        if (!granted)
            return NULL;
        own_name = cluster_name(granted, cluster_launch_host(granted));
    }

    struct words entries = choose_entries(&options->list, granted, own_name);
    struct cluster *cluster =
        cluster_create(&entries, options->launch_host ? options->launch_host : own_name);
    words_clear(&entries);

    if (options->for_launch)
        cluster_mark_for_launch(cluster);
    int status = cluster_compute_count(cluster) > MAX_HOSTS
                     ? error_set(error, "%d hosts are past the limit of %d",
                                 cluster_compute_count(cluster), MAX_HOSTS)
                     : 0;
    for (int host = 0; granted && status == 0 && host < cluster_host_count(cluster); host++)
        status = keep_within(cluster, host, granted, oversubscribe, error);
    cluster_destroy(granted);
    if (status == 0)
        return cluster;
    cluster_destroy(cluster);
    return NULL;
}

/* In a name such as gpu01-16.site.org, where "01-16" starts; else NULL. */
static const char *find_bare_range(const char *name, const char *domain)
{
    const char *first = memrchr(name, '-', domain - name);
    while (first && first > name && isdigit((unsigned char)first[-1]))
        first--;
    const char *at = first;
    long long from, to;
    return first && number_scan_range(&at, &from, &to) && at == domain && from < to ? first : NULL;
}

/* The job's hosts with the same stem decide: gpu03 speaks for a range, and gpu02-07 against. */
static bool is_meant_as_range(const struct cluster *cluster, const char *name, size_t stem,
                              bool without_evidence)
{
    bool meant = without_evidence;
    for (int host = 0; host < cluster_host_count(cluster); host++) {
        const char *own = cluster_name(cluster, host);
        if (strncmp(own, name, stem) != 0 || !isdigit((unsigned char)own[stem]))
            continue;
        if (own[stem + strcspn(own + stem, "-.")] == '-')
            return false;
        meant = true;
    }
    return meant;
}

void hosts_warn_of_ranges(const struct cluster *cluster, const struct words *names, bool of_site,
                          struct warnings *warnings)
{
    /* Each costs a pass over the hosts, and a list that has more was not typed by hand. */
    enum { MOST_EXAMINED = 32 };
    for (int i = 0, examined = 0; i < names->count && examined < MOST_EXAMINED; i++) {
        const char *name = names->list[i], *domain = strchrnul(name, '.');
        const char *range = find_bare_range(name, domain);
        if (!range || cluster_find(cluster, name) >= 0)
            continue;
        examined++;
        /* Names such as compute-0-1 are common, and an excluded one may come from brackets. */
        int stem = (int)(range - name);
        if (!is_meant_as_range(cluster, name, stem, of_site && !memchr(name, '-', stem)))
            continue;
        error_set(warnings_add(warnings), "%s%s%s matches no host; for a range, write %.*s[%.*s]%s",
                  of_site ? "the site file's [node " : "the excluded name ", name,
                  of_site ? "]" : "", stem, name, (int)(domain - range), range, domain);
        return;
    }
}
