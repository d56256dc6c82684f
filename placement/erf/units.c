#include "placement/erf/units.h"

#include <stdlib.h>

#include "placement/base/bounds.h"
#include "placement/cluster/hostlist.h"
#include "placement/deal.h"

struct finder {
    struct units *units;
    const struct erf *erf;
    const struct cluster *cluster;
    struct error *error;
    int line;
};

/* Its failures, like those of the next two, are located by the caller. */
static int add_unit(const struct finder *finder, int host)
{
    struct units *units = finder->units;
    const struct erf_line *line = &finder->erf->lines[finder->line];
    if (line->ranks.count > 0 && units->count > finder->line)
        return error_set(finder->error,
                         "named ranks sit on one host; write a line for each host, or "
                         "give a count of ranks in place of \"rank:\"");
    if (line->rank_count > MAX_RANKS - units->rank_count)
        return error_set(finder->error, "this line goes past the limit of %d ranks", MAX_RANKS);
    APPEND(units->list, units->count, (struct unit){finder->line, host, units->rank_count});
    units->rank_count += line->rank_count;
    return 0;
}

static int add_ids(const struct finder *finder, int first, int last)
{
    int compute_count = cluster_compute_count(finder->cluster);
    if (last > compute_count) {
        error_set(finder->error, "there is no host %d; the job has %d compute host%s, from ID 1",
                  first > compute_count ? first : compute_count + 1, compute_count,
                  plural(compute_count));
        return error_add(finder->error, "a dry run takes more from --hosts");
    }
    for (int id = first; id <= last; id++)
        if (add_unit(finder, id == 0 ? cluster_launch_host(finder->cluster) : id - 1) < 0)
            return -1;
    return 0;
}

static int add_name(const char *name, void *context)
{
    const struct finder *finder = context;
    int host = cluster_find(finder->cluster, name);
    if (host >= 0)
        return add_unit(finder, host);
    return error_set(finder->error,
                     "%s is not among the job's hosts, of which the first "
                     "is %s; name it in --hosts, or use host IDs",
                     name, cluster_name(finder->cluster, 0));
}

static int add_line(struct finder *finder)
{
    const struct erf *erf = finder->erf;
    FOR_EACH_SPAN (span, erf, erf->lines[finder->line].hosts) {
        int status;
        if (span->kind == SPAN_NAME)
            status = hostlist_visit_item(erf_text(erf, span->at), MAX_HOSTS, add_name, finder,
                                         finder->error);
        else if (span->kind == SPAN_ALL)
            status = add_ids(finder, 1, cluster_compute_count(finder->cluster));
        else
            status = add_ids(finder, span->first, span->last);
        if (status < 0)
            return source_locate(&erf->source, erf_text(erf, span->at), finder->error);
    }
    return 0;
}

/* place[rank] becomes one more than where the rank is written. */
static int take_named_ranks(const struct finder *finder, int *place)
{
    const struct erf *erf = finder->erf;
    struct units *units = finder->units;
    const struct erf_span *beyond = NULL;
    int slot = 0;
    for (int i = 0; i < erf->line_count; i++) {
        FOR_EACH_SPAN (span, erf, erf->lines[i].ranks) {
            if (span->last >= units->rank_count)
                beyond = beyond ? beyond : span;
            for (int rank = span->first; rank <= span->last && rank < units->rank_count; rank++) {
                if (place[rank])
                    return source_error(
                        &erf->source, erf_text(erf, span->at), finder->error,
                        "rank %d already has a seat, on line %d; name each rank once", rank,
                        source_line_number(&erf->source, erf_text(erf, place[rank] - 1)));
                place[rank] = span->at + 1;
                units->ranks[slot++] = rank;
            }
        }
    }
    if (!beyond)
        return 0;
    int missing = 0;
    while (place[missing])
        missing++;
    return source_error(
        &erf->source, erf_text(erf, beyond->at), finder->error,
        "rank %d has no seat, though rank %d has; number the ranks from 0 without gaps", missing,
        beyond->last);
}

static int number_ranks(const struct finder *finder, int dealt_block)
{
    struct units *units = finder->units;
    const struct erf *erf = finder->erf;
    int status = 0, *scratch = NEW(int, units->rank_count);
    if (erf->lines[0].ranks.count > 0) {
        units->ranks = NEW(int, units->rank_count);
        status = take_named_ranks(finder, scratch);
    } else {
        for (int i = 0; i < units->count; i++)
            scratch[i] = erf->lines[units->list[i].line].rank_count;
        units->ranks = deal_ranks(scratch, units->count, dealt_block);
    }
    free(scratch);
    return status;
}

int units_find(struct units *units, const struct erf *erf, const struct cluster *cluster,
               int dealt_block, struct error *error)
{
    struct finder finder = {units, erf, cluster, error};
    *units = (struct units){0};
    for (; finder.line < erf->line_count; finder.line++)
        if (add_line(&finder) < 0)
            return -1;
    return number_ranks(&finder, dealt_block);
}

void units_clear(struct units *units)
{
    free(units->list);
    free(units->ranks);
}

struct search {
    const struct cluster *cluster;
    int names_seen;
    bool found;
};

/* Also stops where the mapper would refuse the file. */
static int seek_launch_host(const char *name, void *context)
{
    struct search *search = context;
    int host = cluster_find(search->cluster, name);
    search->found = host == cluster_launch_host(search->cluster);
    return search->found || host < 0 || ++search->names_seen > MAX_RANKS ? -1 : 0;
}

bool erf_uses_launch_host(const struct erf *erf, const struct cluster *cluster)
{
    struct search search = {cluster};
    struct error unused;
    int id = cluster_launch_host(cluster) + 1;
    bool computes = id <= cluster_compute_count(cluster);
    for (int line = 0; line < erf->line_count; line++) {
        FOR_EACH_SPAN (span, erf, erf->lines[line].hosts) {
            if (span->kind == SPAN_NAME) {
                if (hostlist_visit_item(erf_text(erf, span->at), MAX_HOSTS, seek_launch_host,
                                        &search, &unused) < 0)
                    return search.found;
            } else if (span->kind == SPAN_ALL
                           ? computes
                           : span->first == 0 ||
                                 (computes && span->first <= id && id <= span->last)) {
                return true;
            }
        }
    }
    return false;
}
