#include "launcher/rank/charting.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "launcher/complain.h"
#include "launcher/job/programs.h"
#include "launcher/rank/places.h"
#include "placement/base/sets.h"
#include "shim/seat.h"

/* Where the other hosts' counts of ranks are not known. */
enum { COLORS_A_HOST = 4096 };

struct drawing {
    const struct chart_terms *terms;
    struct chart_pages pages;
    int *ranks;                 /* host after host */
    struct chart_rank *entries; /* by rank in the plan */
};

static chart_ref store_host(struct drawing *drawing, const struct roster *roster)
{
    const struct chart_terms *terms = drawing->terms;
    struct chart_host host = {
        .name = chart_store_text(&drawing->pages, plan_host_name(terms->plan, roster->ranks[0])),
        .first_color = terms->excerpt ? terms->excerpt->host_number * COLORS_A_HOST
                                      : (int)(roster->ranks - drawing->ranks)};
    if (terms->vouches_for_cpus)
        host.online_cpus = chart_take_text(
            &drawing->pages, set_list(hwloc_topology_get_topology_cpuset(
                                 plan_node(terms->plan, roster->ranks[0])->machine->topology)));
    struct words edits = {0};
    if (terms->invocation->job.manners == MANNERS_SRUN)
        slurm_variables_of_host(roster, &edits);
    host.variables = chart_take_list(&drawing->pages, &edits);
    return chart_store(&drawing->pages, &host, sizeof host);
}

static void store_hosts(struct drawing *drawing)
{
    const struct chart_terms *terms = drawing->terms;
    struct roster roster = {terms->invocation, terms->plan, drawing->ranks}, previous = roster;
    chart_ref *places = NULL;
    for (int host = 0; host < cluster_host_count(plan_cluster(terms->plan)); host++) {
        roster.count = plan_ranks_on(terms->plan, host);
        if (roster.count == 0)
            continue;
        if (!places || !places_alike(&roster, &previous)) {
            free(places);
            places = NEW(chart_ref, roster.count);
            places_store(&drawing->pages, &roster, terms->folder, places);
        }
        chart_ref entry = store_host(drawing, &roster);
        for (int i = 0; i < roster.count; i++)
            drawing->entries[roster.ranks[i]] = (struct chart_rank){entry, places[i]};
        previous = roster;
        roster.ranks += roster.count;
        roster.ordinal++;
    }
    free(places);
}

static chart_ref store_job_variables(struct drawing *drawing, int size)
{
    const struct chart_terms *terms = drawing->terms;
    const struct job_options *options = &terms->invocation->job;
    struct words edits = {0};
    if (terms->edits && terms->edits->count > 0)
        words_add_copies(&edits, terms->edits->list);
    edits_number(&edits, "RANKSEAT_SIZE", size);
    edits_number(&edits, SEAT_DUTIES,
                 terms->duties | (options->report_table || options->report_path ? DUTY_REPORT : 0));
    if (options->manners == MANNERS_SRUN)
        slurm_variables_of_job(terms->invocation, terms->plan, terms->real_slurm_step, &edits);
    return chart_take_list(&drawing->pages, &edits);
}

struct chart *chart_draw(const struct chart_terms *terms, struct error *error)
{
    int planned = plan_size(terms->plan),
        size = terms->excerpt ? terms->excerpt->job_size : planned;
    struct drawing drawing = {.terms = terms,
                              .ranks = plan_ranks_by_host(terms->plan),
                              .entries = NEW(struct chart_rank, planned)};
    chart_pages_open(&drawing.pages, size);
    chart_ref variables = store_job_variables(&drawing, size);
    store_hosts(&drawing);

    struct chart *chart = chart_pages_close(&drawing.pages);
    if (chart) {
        chart->size = size;
        chart->variables = variables;
    } else {
        error_set(error, "the ranks' seats, commands and variables are past the limit of 4 GiB");
    }
    for (int i = 0; chart && i < planned; i++) {
        int rank = terms->excerpt ? terms->excerpt->ranks[i] : i;
        if (rank >= 0)
            chart->ranks[rank] = drawing.entries[i];
    }
    free(drawing.ranks);
    free(drawing.entries);
    return chart;
}

int chart_save(const struct chart *chart, const char *path, struct error *error)
{
    /* It may hold the user's variables, and a copy keeps its mode. */
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    if (!file)
        return error_set(error, "cannot write %s: %s", path, strerror(errno));
    fwrite(chart, 1, chart->bytes, file);
    return close_written(file, path, error);
}

char *chart_keep_open(const struct chart *chart, struct error *error)
{
    char *path = alloc_printf("/proc/%d/fd/%d", getpid(),
                              descriptor_keep(memfd_create("rankseat-chart", 0)));
    if (chart_save(chart, path, error) == 0)
        return path;
    free(path);
    return NULL;
}
