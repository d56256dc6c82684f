#include "launcher/report/findings.h"

#include <string.h>

void finding_add(struct finding *finding, struct observation *fresh)
{
    /* The rank's parent reports its start, which the rank's own MPI_Init may overtake. */
    if (fresh->stage == STAGE_JOINING || fresh->stage == STAGE_ABORT ||
        (fresh->stage == STAGE_EXEC && finding->inits > 0))
        return;
    struct observation *known = fresh->stage == STAGE_USAGE          ? &finding->sampled
                                : fresh->stage == STAGE_MPI_FINALIZE ? &finding->end
                                                                     : &finding->start;
    if (known->verdict > fresh->verdict)
        observation_note(fresh, known->verdict, "%s", known->remark ? known->remark : "");
    finding->inits += fresh->stage == STAGE_MPI_INIT;
    observation_clear(known);
    *known = *fresh;
    *fresh = (struct observation){0};
}

void finding_clear(struct finding *finding)
{
    observation_clear(&finding->start);
    observation_clear(&finding->end);
    observation_clear(&finding->sampled);
}

static const struct observation *worst(const struct finding *finding)
{
    const struct observation *later =
        finding->sampled.verdict > finding->end.verdict ? &finding->sampled : &finding->end;
    return later->verdict > finding->start.verdict ? later : &finding->start;
}

const char *finding_verdict(const struct finding *finding)
{
    if (worst(finding)->verdict == VERDICT_DRIFT)
        return "drift";
    if (finding->start.stage != STAGE_MPI_INIT)
        return "unchecked";
    return finding->start.verdict == VERDICT_CORRECTED ? "corrected" : "ok";
}

const char *finding_remark(const struct finding *finding)
{
    if (worst(finding)->remark || finding->start.stage == STAGE_MPI_INIT)
        return worst(finding)->remark;
    return finding->start.stage == STAGE_EXEC ? "read before exec; no MPI_Init was seen"
                                              : "never started";
}

static const char *or_unknown(const char *text)
{
    return text ? text : "?";
}

void finding_add_cells(const struct finding *finding, struct words *cells)
{
    const struct observation *seen = &finding->start;
    bool has_nodes = seen->policy && strcmp(seen->policy, "default") != 0;
    words_add(cells, alloc_string(or_unknown(seen->cpus)));
    words_add(cells, alloc_printf(has_nodes ? "%s:%s" : "%s", or_unknown(seen->policy),
                                  or_unknown(seen->nodes)));
    words_add(cells, alloc_printf("%d", seen->threads));
}

static json_t *describe_end(const struct observation *end)
{
    if (end->stage == STAGE_NONE)
        return NULL;
    return json_pack("{ss? si si so}", "cpus", end->cpus, "threads", end->threads, "stray_threads",
                     end->strays, "near_pages_percent",
                     end->near_share < 0 ? json_null() : json_integer(end->near_share / 10));
}

json_t *finding_json(const struct finding *finding)
{
    static const char *const stages[] = {[STAGE_EXEC] = "exec", [STAGE_MPI_INIT] = "MPI_Init"};
    const struct observation *seen = &finding->start;
    return json_pack("{s{ss? s{ss? ss?} si} ss? si so*}", "actual", "cpus", seen->cpus, "memory",
                     "policy", seen->policy, "nodes", seen->nodes, "threads", seen->threads,
                     "checked_at", stages[seen->stage], "mpi_inits", finding->inits, "at_finalize",
                     describe_end(&finding->end));
}
