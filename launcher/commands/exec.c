/* rankseat exec: seats one rank that another launcher has started, and becomes it. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/complain.h"
#include "launcher/backends/external/host_report.h"
#include "launcher/commands/advice.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/show.h"
#include "launcher/rank/command.h"
#include "launcher/rank/programs.h"
#include "shim/gpu_visibility.h"
#include "shim/seat.h"

struct task {
    struct command *command;
    struct invocation *invocation;
    struct external_job job;
    char *program, *shim; /* the second may be NULL */
};

/* The words of RANKSEAT_OPTIONS between argv[0] and the rest. They last as long as the process. */
static char **add_options(char **argv, struct error *error)
{
    const char *options = getenv(OPTIONS_VARIABLE);
    if (!options || !options[strspn(options, " \t\r\n")])
        return argv;
    struct words words = {0};
    words_add(&words, argv[0]);
    struct source source;
    if (source_from_text(&source, OPTIONS_VARIABLE, options, error) < 0)
        return NULL;
    FOR_EACH_LINE (line, &source)
        if (words_parse(&words, &source, line, error) < 0)
            return NULL;
    source_clear(&source);
    words_add_copies(&words, argv + 1);
    return words.list;
}

static bool only_audits(const struct invocation *invocation)
{
    return report_is_wanted(&invocation->job.report) && !invocation->states_layout &&
           !invocation->print_plan && !invocation->erf_input && !invocation->job.rank.omp &&
           !invocation->hosts.spec_unit && invocation->request.memory.target == TARGET_NONE;
}

/* Without a seat map, the rank stays where it is. */
static int become_rank(const struct task *task, const struct seat_map *seat_map)
{
    struct rank_terms terms = {seat_map,
                               &task->job.environment,
                               .shim = task->shim,
                               .program = task->program,
                               .argv = task->invocation->request.apps[0].list,
                               .strict = task->job.options->strict};
    struct rank_command command = rank_command_create(&terms, task->job.world.rank);
    return rank_command_start(&command, NULL);
}

static void advise(const void *context, const struct cluster *cluster,
                   const struct host_layout *layout, struct faults *faults)
{
    const struct task *task = context;
    advice_on_launcher(task->command, &task->job.world, cluster, layout, faults);
}

static int audit_and_run(struct task *task, struct error *error)
{
    const struct world *world = &task->job.world;
    if (host_audit_arrange(&task->job, advise, task, error) < 0)
        return -1;
    environment_set_number(&task->job.environment, SEAT_SHIM_FLAGS,
                           SHIM_AUDIT | SHIM_REPORT_STAGES);
    struct observation seen = {world->rank, world->local_rank, STAGE_EXEC};
    own_seat_inspect(NULL, &seen);
    observation_send(&seen, environment_get(&task->job.environment, OBSERVATION_SOCKET));
    return become_rank(task, NULL);
}

static void warn_of_what_is_not_ours(const struct task *task, const struct plan *plan,
                                     struct warnings *warnings)
{
    const struct gpu_request *gpus = &plan_request(plan)->gpus;
    if (gpus->mps || gpus->exclusive_process)
        error_set(warnings_add(warnings),
                  "mps and mode=exclusive_process have no effect under another launcher");
    if (!task->invocation->erf_input && plan_request(plan)->step.mib_per_host)
        error_set(warnings_add(warnings),
                  "--mem is checked, but not enforced under another launcher");
    if (plan_app_count(plan) > 1 || !words_equal(plan_app(plan, 0), &plan_request(plan)->apps[0]))
        error_set(warnings_add(warnings), "the ERF's \"app\" lines have no effect, since the other "
                                          "launcher chooses the programs");
}

/* Each rank would plan for another machine. */
static int check_gpus_are_the_jobs(const struct task *task, struct error *error)
{
    const char *on_node = getenv("SLURM_GPUS_ON_NODE");
    char *visible = gpu_visibility_in_force();
    struct words own = {0};
    words_split(&own, visible ? visible : "", ',');
    bool dealt = task->job.world.launcher->kind == LAUNCHER_SLURM && on_node && visible &&
                 own.count < strtol(on_node, NULL, 10);
    words_clear(&own);
    free(visible);
    if (dealt && request_concerns_gpus(&task->invocation->request))
        return error_set(error, "srun has already given each rank its GPUs; give it "
                                "--gpu-bind=none, or leave the GPUs to it");
    return 0;
}

static int seat_and_run(struct task *task, struct warnings *warnings, struct error *error)
{
    const struct world *world = &task->job.world;
    struct external_layout layout = {0};
    world_take_allowed_cpus(world);
    if (check_gpus_are_the_jobs(task, error) < 0 ||
        external_layout_plan(&layout, &task->job, warnings, error) < 0 ||
        !allocation_check_seats(layout.allocation, layout.here, error))
        return -1;
    warn_of_what_is_not_ours(task, layout.plan, warnings);
    /* The first rank of a host tells of it. */
    const struct faults *faults = &task->command->faults;
    if (world->rank == 0 || external_layout_local_rank(&layout, world) == 0)
        advice_on_plan(task->command,
                       &(struct advice_terms){layout.here, layout.here, warnings->count,
                                              world->local_size, layout.rank_numbers});
    if (task->invocation->print_plan && (layout.whole ? world->rank : world->local_rank) == 0)
        show_plan(task->invocation, layout.plan, faults, stderr, warnings);
    if (world->rank > 0)
        warnings_clear(warnings);
    command_flush_warnings(task->command);
    if (report_is_wanted(&task->job.options->report) &&
        host_report_arrange(&task->job, &layout, faults, error) < 0)
        return -1;

    struct seat_map_terms terms = {
        &task->job.options->rank, layout.plan, layout.whole ? NULL : &layout.excerpt,
        .shim_flags =
            (task->job.options->strict ? SHIM_EXIT_ON_DRIFT : 0) |
            (report_is_wanted(&task->job.options->report) ? SHIM_FULL_REPORT | SHIM_REPORT_STAGES
                                                          : 0),
        .external = true};
    struct seat_map *seat_map = seat_map_create(&terms, error);
    char *path = seat_map ? seat_map_keep_open(seat_map, error) : NULL;
    if (!path)
        return -1;
    environment_set(&task->job.environment, SEAT_MAP_VARIABLE, path);
    free(path);
    return become_rank(task, seat_map);
}

static int find_files(struct task *task, struct error *error)
{
    const struct request *request = &task->invocation->request;
    if (request->app_count == 0)
        return error_set(error, "no program to run; name one after the options");
    if (!task->job.options->rank.no_shim && !(task->shim = programs_find_shim(error)))
        return -1;
    const char *given = getenv(PROGRAM_VARIABLE);
    task->program = given ? alloc_string(given) : NULL;
    unsetenv(PROGRAM_VARIABLE);
    int status =
        given ? 0
              : programs_find_one(request->apps[0].list[0], getenv("PATH"), &task->program, error);
    if (status > 0) {
        complain(stderr, error);
        _exit(status);
    }
    return 0;
}

/* They describe the seat of a launch around the other launcher. */
static void forget_outer_launch(void)
{
    static const char *const names[] = {SEAT_RANK, SEAT_CPUS, SEAT_MAP_VARIABLE,
                                        OBSERVATION_SOCKET};
    for (int i = 0; i < LENGTH(names); i++)
        unsetenv(names[i]);
}

int exec_command(struct command *command, char **argv)
{
    struct invocation *invocation = &command->invocation;
    struct warnings *warnings = &command->warnings;
    struct error *error = &command->error;
    char **words = add_options(argv, error);
    int status = words ? command_parse(command, &exec_dialect, words) : -1;
    if (status != PARSED)
        return status;

    struct task task = {command,
                        invocation,
                        {.request = &invocation->request,
                         .hosts = &invocation->hosts,
                         .options = &invocation->job,
                         .site = &command->site,
                         .erf_name = invocation->erf_input}};
    const struct world *world = &task.job.world;
    forget_outer_launch();
    if (world_read(&task.job.world, error) == 0 && find_files(&task, error) == 0) {
        if (launchers_remember(world->launcher, world->rank, world->local_rank) < 0)
            alloc_checked(NULL);
        task.job.environment = environment_copy(environ);
        if (only_audits(invocation))
            audit_and_run(&task, error);
        else
            seat_and_run(&task, warnings, error);
    }
    /* As a rule all ranks fail alike, and the launcher ends them once the first has said why. */
    if (world->local_rank > 0)
        sleep(1);
    world_clear(&task.job.world);
    environment_clear(&task.job.environment);
    free(task.program);
    free(task.shim);
    return -1;
}
