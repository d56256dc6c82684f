/* run, plan, srun, jsrun and mpirun: parse, discover, plan, reserve, run and report. */
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "launcher/backends/engine/remote_job.h"
#include "launcher/backends/local/backend.h"
#include "launcher/commands/advice.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/show.h"
#include "launcher/ledger/reservation.h"
#include "placement/planner.h"

static enum machine_detail detail_needed(const struct invocation *invocation)
{
    bool shows_gpus = invocation->format == FORMAT_ERF || invocation->format == FORMAT_SVG ||
                      invocation->erf_output;
    bool shows_cards = invocation->dry_run || invocation->print_plan || invocation->job.report.path;
    enum machine_detail shown = shows_gpus    ? MACHINE_WITH_GPUS
                                : shows_cards ? MACHINE_WITH_NETWORK
                                              : MACHINE_WITHOUT_GPUS;
    return MAX(shown, request_detail(&invocation->request));
}

static bool needs_engine(const struct command *command, const struct plan *plan)
{
    enum engine_choice choice = command->invocation.job.engine;
    if (choice != ENGINE_AUTO)
        return choice != ENGINE_LOCAL;
    if (command->invocation.job.mpi_needs_slurm && hosts_scheduler() == SCHEDULER_SLURM)
        return true;
    return allocation_first_remote_rank(plan) >= 0 ||
           topology_query_answer(&command->topology_query, plan_host_name(plan, 0));
}

static struct launch launch_of(const struct command *command, const struct plan *plan)
{
    return (struct launch){.options = &command->invocation.job,
                           .plan = plan,
                           .faults = &command->faults,
                           .may_use_cgroup = command->site.constrain,
                           .topology_given = command->invocation.hosts.topology != NULL};
}

static int dry_run(struct command *command, const struct plan *plan)
{
    const struct invocation *invocation = &command->invocation;
    if (show_save_plan(invocation, plan, &command->warnings, &command->error) < 0)
        return -1;
    command_flush_warnings(command);
    show_plan(invocation, plan, &command->faults, stdout, &command->warnings);
    if (command_finish_output(command) < 0)
        return -1;
    if (!invocation->job.verbose || !needs_engine(command, plan))
        return 0;
    struct launch launch = launch_of(command, plan);
    const struct engine *engine = command_engine(command);
    return engine ? remote_job_describe(&launch, engine, stderr, &command->error) : -1;
}

static int start_job(struct command *command, struct launch launch)
{
    const struct invocation *invocation = &command->invocation;
    const struct plan *plan = launch.plan;
    if (needs_engine(command, plan)) {
        if (invocation->request.universe)
            return error_set(&command->error,
                             "--universe holds seats only for a job on this machine; under an "
                             "engine, spawning is left to the engine");
        const struct engine *engine = command_engine(command);
        return engine ? remote_job_run(&launch, engine, &command->topology_query) : -1;
    }
    int rank = allocation_first_remote_rank(plan);
    if (rank >= 0) {
        char own_name[HOST_NAME_MAX + 1] = "";
        gethostname(own_name, sizeof own_name - 1);
        return error_set(
            &command->error,
            "rank %d is planned for %s, but --engine local launches on this machine (%s) alone",
            rank, plan_host_name(plan, rank), own_name);
    }
    if (invocation->job.mpi_needs_slurm)
        error_set(
            warnings_add(&command->warnings),
            "--mpi=%s has no effect without Slurm's srun; the ranks are offered PMIx and PMI-1",
            invocation->job.mpi_type);
    command_flush_warnings(command);
    launch.machine = allocation_check_seats(command->allocation, plan, &command->error);
    return launch.machine ? job_run(&launch) : -1;
}

int command_launch(struct command *command, const struct plan *plan, struct job_options options,
                   struct reservation *reservation, struct job_cutoff *cutoff)
{
    struct words variables = {0};
    reservation_add_variables(reservation, &variables);
    words_add_copies(&variables, options.rank.variables.list);
    options.rank.variables = variables;
    struct launch launch = launch_of(command, plan);
    launch.options = &options;
    launch.cutoff = cutoff;
    launch.vacate = reservation_vacate;
    launch.reservation = reservation;
    launch.ledger = reservation_spawn_ledger(reservation);
    int status = start_job(command, launch);
    words_clear(&variables);
    return status;
}

static int run(struct command *command, const struct plan *plan, struct reservation *reservation)
{
    const struct invocation *invocation = &command->invocation;
    if (show_save_plan(invocation, plan, &command->warnings, &command->error) < 0)
        return -1;
    command_flush_warnings(command);
    if (invocation->print_plan)
        show_plan(invocation, plan, &command->faults, stderr, &command->warnings);
    command_flush_warnings(command);
    return command_launch(command, plan, invocation->job, reservation, NULL);
}

/* The ledger may move the plan around other launches. Only the plan that runs has its warnings
 * shown. */
static int reserve_and_run(struct command *command, const struct plan *ideal,
                           struct sharing sharing, struct warnings *of_plan)
{
    const struct invocation *invocation = &command->invocation;
    struct reservation_terms terms = {ideal, &invocation->job, sharing, invocation->lsf.queue,
                                      .for_one_job = true};
    struct reservation *reservation;
    int status = reservation_acquire(&reservation, &terms, &command->warnings, &command->error);
    const struct plan *plan = status == 0 ? reservation_plan(reservation, of_plan) : NULL;
    warnings_append(&command->warnings, of_plan);
    if (plan)
        advice_on_plan(command, &(struct advice_terms){plan, ideal, of_plan->count});
    warnings_clear(of_plan);
    if (!plan)
        return status;

    status = run(command, plan, reservation);
    reservation_release(reservation);
    return status;
}

/* A job that is preempted runs again from its start, if the site says so. */
static int run_until_done(struct command *command, const struct plan *ideal,
                          struct warnings *of_plan)
{
    struct sharing sharing = command->invocation.sharing;
    bool reruns = plan_request(ideal)->gpus.standing.reruns;
    off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    int status;
    while ((status = reserve_and_run(command, ideal, sharing, of_plan)) == STATUS_PREEMPTED) {
        fprintf(stderr, "rankseat: a launch of a higher priority has taken this job's GPUs; %s\n",
                reruns ? "it will run again from its start"
                       : "RERUNNABLE=yes would have run it again");
        if (!reruns)
            return SIGNAL_STATUS + SIGTERM;
        if (input_start >= 0)
            lseek(STDIN_FILENO, input_start, SEEK_SET);
        /* It has to let the other job finish, however long that takes. */
        sharing = (struct sharing){.when_busy = BUSY_WAIT, .time_limit_spares_wait = true};
    }
    return status;
}

/* Inside a Slurm job, the real srun knows the site's plugins. */
static int list_mpi_types(struct command *command)
{
    if (hosts_scheduler() != SCHEDULER_SLURM) {
        puts("MPI plugin types are...\n\tnone\n\tpmix\n\tpmi2");
        return command_finish_output(command);
    }
    command->invocation.job.engine = ENGINE_SLURM;
    const struct engine *engine = command_engine(command);
    if (!engine)
        return -1;
    execv(engine->path, (char *[]){engine->path, "--mpi=list", NULL});
    return error_set(&command->error, "cannot run %s: %s", engine->path, strerror(errno));
}

int run_command(struct command *command, char **argv)
{
    const struct invocation *invocation = &command->invocation;
    int status = command_parse(command, dialect_find(basename(argv[0])), argv);
    if (status != PARSED)
        return status;
    if (invocation->job.mpi_type && strcmp(invocation->job.mpi_type, "list") == 0)
        return list_mpi_types(command);
    if (command_discover(command, detail_needed(invocation)) < 0)
        return -1;

    struct warnings of_plan = {0};
    struct plan *plan = plan_create(&invocation->request, allocation_cluster(command->allocation),
                                    &of_plan, &command->error);
    if (plan && !invocation->dry_run) {
        status = run_until_done(command, plan, &of_plan);
    } else {
        warnings_append(&command->warnings, &of_plan);
        if (plan)
            advice_on_plan(command, &(struct advice_terms){plan, plan, of_plan.count});
        status = plan ? dry_run(command, plan) : -1;
    }
    warnings_clear(&of_plan);
    plan_destroy(plan);
    return status;
}
