#include "launcher/job/launch.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>

#include "base/bounds.h"
#include "base/complain.h"
#include "launcher/rank/edits.h"
#include "pmix-server/server.h"
#include "shim/seat.h"

int launch_shim_flags(const struct launch *launch)
{
    const struct job_options *options = launch->options;
    /* Apps that were tuned differently might no longer agree on a transport. */
    bool tune = !options->no_tuning &&
                !(plan_app_count(launch->plan) > 1 && server_app_has_own_settings(launch->plan));
    return (report_is_wanted(&options->report) ? SHIM_FULL_REPORT : 0) | (tune ? SHIM_TUNE : 0) |
           (options->verbose ? SHIM_VERBOSE : 0) | (options->report.usage ? SHIM_SAMPLED : 0);
}

void process_settings_restore(const struct process_settings *settings)
{
    setrlimit(RLIMIT_NOFILE, &settings->open_files);
    sigaction(SIGPIPE, &settings->broken_pipe, NULL);
    sigaction(SIGCHLD, &settings->child_ended, NULL);
}

int job_begin(struct job_parts *parts, struct error *error)
{
    struct process_settings *before = &parts->before;
    getrlimit(RLIMIT_NOFILE, &before->open_files);
    setrlimit(RLIMIT_NOFILE,
              &(struct rlimit){before->open_files.rlim_max, before->open_files.rlim_max});
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, &before->broken_pipe);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &before->child_ended);

    const struct launch *launch = parts->launch;
    struct report_terms terms = {launch->plan, launch->options->report,
                                 plan_memory_limit(launch->plan) > 0, .faults = launch->faults};
    parts->base = alloc_checked(event_base_new());
    return (parts->report = report_create(&terms, error)) && (parts->relay = relay_create(error))
               ? 0
               : -1;
}

int job_open_streams(struct job_parts *parts, const struct seat_map *seat_map,
                     char *const *environment, struct error *error)
{
    const struct job_options *options = parts->launch->options;
    struct stream_terms terms = {parts->launch->plan, &options->streams, &options->rank,
                                 environment_copy(environment)};
    edits_apply(&terms.environment, seat_map, seat_map->variables, 0);
    parts->streams = streams_create(terms, parts->relay, error);
    return parts->streams ? 0 : -1;
}

int status_after_signal(int signal)
{
    return signal == SIGINT ? STATUS_INTERRUPTED : SIGNAL_STATUS + signal;
}

static int finish_output(struct job_parts *parts, struct outcome outcome)
{
    struct error error;
    bool written = drain_wait(&parts->drain, parts->base, parts->relay);
    if (parts->drain.signal && (outcome.status == 0 || outcome.status == STATUS_PREEMPTED))
        outcome.status = status_after_signal(parts->drain.signal);
    if (parts->drain.signal && parts->launch->cutoff)
        parts->launch->cutoff->signal = parts->drain.signal;
    if (!written)
        return outcome.status ? outcome.status : EXIT_REFUSED;
    int failure = relay_destroy(parts->relay, &error);
    parts->relay = NULL;
    streams_destroy(parts->streams);
    if (!failure && outcome.ran && report_finish(parts->report, &error) < 0)
        failure = EIO;
    if (failure && failure != EPIPE)
        complain(stderr, &error);
    if (failure && (outcome.output_failed || outcome.status == 0))
        return failure == EPIPE ? SIGNAL_STATUS + SIGPIPE : EXIT_REFUSED;
    return outcome.status;
}

int job_end(struct job_parts *parts, struct outcome outcome)
{
    if (parts->streams)
        console_take_back(streams_console(parts->streams));
    if (parts->launch->vacate)
        parts->launch->vacate(parts->launch->reservation);
    if (!parts->base)
        return outcome.status;
    int status = parts->relay ? finish_output(parts, outcome) : outcome.status;
    report_destroy(parts->report);
    event_base_free(parts->base);
    process_settings_restore(&parts->before);
    return status;
}

int launch_unique_name(char name[UNIQUE_NAME_SIZE], struct error *error)
{
    unsigned long long nonce[2] = {0};
    if (getrandom(nonce, sizeof nonce, 0) < 0)
        return error_set(error, "cannot name the job: %s", strerror(errno));
    snprintf(name, UNIQUE_NAME_SIZE, "rankseat-%016llx%016llx", nonce[0], nonce[1]);
    return 0;
}
