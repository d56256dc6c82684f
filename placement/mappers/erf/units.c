#include "placement/mappers/erf/units.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/bounds.h"
#include "placement/mappers/deal.h"
#include "placement/model/hostlist.h"

/* Visits the hosts of each line, until the visitor returns -1. */
struct walk {
    const struct erf *erf;
    const struct cluster *cluster;
    struct error *error;
    int (*visit)(const struct walk *walk, int host);
    void *context;
    int line;
};

static int visit_ids(const struct walk *walk, int first, int last)
{
    int compute_count = cluster_compute_count(walk->cluster);
    if (last > compute_count) {
        error_set(walk->error, "there is no host %d; the job has %d compute host%s, from ID 1",
                  MAX(first, compute_count + 1), compute_count, plural(compute_count));
        return error_add(walk->error, "for a dry run, name more hosts with --hosts");
    }
    for (int id = first; id <= last; id++)
        if (walk->visit(walk, id == 0 ? cluster_launch_host(walk->cluster) : id - 1) < 0)
            return -1;
    return 0;
}

static int visit_name(const char *name, void *context)
{
    const struct walk *walk = context;
    int host = cluster_find(walk->cluster, name);
    if (host >= 0)
        return walk->visit(walk, host);
    return error_set(walk->error,
                     "%s is not among the job's hosts, of which the first is %s; name it in "
                     "--hosts, or use host IDs",
                     name, cluster_name(walk->cluster, 0));
}

static int visit_span(struct walk *walk, const struct erf_span *span)
{
    if (span->kind == SPAN_NAME)
        return hostlist_visit_item(erf_text(walk->erf, span->at), MAX_RANKS, visit_name, walk,
                                   walk->error);
    if (span->kind == SPAN_ALL)
        return visit_ids(walk, 1, cluster_compute_count(walk->cluster));
    return visit_ids(walk, span->first, span->last);
}

static int walk_hosts(struct walk walk)
{
    const struct erf *erf = walk.erf;
    for (; walk.line < erf->line_count; walk.line++)
        FOR_EACH_SPAN (span, erf, erf->lines[walk.line].hosts)
            if (visit_span(&walk, span) < 0)
                return source_locate(&erf->source, erf_text(erf, span->at), walk.error);
    return 0;
}

static int add_unit(const struct walk *walk, int host)
{
    struct units *units = walk->context;
    const struct erf_line *line = &walk->erf->lines[walk->line];
    if (line->ranks.count > 0 && units->count > walk->line)
        return error_set(walk->error,
                         "a \"rank:\" line can name only one host; write a line for each host, or "
                         "give a count of ranks in place of \"rank:\"");
    if (line->rank_count > MAX_RANKS - units->rank_count)
        return error_set(walk->error, "this line goes past the limit of %d ranks", MAX_RANKS);
    APPEND(units->list, units->count, (struct unit){walk->line, host, units->rank_count});
    units->rank_count += line->rank_count;
    return 0;
}

/* Sets place[rank] to one more than the offset at which the file names the rank. */
static int take_named_ranks(struct units *units, const struct erf *erf, int *place,
                            struct error *error)
{
    const struct erf_span *beyond = NULL;
    int slot = 0;
    for (int i = 0; i < erf->line_count; i++) {
        FOR_EACH_SPAN (span, erf, erf->lines[i].ranks) {
            if (span->last >= units->rank_count)
                beyond = beyond ? beyond : span;
            for (int rank = span->first; rank <= span->last && rank < units->rank_count; rank++) {
                if (place[rank])
                    return source_error(
                        &erf->source, erf_text(erf, span->at), error,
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
        &erf->source, erf_text(erf, beyond->at), error,
        "rank %d has no seat, though rank %d has; number the ranks from 0 without gaps", missing,
        beyond->last);
}

int units_find(struct units *units, const struct erf *erf, const struct cluster *cluster,
               int dealt_block, struct error *error)
{
    *units = (struct units){0};
    if (walk_hosts((struct walk){erf, cluster, error, add_unit, units}) < 0)
        return -1;

    int status = 0, *scratch = NEW(int, units->rank_count);
    if (erf->lines[0].ranks.count > 0) {
        units->ranks = NEW(int, units->rank_count);
        status = take_named_ranks(units, erf, scratch, error);
    } else {
        for (int i = 0; i < units->count; i++)
            scratch[i] = erf->lines[units->list[i].line].rank_count;
        units->ranks = deal_ranks(scratch, units->count, dealt_block);
    }
    free(scratch);
    return status;
}

void units_clear(struct units *units)
{
    free(units->list);
    free(units->ranks);
}

struct search {
    int units_seen;
    bool found;
};

/* Also stops where the mapper would refuse the file. */
static int seek_launch_host(const struct walk *walk, int host)
{
    struct search *search = walk->context;
    search->found = host == cluster_launch_host(walk->cluster);
    return search->found || ++search->units_seen > MAX_RANKS ? -1 : 0;
}

bool erf_uses_launch_host(const struct erf *erf, const struct cluster *cluster)
{
    struct search search = {0};
    walk_hosts((struct walk){erf, cluster, &(struct error){0}, seek_launch_host, &search});
    return search.found;
}
