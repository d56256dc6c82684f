#include "launcher/rank/seat_map_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/complain.h"
#include "base/sets.h"
#include "launcher/job/programs.h"
#include "launcher/rank/places.h"
#include "shim/seat.h"

/* Where the other hosts' counts of ranks are not known. */
enum { COLORS_A_HOST = 4096 };

struct drawing {
    const struct seat_map_terms *terms;
    struct seat_map_buffer pages;
    int *ranks;                    /* host after host */
    struct seat_map_rank *entries; /* by rank in the plan */
};

static seat_map_ref store_host(struct drawing *drawing, const struct roster *roster)
{
    const struct seat_map_terms *terms = drawing->terms;
    struct seat_map_host host = {
        .name = seat_map_store_text(&drawing->pages, plan_host_name(terms->plan, roster->ranks[0])),
        .first_color = terms->excerpt ? terms->excerpt->host_number * COLORS_A_HOST
                                      : (int)(roster->ranks - drawing->ranks)};
    if (terms->vouches_for_cpus)
        host.online_cpus = seat_map_take_text(
            &drawing->pages, set_list(hwloc_topology_get_topology_cpuset(
                                 plan_node(terms->plan, roster->ranks[0])->machine->topology)));
    struct words edits = {0};
    if (terms->options->manners == MANNERS_SRUN)
        slurm_variables_of_host(roster, &edits);
    host.variables = seat_map_take_list(&drawing->pages, &edits);
    return seat_map_store(&drawing->pages, &host, sizeof host);
}

static void store_hosts(struct drawing *drawing)
{
    const struct seat_map_terms *terms = drawing->terms;
    struct roster roster = {terms->options, terms->plan, drawing->ranks}, previous = roster;
    seat_map_ref *places = NULL;
    for (int host = 0; host < cluster_host_count(plan_cluster(terms->plan)); host++) {
        roster.count = plan_ranks_on(terms->plan, host);
        if (roster.count == 0)
            continue;
        if (!places || !places_alike(&roster, &previous)) {
            free(places);
            places = NEW(seat_map_ref, roster.count);
            places_store(&drawing->pages, &roster, terms->folder, places);
        }
        seat_map_ref entry = store_host(drawing, &roster);
        for (int i = 0; i < roster.count; i++)
            drawing->entries[roster.ranks[i]] = (struct seat_map_rank){entry, places[i]};
        previous = roster;
        roster.ranks += roster.count;
        roster.ordinal++;
    }
    free(places);
}

static seat_map_ref store_job_variables(struct drawing *drawing, int size)
{
    const struct seat_map_terms *terms = drawing->terms;
    const struct job_options *options = terms->options;
    struct words edits = {0};
    if (terms->edits && terms->edits->count > 0)
        words_add_copies(&edits, terms->edits->list);
    edits_number(&edits, "RANKSEAT_SIZE", size);
    edits_number(&edits, SEAT_SHIM_FLAGS,
                 terms->shim_flags |
                     (options->report_table || options->report_path ? SHIM_FULL_REPORT : 0));
    if (options->manners == MANNERS_SRUN)
        slurm_variables_of_job(terms->options, terms->plan, terms->real_slurm_step, &edits);
    return seat_map_take_list(&drawing->pages, &edits);
}

struct seat_map *seat_map_create(const struct seat_map_terms *terms, struct error *error)
{
    int planned = plan_size(terms->plan),
        size = terms->excerpt ? terms->excerpt->job_size : planned;
    struct drawing drawing = {.terms = terms,
                              .ranks = plan_ranks_by_host(terms->plan),
                              .entries = NEW(struct seat_map_rank, planned)};
    seat_map_buffer_open(&drawing.pages, size);
    seat_map_ref variables = store_job_variables(&drawing, size);
    store_hosts(&drawing);

    struct seat_map *seat_map = seat_map_buffer_close(&drawing.pages);
    if (seat_map) {
        seat_map->size = size;
        seat_map->variables = variables;
    } else {
        error_set(error, "the ranks' seats, commands and variables are past the limit of 4 GiB");
    }
    for (int i = 0; seat_map && i < planned; i++) {
        int rank = terms->excerpt ? terms->excerpt->ranks[i] : i;
        if (rank >= 0)
            seat_map->ranks[rank] = drawing.entries[i];
    }
    free(drawing.ranks);
    free(drawing.entries);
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
