#include "launcher/rank/seat_map_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/complain.h"
#include "base/sets.h"
#include "base/text.h"
#include "launcher/rank/framework.h"
#include "launcher/rank/programs.h"
#include "launcher/rank/variables.h"
#include "placement/mappers/slurm/multi_prog.h"
#include "shim/seat.h"

/* Where the other hosts' counts of ranks are not known. */
enum { COLORS_A_HOST = 4096 };

struct writer {
    const struct seat_map_terms *terms;
    struct text text;
    void *known;                   /* a tree of struct stored */
    int *ranks;                    /* host after host */
    struct seat_map_rank *entries; /* by rank in the plan */
};

struct stored {
    seat_map_ref ref;
    size_t size;
    char bytes[];
};

static int compare_stored(const void *a, const void *b)
{
    const struct stored *left = a, *right = b;
    if (left->size != right->size)
        return left->size < right->size ? -1 : 1;
    return memcmp(left->bytes, right->bytes, left->size);
}

static void pad(FILE *out, size_t size)
{
    static const char zeros[4096];
    for (size_t part; size > 0; size -= part)
        fwrite(zeros, 1, part = size < sizeof zeros ? size : sizeof zeros, out);
}

/* What is stored twice takes room once. */
static seat_map_ref store(struct writer *writer, const void *bytes, size_t size)
{
    struct stored *fresh = alloc_zeroed(1, sizeof *fresh + size);
    fresh->size = size;
    memcpy(fresh->bytes, bytes, size);
    struct stored *known =
        *(struct stored **)alloc_checked(tsearch(fresh, &writer->known, compare_stored));
    if (known != fresh) {
        free(fresh);
        return known->ref;
    }
    fresh->ref = ftell(writer->text.out);
    fwrite(bytes, 1, size, writer->text.out);
    pad(writer->text.out, -size % alignof(seat_map_ref));
    return fresh->ref;
}

static seat_map_ref store_text(struct writer *writer, const char *text)
{
    return text ? store(writer, text, strlen(text) + 1) : 0;
}

static seat_map_ref take_text(struct writer *writer, char *text)
{
    seat_map_ref ref = store_text(writer, text);
    free(text);
    return ref;
}

static seat_map_ref take_list(struct writer *writer, struct words *words)
{
    size_t size = sizeof(struct seat_map_list) + words->count * sizeof(seat_map_ref);
    struct seat_map_list *list = alloc_zeroed(1, size);
    list->count = words->count;
    for (int i = 0; i < words->count; i++)
        list->texts[i] = store_text(writer, words->list[i]);
    seat_map_ref ref = store(writer, list, size);
    free(list);
    words_clear(words);
    return ref;
}

/* The index of the package, NUMA node or GPU that a seat belongs to; or -1. */
static int group_of(const struct node *node, const struct binding *binding,
                    enum rankseat_scope scope)
{
    int cpu = hwloc_bitmap_first(binding->cpus);
    for (int i = 0; scope == RANKSEAT_PACKAGE && i < node->package_count; i++)
        if (hwloc_bitmap_isset(node->packages[i].cpus, cpu))
            return i;
    for (int i = 0; scope == RANKSEAT_NUMA && i < node->domain_count; i++)
        if (hwloc_bitmap_isset(node->domains[i].cpus, cpu))
            return i;
    if (scope == RANKSEAT_GPU)
        return binding->gpus ? hwloc_bitmap_first(binding->gpus) : -1;
    return 0;
}

static void count_groups(const struct host_ranks *host, enum rankseat_scope scope,
                         struct seat_map_place *places)
{
    const struct node *node = plan_node(host->plan, host->ranks[0]);
    struct seat_map_share *groups =
        NEW(struct seat_map_share, node->cpu_count + node->machine->gpus.count);
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < host->count; i++) {
            int group = group_of(node, host_seat(host, i)->binding, scope);
            if (group < 0)
                continue;
            struct seat_map_share *own = &places[i].shares[scope];
            if (pass == 0 && (own->index = groups[group].count++) == 0)
                groups[group].leader = i;
            own->leader = groups[group].leader;
            own->count = groups[group].count;
        }
    }
    free(groups);
}

static char *list_bus_ids(const struct node *node, hwloc_const_bitmap_t gpus)
{
    struct text list;
    FILE *out = text_open(&list);
    if (gpus)
        FOR_EACH_ID (gpu, gpus)
            fprintf(out, "%s%s", gpu == hwloc_bitmap_first(gpus) ? "" : ",",
                    node->machine->gpus.list[gpu].bus_id);
    return text_close(&list);
}

static char *start_folder(const char *of_job, const char *of_app)
{
    if (of_job && of_app && *of_app != '/')
        return alloc_printf("%s/%s", of_job, of_app);
    return of_app || of_job ? alloc_string(of_app ? of_app : of_job) : NULL;
}

static void describe(struct writer *writer, const struct host_ranks *host, int local_rank,
                     struct seat_map_place *place)
{
    int rank = host->ranks[local_rank];
    const struct seat *seat = plan_seat(host->plan, rank);
    const struct node *node = plan_node(host->plan, rank);
    place->cpus = take_text(writer, set_list(seat->binding->cpus));
    place->numa_nodes = take_text(writer, plan_numa_nodes(host->plan, rank));
    place->gpus = take_text(writer, set_spell_out(seat->binding->gpus));
    place->gpu_bus_ids = take_text(writer, list_bus_ids(node, seat->binding->gpus));
    if (node->machine->network.sought)
        place->network_device =
            take_text(writer, alloc_string(seat->binding->card ? seat->binding->card->name : ""));
    place->folder = take_text(
        writer, start_folder(host->terms->folder, plan_app_setting(host->plan, seat->app)->folder));

    struct words words = {0};
    variables_of_seat(host, local_rank, &words);
    place->variables = take_list(writer, &words);
    if (plan_request(host->plan)->multi_prog)
        multi_prog_command(plan_request(host->plan), seat->app, rank, &words);
    else if (plan_app(host->plan, seat->app)->count > 0)
        words_add_copies(&words, plan_app(host->plan, seat->app)->list);
    place->command = take_list(writer, &words);
}

/* Fills places, by local rank. */
static void store_places(struct writer *writer, const struct host_ranks *host, seat_map_ref *places)
{
    struct seat_map_place *drafts = NEW(struct seat_map_place, host->count);
    for (int scope = 0; scope < SEAT_MAP_SCOPES; scope++)
        count_groups(host, scope, drafts);
    for (int i = 0; i < host->count; i++) {
        describe(writer, host, i, &drafts[i]);
        places[i] = store(writer, &drafts[i], sizeof drafts[i]);
    }
    free(drafts);
}

static bool hosts_are_alike(const struct host_ranks *one, const struct host_ranks *other)
{
    if (one->count != other->count || plan_request(one->plan)->multi_prog ||
        plan_node(one->plan, one->ranks[0]) != plan_node(one->plan, other->ranks[0]))
        return false;
    int set_offset = host_seat(one, 0)->resource_set - host_seat(other, 0)->resource_set;
    for (int i = 0; i < one->count; i++) {
        const struct seat *mine = host_seat(one, i), *theirs = host_seat(other, i);
        bool set_matters = mine->binding->set_cpus != mine->binding->cpus;
        if (mine->binding != theirs->binding || mine->app != theirs->app ||
            (set_matters && mine->resource_set - theirs->resource_set != set_offset))
            return false;
    }
    return true;
}

static seat_map_ref store_host(struct writer *writer, const struct host_ranks *host)
{
    const struct seat_map_terms *terms = writer->terms;
    struct seat_map_host entry = {
        .name = store_text(writer, plan_host_name(terms->plan, host->ranks[0])),
        .first_color = terms->excerpt ? terms->excerpt->host_number * COLORS_A_HOST
                                      : (int)(host->ranks - writer->ranks)};
    if (terms->checks_cpus)
        entry.online_cpus =
            take_text(writer, set_list(hwloc_topology_get_topology_cpuset(
                                  plan_node(terms->plan, host->ranks[0])->machine->topology)));
    struct words edits = {0};
    if (terms->options->personality->host_variables)
        terms->options->personality->host_variables(host, &edits);
    framework_variables_of_host(host, &edits);
    entry.variables = take_list(writer, &edits);
    return store(writer, &entry, sizeof entry);
}

static void store_hosts(struct writer *writer)
{
    const struct seat_map_terms *terms = writer->terms;
    struct host_ranks host = {terms, terms->plan, writer->ranks}, previous = host;
    seat_map_ref *places = NULL;
    for (int index = 0; index < cluster_host_count(plan_cluster(terms->plan)); index++) {
        host.count = plan_ranks_on(terms->plan, index);
        if (host.count == 0)
            continue;
        if (!places || !hosts_are_alike(&host, &previous)) {
            free(places);
            places = NEW(seat_map_ref, host.count);
            store_places(writer, &host, places);
        }
        seat_map_ref entry = store_host(writer, &host);
        for (int i = 0; i < host.count; i++)
            writer->entries[host.ranks[i]] = (struct seat_map_rank){entry, places[i]};
        previous = host;
        host.ranks += host.count;
        host.ordinal++;
    }
    free(places);
}

static seat_map_ref store_job_variables(struct writer *writer, int size)
{
    const struct seat_map_terms *terms = writer->terms;
    struct words edits = {0};
    if (terms->edits)
        words_add_copies(&edits, terms->edits->list);
    edits_number(&edits, "RANKSEAT_SIZE", size);
    edits_number(&edits, SEAT_SHIM_FLAGS, terms->shim_flags);
    if (terms->options->personality->job_variables)
        terms->options->personality->job_variables(terms, &edits);
    framework_variables_of_job(terms, &edits);
    return take_list(writer, &edits);
}

struct seat_map *seat_map_create(const struct seat_map_terms *terms, struct error *error)
{
    int planned = plan_size(terms->plan),
        size = terms->excerpt ? terms->excerpt->job_size : planned;
    struct writer writer = {.terms = terms,
                            .ranks = plan_ranks_by_host(terms->plan),
                            .entries = NEW(struct seat_map_rank, planned)};
    pad(text_open(&writer.text), sizeof(struct seat_map) + size * sizeof(struct seat_map_rank));
    seat_map_ref variables = store_job_variables(&writer, size);
    store_hosts(&writer);

    tdestroy(writer.known, free);
    struct seat_map *seat_map = (struct seat_map *)text_close(&writer.text);
    *seat_map = (struct seat_map){SEAT_MAP_MAGIC, writer.text.length, size, variables};
    if (seat_map->bytes != writer.text.length) {
        free(seat_map);
        seat_map = NULL;
        error_set(error, "the ranks' seats, commands and variables are past the limit of 4 GiB");
    }
    for (int i = 0; seat_map && i < planned; i++) {
        int rank = terms->excerpt ? terms->excerpt->ranks[i] : i;
        if (rank >= 0)
            seat_map->ranks[rank] = writer.entries[i];
    }
    free(writer.ranks);
    free(writer.entries);
    return seat_map;
}

int seat_map_save(const struct seat_map *seat_map, const char *path, struct error *error)
{
    /* It may hold the user's variables, and a copy keeps its mode. */
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    if (!file)
        return error_set(error, "cannot write %s: %s", path, strerror(errno));
    fwrite(seat_map, 1, seat_map->bytes, file);
    return close_written(file, path, error);
}

char *seat_map_keep_open(const struct seat_map *seat_map, struct error *error)
{
    char *path = alloc_printf("/proc/%d/fd/%d", getpid(),
                              descriptor_keep(memfd_create("rankseat-seat-map", 0)));
    if (seat_map_save(seat_map, path, error) == 0)
        return path;
    free(path);
    return NULL;
}
