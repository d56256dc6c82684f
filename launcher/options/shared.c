/* The options that rankseat adds to every dialect. */
#include <string.h>

#include "launcher/options/seat_rows.h"
#include "placement/cluster/hostlist.h"

static int take_host_name(const struct use *use)
{
    if (*hostlist_item_end(use->value) || strpbrk(use->value, "[]"))
        return error_set(use->error, "expected one host name, not \"%s\"", use->value);
    return take_text(use);
}

static int take_engine(const struct use *use)
{
    static const char *const engines[] = {"auto", "local", "slurm", "prrte", NULL};
    int engine = choose(use, engines);
    use->invocation->engine = engine < 0 ? ENGINE_AUTO : engine;
    return engine < 0 ? -1 : 0;
}

int take_visibility(const struct use *use)
{
    static const char *const choices[] = {"assigned", "reordered", NULL};
    int choice = choose(use, choices);
    use->invocation->request.gpus.reordered = choice == 1;
    return choice < 0 ? -1 : 0;
}

int take_report(const struct use *use)
{
    if (use->value)
        return take_text(use);
    use->invocation->job.report_table = true;
    return 0;
}

/* clang-format off */
const struct option_row launch_options[] = {
    {0, "dry-run", NULL, "print the plan and start nothing", take_flag, FIELD(dry_run)},
    {0, "launch-host", "NAME", "the host that ERF host ID 0 means; by default this machine",
     take_host_name, FIELD(launch_host)},
    {0, "engine", "auto|local|slurm|prrte", "what starts the ranks; auto takes local if it can, and slurm in a Slurm job", take_engine},
    SEAT_OPTIONS,
    {0, "time-limit", "SECONDS", "end the job after this time", take_seconds, FIELD(job.time_limit_ms)},
    {0, "grace", "SECONDS", "the wait between SIGTERM and SIGKILL; 5 by default",
     take_seconds, FIELD(job.grace_ms)},
    {0, "no-tuning", NULL, "tell the MPI library nothing that only spares it work at start-up",
     take_flag, FIELD(job.no_tuning)},
    {0},
};
/* clang-format on */
