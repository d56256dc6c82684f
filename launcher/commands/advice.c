#include "launcher/commands/advice.h"

#include <stdlib.h>

#include "launcher/backends/external/world.h"
#include "launcher/options/fixes.h"
#include "placement/mappers/mappers.h"
#include "placement/planner.h"

/* A command line, and all that planning it takes. */
struct search {
    const struct dialect *dialect;
    char **argv;
    const struct site *site;
    const struct cluster *cluster;
    struct fix_terms terms;
    int threads, fixed_ranks, warning_count;
    const struct host_layout *observed; /* what runs while the line states no layout; or NULL */
    const struct faults *faults;
};

static bool audit_with_threads(const struct host_layout *observed, int threads,
                               struct faults *faults)
{
    struct host_layout changed = {observed->node, observed->allotment, observed->job_gpus,
                                  observed->gpus_asked_for, .incomplete = observed->incomplete};
    for (int i = 0; i < observed->rank_count; i++) {
        const struct rank_group *group = observed->ranks[i].group;
        layout_add_rank(&changed, i, (struct rank_group){group->cpus, group->gpus, threads});
    }
    *faults = audit_host(&changed);
    layout_clear(&changed);
    return true;
}

/* What discovery and another launcher have added to the request. */
static void complete_request(const struct search *search, struct request *request, int threads)
{
    request->threads = threads ? threads : search->threads;
    if (request->mapper != &step_mapper)
        return;
    request->step.job_threads_per_core =
        search->terms.invocation->request.step.job_threads_per_core;
    if (search->fixed_ranks) {
        request->step.ranks = search->fixed_ranks;
        request->step.ranks_per_host = request->hosts.min = request->hosts.max = 0;
    }
}

/* False when the changed line is refused, is no change, or brings a warning of the planner's. */
static bool audit_changed_line(const struct search *search, struct amendment *amendment,
                               int threads, struct faults *faults, int *ranks)
{
    if (search->observed && !amendment->added)
        return audit_with_threads(search->observed, threads, faults);

    struct invocation invocation;
    struct warnings of_line = {0}, of_plan = {0};
    struct error error;
    struct plan *plan = NULL;
    if (dialect_parse_amended(search->dialect, search->argv, amendment, &invocation, &of_line,
                              &error) == 0 &&
        (amendment->left_out.count > 0 || (!amendment->rivals && (amendment->added || threads))) &&
        lsf_resolve(&search->site->lsf, &invocation.lsf, &invocation.request.gpus, &of_line,
                    &error) == 0) {
        complete_request(search, &invocation.request, threads);
        plan = plan_try(&invocation.request, search->cluster, &of_plan, &error);
    }
    bool planned = plan && of_plan.count <= search->warning_count;
    if (planned) {
        *faults = audit_plan(plan, NULL);
        *ranks = plan_size(plan);
    }
    plan_destroy(plan);
    invocation_clear(&invocation);
    warnings_clear(&of_line);
    warnings_clear(&of_plan);
    return planned;
}

enum cure { NO_CURE, CURES_IT, CURES_ALL };

/* A cure brings no serious fault. That of a lesser fault brings none at all, except that idle cores
 * may be the price of a narrower seat. */
static enum cure judge(const struct search *search, enum fault_kind kind,
                       const struct faults *after)
{
    unsigned present = faults_kinds(after, false), serious = faults_kinds(after, true);
    unsigned fresh = present & ~faults_kinds(search->faults, false);
    const struct fault *before = &search->faults->of_kind[kind];
    if (present & 1U << kind || serious & ~faults_kinds(search->faults, true))
        return NO_CURE;
    /* The fault also goes when no rank can be near any more. */
    if (kind == FAULT_FAR_GPU &&
        after->of_kind[kind].figures.far_ranks >= before->figures.far_ranks)
        return NO_CURE;
    if (before->serious)
        return serious || fresh & 1U << FAULT_SHARED_CORE ? CURES_IT : CURES_ALL;
    return fresh & ~(1U << FAULT_IDLE_CORES) ? NO_CURE : fresh ? CURES_IT : CURES_ALL;
}

/* The first change that cures all, or else the first that cures this fault. Each is tried beside
 * the user's options before it is tried in place of some. NULL for none. *ranks gets the size of
 * its plan, if it has one. */
static char *find_fix(const struct search *search, enum fault_kind kind, int *ranks)
{
    int count;
    struct fix *fixes = fixes_propose(&search->terms, kind, &search->faults->of_kind[kind], &count);
    char *spelling = NULL;
    enum cure best = NO_CURE;
    for (int i = 0; i < 2 * count && best != CURES_ALL; i++) {
        const struct fix *fix = &fixes[i / 2];
        if ((i % 2 && !fix->rivals) || (fix->changes_counts && (search->fixed_ranks || best)))
            continue;
        struct amendment amendment = {fix->added.list, i % 2 ? fix->rivals : NULL};
        struct faults after = {0};
        int size = 0;
        enum cure cure = audit_changed_line(search, &amendment, fix->threads, &after, &size)
                             ? judge(search, kind, &after)
                             : NO_CURE;
        if (cure > best) {
            best = cure;
            *ranks = size;
            free(spelling);
            int typed = threads_set_by(&search->terms.invocation->job.rank.variables, 0);
            if (fix->threads && typed)
                words_add(&amendment.left_out, alloc_printf(THREADS_VARIABLE "=%d", typed));
            spelling = fix_spelling(fix, &amendment.left_out);
        }
        faults_clear(&after);
        words_clear(&amendment.left_out);
    }
    fixes_free(fixes, count);
    return spelling;
}

static void replace_fix(struct fault *fault, char *fix)
{
    free(fault->fix);
    fault->fix = fix;
}

static struct search search_of(const struct command *command, const struct cluster *cluster,
                               const struct faults *faults)
{
    return (struct search){command->dialect,       command->argv,
                           &command->site,         cluster,
                           {&command->invocation}, command->invocation.request.threads,
                           .faults = faults};
}

static struct faults find_faults(const struct command *command, const struct advice_terms *terms,
                                 bool all)
{
    const struct plan *ideal = terms->ideal;
    struct faults faults = audit_plan(terms->plan, terms->rank_numbers), of_ideal = {0};
    if (terms->plan != ideal && faults_kinds(&faults, !all))
        of_ideal = audit_plan(ideal, NULL);
    struct search search =
        search_of(command, plan_cluster(ideal), terms->plan == ideal ? &faults : &of_ideal);
    search.fixed_ranks = terms->fixed_ranks;
    search.warning_count = terms->warning_count;
    search.terms.several_hosts = plan_ranks_on(ideal, plan_seat(ideal, 0)->host) < plan_size(ideal);

    unsigned incurable = 0;
    for (int kind = 0; kind < FAULT_KINDS; kind++) {
        struct fault *fault = &faults.of_kind[kind];
        if (!fault->fact || (!all && !fault_warns(fault)))
            continue;
        int ranks = 0;
        char *fix = search.faults->of_kind[kind].fact ? find_fix(&search, kind, &ranks) : NULL;
        if (fix && ranks != plan_size(ideal))
            replace_fix(fault, alloc_printf("%s %s, and makes it %d rank%s", fix, fix_effect(kind),
                                            ranks, plural(ranks)));
        else if (fix)
            replace_fix(fault, alloc_printf("%s %s", fix, fix_effect(kind)));
        else if (!search.faults->of_kind[kind].fact)
            replace_fix(fault, alloc_string("other launches hold the seats that would avoid this; "
                                            "start the job after them"));
        else if (!fault->serious && !plan_request(ideal)->mapper->names_gpus)
            incurable |= 1U << kind;
        free(fix);
    }
    for (int kind = 0; kind < FAULT_KINDS; kind++)
        if (incurable & 1U << kind)
            fault_clear(&faults.of_kind[kind]);
    faults_clear(&of_ideal);
    return faults;
}

void advice_on_plan(struct command *command, const struct advice_terms *terms)
{
    const struct invocation *invocation = &command->invocation;
    bool lists_faults = invocation->format == FORMAT_JSON ||
                        (invocation->format == FORMAT_TABLE && !invocation->job.quiet);
    bool shown = report_is_wanted(&invocation->job.report) ||
                 (lists_faults && (invocation->dry_run || invocation->print_plan));
    faults_clear(&command->faults);
    if (shown || !invocation->job.quiet)
        command->faults = find_faults(command, terms, shown);
    faults_warn(&command->faults, &command->warnings);
}

static bool concerns_gpus(enum fault_kind kind)
{
    return kind == FAULT_FAR_GPU || kind == FAULT_IDLE_GPUS || kind == FAULT_UNEVEN_GPUS;
}

/* By planning the launcher's own options as "rankseat mpirun" would. NULL for none. */
static char *find_launchers_fix(struct search search, const struct world *world,
                                enum fault_kind kind)
{
    bool hydra = world->launcher->kind == LAUNCHER_HYDRA;
    if (concerns_gpus(kind) || (!hydra && world->launcher->kind != LAUNCHER_OPEN_MPI))
        return NULL;
    setenv(MPIRUN_PERSONALITY_VARIABLE,
           !hydra                 ? "openmpi"
           : getenv("I_MPI_ROOT") ? "intel"
                                  : "hydra",
           1);
    char *ranks = alloc_printf("%d", world->local_size), *fix = NULL;
    search.dialect = &mpirun_dialect;
    search.argv = (char *[]){"mpirun", "-n", ranks, NULL};
    struct invocation invocation;
    struct warnings warnings = {0};
    struct error error;
    if (dialect_parse(search.dialect, search.argv, &invocation, &warnings, &error) == 0) {
        search.terms = (struct fix_terms){&invocation, false, search.terms.several_hosts};
        search.fixed_ranks = 0;
        fix = find_fix(&search, kind, &(int){0});
    }
    invocation_clear(&invocation);
    warnings_clear(&warnings);
    free(ranks);
    return fix;
}

static char *word_launchers_fix(const struct world *world, enum fault_kind kind, const char *ours,
                                const char *theirs)
{
    const char *effect = fix_effect(kind);
    if (!ours)
        return alloc_printf("mpirun's own %s %s", theirs, effect);
    if (*ours != '-')
        return alloc_printf("%s %s", ours, effect);
    bool by_srun = concerns_gpus(kind) && world->launcher->kind == LAUNCHER_SLURM;
    bool both = theirs && *theirs == '-';
    return alloc_printf("%s in " OPTIONS_VARIABLE "%s %s%s%s", ours,
                        by_srun ? ", with srun's own --gpu-bind=none," : "", effect,
                        both ? "; so does mpirun's own " : "", both ? theirs : "");
}

void advice_on_launcher(const struct command *command, const struct world *world,
                        const struct cluster *cluster, const struct host_layout *layout,
                        struct faults *faults)
{
    struct search search = search_of(command, cluster, faults);
    search.terms.observed = true;
    search.terms.several_hosts = world->local_size < world->size;
    search.observed = layout;
    search.fixed_ranks = world->local_size;
    for (int kind = 0; kind < FAULT_KINDS; kind++) {
        struct fault *fault = &faults->of_kind[kind];
        if (!fault->fact)
            continue;
        search.threads = fault->figures.threads;
        char *ours = find_fix(&search, kind, &(int){0}),
             *theirs = find_launchers_fix(search, world, kind);
        if (ours || theirs)
            replace_fix(fault, word_launchers_fix(world, kind, ours, theirs));
        free(ours);
        free(theirs);
    }
}
