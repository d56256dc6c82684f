/* tune: list the layouts, hold their hosts, race them, and show what came of it. */
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "launcher/commands/commands.h"
#include "launcher/commands/show.h"
#include "launcher/tune/results.h"
#include "placement/mappers/mappers.h"
#include "placement/planner.h"

struct holder {
    struct command *command;
    struct reservation *reservation;
};

static int launch_trial(void *context, const struct plan *plan, struct job_options options,
                        struct job_cutoff *cutoff, struct error *error)
{
    const struct holder *holder = context;
    int status = command_launch(holder->command, plan, options, holder->reservation, cutoff);
    if (status < 0)
        *error = holder->command->error;
    return status;
}

/* All of each host that some candidate uses. It borrows the baseline's program. */
static struct request request_hosts_of(const struct candidates *candidates)
{
    const struct plan *baseline = candidates->list[BASELINE]->plan;
    const struct request *asked = plan_request(baseline);
    const struct cluster *cluster = plan_cluster(baseline);
    struct request request = {.mapper = &whole_hosts_mapper,
                              .gpus.standing = asked->gpus.standing,
                              .apps = asked->apps,
                              .app_count = asked->app_count};
    for (int host = 0; host < cluster_host_count(cluster); host++) {
        bool used = false;
        for (int i = 0; i < candidates->count; i++) {
            used |= plan_ranks_on(candidates->list[i]->plan, host) > 0;
            request.gpus.stated |= plan_gpus_on(candidates->list[i]->plan, host) != NULL;
        }
        if (used)
            words_add(&request.hosts.wanted, alloc_string(cluster_name(cluster, host)));
    }
    return request;
}

static int hold_and_search(struct command *command, struct tuning *tuning, struct trials *trials)
{
    const struct invocation *invocation = &command->invocation;
    struct request request = request_hosts_of(&tuning->candidates);
    struct warnings of_hosts = {0};
    struct plan *hosts =
        plan_try(&request, allocation_cluster(command->allocation), &of_hosts, &command->error);
    struct reservation_terms terms = {hosts, &invocation->job, invocation->sharing,
                                      invocation->lsf.queue};
    struct holder holder = {command};
    int status = hosts ? reservation_acquire(&holder.reservation, &terms, &command->warnings,
                                             &command->error)
                       : -1;
    if (status == 0) {
        trials->launch = launch_trial;
        trials->context = &holder;
        status = trials_open(trials, &command->warnings, &command->error);
        command_flush_warnings(command);
        if (status == 0)
            status = tuning_run(tuning, trials);
        trials_close(trials);
        reservation_release(holder.reservation);
    }
    plan_destroy(hosts);
    warnings_clear(&of_hosts);
    words_clear(&request.hosts.wanted);
    return status;
}

static int show(struct command *command, const struct tuning *tuning)
{
    const struct invocation *invocation = &command->invocation;
    const struct candidate *best = tuning_best(tuning);
    if (invocation->format == FORMAT_TABLE)
        results_write_table(tuning, stdout);
    else if (invocation->format == FORMAT_JSON)
        results_write_json(tuning, stdout);
    else if (invocation->format == FORMAT_SVG)
        results_write_svg(tuning, stdout);
    else
        show_plan(invocation, best->plan, &command->faults, stdout, &command->warnings);
    if (invocation->format != FORMAT_TABLE && tuning->runs > 0)
        results_write_answer(tuning, stderr);

    if ((invocation->erf_output || invocation->format == FORMAT_ERF) &&
        best->invocation.job.rank.omp)
        error_set(warnings_add(&command->warnings),
                  "an ERF holds no count of threads; give --omp -x OMP_NUM_THREADS=%d beside it",
                  best->threads);
    return show_save_plan(invocation, best->plan, &command->warnings, &command->error) < 0
               ? -1
               : command_finish_output(command);
}

/* Before the search, whose result would be lost. The file is left as it is. */
static int check_writable(const char *path, struct error *error)
{
    char *copy = alloc_string(path);
    bool writable =
        access(path, W_OK) == 0 || (errno == ENOENT && access(dirname(copy), W_OK) == 0);
    int status = writable ? 0 : error_set(error, "cannot write %s: %s", path, strerror(errno));
    free(copy);
    return status;
}

static int tune(struct command *command, struct tuning *tuning, struct trials *trials)
{
    const struct invocation *invocation = &command->invocation;
    if (command_discover(command, MACHINE_WITH_GPUS) < 0 ||
        candidates_list(&tuning->candidates, invocation, &command->site.lsf,
                        allocation_cluster(command->allocation), &command->error) < 0)
        return -1;
    const struct candidate *baseline = tuning->candidates.list[BASELINE];
    warnings_append(&command->warnings, &baseline->warnings);
    if (invocation->dry_run)
        return show(command, tuning);

    if (invocation->erf_output && check_writable(invocation->erf_output, &command->error) < 0)
        return -1;
    int status = hold_and_search(command, tuning, trials);
    bool nothing_to_show = tuning->runs == 0 || (tuning->failed && tuning->runs == 1);
    return nothing_to_show || show(command, tuning) == 0 ? status : -1;
}

int tune_command(struct command *command, char **argv)
{
    const struct tune_options *options = &command->invocation.tune;
    int status = command_parse(command, &tune_dialect, argv);
    if (status != PARSED)
        return status;
    regex_t figure;
    if (options->figure && figure_compile(&figure, options->figure, &command->error) < 0)
        return -1;

    struct tuning tuning = {options};
    struct trials trials = {options, .figure = options->figure ? &figure : NULL};
    status = tune(command, &tuning, &trials);
    candidates_clear(&tuning.candidates);
    if (options->figure)
        regfree(&figure);
    return status;
}
