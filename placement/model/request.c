#include "placement/model/request.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/bounds.h"

void request_clear(struct request *request)
{
    for (int i = 0; i < request->app_count; i++)
        words_clear(&request->apps[i]);
    for (int i = 0; request->settings && i < request->app_count; i++) {
        free(request->settings[i].folder);
        words_clear(&request->settings[i].variables);
    }
    free(request->settings);
    free(request->apps);
    free(request->spans);
    if (request->mapper && request->mapper->clear)
        request->mapper->clear(request);
    gpu_request_clear(&request->gpus);
    free(request->order.ranks);
    source_clear(&request->order.file);
    id_map_clear(&request->memory.map);
    words_clear(&request->hosts.wanted);
    words_clear(&request->hosts.excluded);
    *request = (struct request){0};
}

int threads_parse(const char *value)
{
    long threads = value ? strtol(value, NULL, 10) : 0;
    return (int)MAX(MIN(threads, MAX_RANKS), 0);
}

int threads_set_by(const struct words *variables, int before)
{
    size_t length = strlen(THREADS_VARIABLE);
    for (int i = variables->count - 1; i >= 0; i--) {
        const char *variable = variables->list[i];
        if (strcspn(variable, "=") == length && strncmp(variable, THREADS_VARIABLE, length) == 0)
            return threads_parse(variable[length] ? variable + length + 1 : NULL);
    }
    return before;
}

bool request_concerns_gpus(const struct request *request)
{
    if (request->mapper->asks_for_gpus)
        return request->mapper->asks_for_gpus(request);
    return request->gpus.stated || request->gpus.choice_count > 0;
}

enum machine_detail request_detail(const struct request *request)
{
    if (request_concerns_gpus(request))
        return MACHINE_WITH_GPUS;
    return request->nic_bind ? MACHINE_WITH_NETWORK : MACHINE_WITHOUT_GPUS;
}

bool request_is_explicit(const struct request *request)
{
    return request->mapper->names_cpus && request->mapper->names_cpus(request);
}

bool request_leaves_unbound(const struct request *request)
{
    return request->mapper->leaves_unbound && request->mapper->leaves_unbound(request);
}

int request_rank_width(const struct request *request)
{
    return request->mapper->rank_width ? request->mapper->rank_width(request) : 0;
}

bool request_uses_launch_host(const struct request *request, const struct cluster *cluster)
{
    return cluster_host_count(cluster) > cluster_compute_count(cluster) &&
           request->mapper->uses_launch_host && request->mapper->uses_launch_host(request, cluster);
}

int *request_hosts(const struct request *request, const struct cluster *cluster, int *count,
                   struct error *error)
{
    /* As in Slurm, a host outside the allocation may be excluded. */
    bool *excluded = NEW(bool, cluster_host_count(cluster));
    for (int i = 0; i < request->hosts.excluded.count; i++) {
        int host = cluster_find(cluster, request->hosts.excluded.list[i]);
        if (host >= 0)
            excluded[host] = true;
    }

    int *hosts = NULL;
    *count = 0;
    for (int host = 0; host < cluster_compute_count(cluster); host++)
        if (!excluded[host])
            APPEND(hosts, *count, host);
    free(excluded);
    if (!hosts)
        error_set(error, "every host is excluded");
    return hosts;
}
