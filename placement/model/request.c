#include "placement/model/request.h"

#include <stdlib.h>

#include "placement/mappers/erf/erf.h"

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
    erf_destroy(request->erf);
    mapping_clear(&request->mapping);
    gpu_request_clear(&request->gpus);
    id_map_clear(&request->memory.map);
    id_map_clear(&request->step.bind_map);
    words_clear(&request->step.wanted_hosts);
    words_clear(&request->excluded_hosts);
    *request = (struct request){0};
}

bool request_concerns_gpus(const struct request *request)
{
    if (request->layout == LAYOUT_ERF)
        return erf_names_gpus(request->erf);
    return request->sets.gpus || request->gpus.stated || request->gpus.choice_count > 0;
}

bool request_is_explicit(const struct request *request)
{
    if (request->layout == LAYOUT_STEP)
        return request->step.bind == BIND_MAP || request->step.bind == BIND_MAP_DOMAINS;
    return request->layout == LAYOUT_ERF || request->mapping.rank_file ||
           request->mapping.listed_units;
}

int request_rank_width(const struct request *request)
{
    const struct step *step = &request->step;
    const struct mapping *mapping = &request->mapping;
    if (request->layout == LAYOUT_STEP)
        return step->bind <= BIND_NONE && !step->whole && !step->exact ? step_width(step) : 0;
    return request->layout == LAYOUT_MAPPING && mapping->binding <= LEVEL_HOST &&
           !mapping->units_per_rank && !request_is_explicit(request);
}

int *request_hosts(const struct request *request, const struct cluster *cluster, int *count,
                   struct error *error)
{
    /* As in Slurm, a host outside the allocation may be excluded. */
    bool *excluded = NEW(bool, cluster_host_count(cluster));
    for (int i = 0; i < request->excluded_hosts.count; i++) {
        int host = cluster_find(cluster, request->excluded_hosts.list[i]);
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
