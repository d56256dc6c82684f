/* Seats ranks where a rank file says. */
#include <stdlib.h>

#include "placement/mappers/mpirun/rank_file.h"
#include "placement/mappers/mpirun/slot_list.h"
#include "placement/model/draft.h"

/* Returns the host, or -1. */
static int find_host(const struct rank_file *file, const struct rank_line *line,
                     const struct cluster *cluster, struct error *error)
{
    char *name = rank_line_host(line);
    int host = line->host_index >= 0 ? line->host_index : cluster_find(cluster, name);
    int count = cluster_compute_count(cluster);
    if (host < 0 || host >= count)
        host = source_error(&file->source, line->host, error,
                            "%s is not among the job's %d host%s, which start%s with %s", name,
                            count, plural(count), count == 1 ? "s" : "", cluster_name(cluster, 0));
    free(name);
    return host;
}

static int check_options(const struct mapping *mapping, struct warnings *warnings,
                         struct error *error)
{
    if (!mapping->rank_file)
        return error_set(error, "--map-by rankfile needs a file: --map-by rankfile:file=FILE");
    if (mapping->units_per_rank || mapping->listed_units || mapping->numbering ||
        mapping->ranks_per_round || mapping->span || mapping->ordered ||
        mapping->avoids_launch_host)
        return error_set(error, "a rank file gives each rank's host and CPUs; leave out the other "
                                "options that do, such as PE=N, --cpu-set and --rank-by");
    if (mapping->binding > LEVEL_HOST && mapping->binding < LEVEL_CORE)
        error_set(warnings_add(warnings), "--bind-to %s has no effect beside a rank file",
                  level_name(mapping->binding));
    return 0;
}

static int assign_apps(struct plan *plan, const struct mapping *mapping, struct error *error)
{
    const struct rank_file *file = mapping->rank_file;
    long long size = 0;
    for (int app = 0; app < mapping->app_count; app++)
        size += mapping->apps[app].ranks ? mapping->apps[app].ranks : file->count;
    if (size > file->count)
        return error_set(error, "%lld ranks were asked for, but %s seats %d", size,
                         file->source.name, file->count);
    if (draft_set_size(plan, size, error) < 0)
        return -1;
    for (int app = 0, rank = 0; app < mapping->app_count; app++)
        for (int i = 0; i < mapping->apps[app].ranks; i++)
            plan->seats[rank++].app = app;
    return 0;
}

static int seat_rank(struct plan *plan, const struct mapping *mapping, int rank,
                     hwloc_cpuset_t cpus, struct error *error)
{
    const struct rank_file *file = mapping->rank_file;
    const struct rank_line *line = &file->lines[rank];
    struct seat *seat = &plan->seats[rank];
    if ((seat->host = find_host(file, line, plan->cluster, error)) < 0)
        return -1;
    const struct node *node = cluster_node(plan->cluster, seat->host);
    bool threads = mapping->thread_units || mapping->thread_slots;
    hwloc_bitmap_zero(cpus);
    if (!line->slots || mapping->binding == LEVEL_HOST)
        hwloc_bitmap_copy(cpus, node->cpus);
    else if (slot_list_read(&file->source, line->slots, node, threads, cpus, error) < 0)
        return -1;
    seat->binding = draft_share(plan, node, (struct binding){.cpus = cpus});
    seat->resource_set = rank;
    return 0;
}

/* Returns the first rank that is bound to a CPU of an earlier one, or -1. */
static int find_overlap(const struct plan *plan, const struct rank_file *file)
{
    int count = cluster_compute_count(plan->cluster), found = -1;
    hwloc_cpuset_t *taken = NEW(hwloc_cpuset_t, count);
    for (int rank = 0; rank < plan->size && found < 0; rank++) {
        const struct seat *seat = &plan->seats[rank];
        if (!file->lines[rank].slots)
            continue;
        if (!taken[seat->host])
            taken[seat->host] = set_new();
        if (hwloc_bitmap_intersects(taken[seat->host], seat->binding->cpus))
            found = rank;
        hwloc_bitmap_or(taken[seat->host], taken[seat->host], seat->binding->cpus);
    }
    for (int host = 0; host < count; host++)
        hwloc_bitmap_free(taken[host]);
    free(taken);
    return found;
}

static int review_overlap(const struct plan *plan, const struct mapping *mapping,
                          struct warnings *warnings, struct error *error)
{
    const struct rank_file *file = mapping->rank_file;
    bool denied = mapping->overload == PERMISSION_DENIED;
    bool meant =
        mapping->overload == PERMISSION_GIVEN || mapping->oversubscribe == PERMISSION_GIVEN;
    int rank = mapping->binding == LEVEL_HOST || (meant && !denied) ? -1 : find_overlap(plan, file);
    if (rank < 0)
        return 0;
    struct error *message = denied ? error : warnings_add(warnings);
    source_error(&file->source, file->lines[rank].slots, message,
                 "rank %d shares CPUs with an earlier rank", rank);
    error_add(message, "--bind-to :overload-allowed allows this without a warning");
    return denied ? -1 : 0;
}

static int review_slots(const struct plan *plan, const struct mapping *mapping,
                        struct warnings *warnings, struct error *error)
{
    const struct cluster *cluster = plan->cluster;
    int *ranks = NEW(int, cluster_compute_count(cluster)), status = 0;
    for (int rank = 0; rank < plan->size; rank++)
        ranks[plan->seats[rank].host]++;
    bool denied = mapping->oversubscribe == PERMISSION_DENIED, warns = !mapping->oversubscribe;
    for (int host = 0; host < cluster_compute_count(cluster) && status == 0; host++) {
        status = cluster_check_limit(cluster, host, ranks[host], 1, !denied, error);
        if (warns && ranks[host] > cluster_rank_limit(cluster, host, 1, false)) {
            error_set(warnings_add(warnings), "%s gets %d ranks, which is more than its slots",
                      cluster_name(cluster, host), ranks[host]);
            warns = false;
        }
    }
    free(ranks);
    return status;
}

int rank_file_map(struct plan *plan, const struct mapping *mapping, struct warnings *warnings,
                  struct error *error)
{
    if (check_options(mapping, warnings, error) < 0 || assign_apps(plan, mapping, error) < 0)
        return -1;
    int status = 0;
    hwloc_cpuset_t cpus = set_new();
    for (int rank = 0; rank < plan->size && status == 0; rank++)
        status = seat_rank(plan, mapping, rank, cpus, error);
    hwloc_bitmap_free(cpus);
    if (status < 0 || review_slots(plan, mapping, warnings, error) < 0)
        return -1;
    return review_overlap(plan, mapping, warnings, error);
}
