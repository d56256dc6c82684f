/* The rankseat command: reads a command line, plans, and shows or launches the plan. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/complain.h"
#include "launcher/backends/engine/on_node.h"
#include "launcher/backends/engine/remote_job.h"
#include "launcher/backends/external/exec.h"
#include "launcher/backends/local/job.h"
#include "launcher/commands/ps.h"
#include "launcher/commands/show.h"
#include "launcher/hosts/allocation.h"
#include "launcher/job/programs.h"
#include "launcher/ledger/booking.h"
#include "launcher/options/dialect.h"
#include "launcher/options/spelling.h"
#include "pmix-server/export.h"

static const char USAGE[] =
    "Usage: rankseat COMMAND [OPTIONS]\n"
    "\n"
    "  run     put each rank of a program on its cores, GPUs and memory, and start it\n"
    "  plan    print where the ranks would sit\n"
    "  srun    the same launch, with srun's options and defaults\n"
    "  jsrun   the same launch, with jsrun's options and defaults\n"
    "  mpirun  the same launch, with the options of mpirun and mpiexec\n"
    "  exec    seat one rank that another launcher has started\n"
    "  ps      print which launches hold which seats\n"
    "  moab    answer the calls of Moab's native resource manager interface\n"
    "  topo    print this machine as the planner sees it\n"
    "\n"
    "\"rankseat COMMAND --help\" lists a command's options.\n";

struct command {
    char **argv;
    struct invocation invocation;
    struct site site;
    struct allocation *allocation;
    struct warnings warnings;
    struct error error;
};

static void flush_warnings(struct command *command)
{
    if (command->invocation.quiet)
        warnings_clear(&command->warnings);
    complain_of_warnings(&command->warnings);
}

static int finish_output(struct command *command)
{
    flush_warnings(command);
    return close_written(stdout, "the output", &command->error);
}

/* Returns the exit status, or -1. */
static int use_engine(struct command *command, const struct launch *launch)
{
    const struct engine *engine = allocation_engine(command->allocation, &command->error);
    if (!engine)
        return -1;
    return command->invocation.dry_run
               ? remote_job_rehearse(launch, engine, stderr, &command->error)
               : remote_job_run(launch, engine, allocation_topology_query(command->allocation));
}

/* Returns the exit status, or -1. */
static int carry_out(struct command *command, const struct plan *plan)
{
    const struct invocation *invocation = &command->invocation;
    if (show_save_plan(invocation, plan, &command->warnings, &command->error) < 0)
        return -1;
    flush_warnings(command);
    struct launch launch = {
        .invocation = invocation, .plan = plan, .may_use_cgroup = command->site.constrain};
    if (invocation->dry_run) {
        show_plan(invocation, plan, stdout, &command->warnings);
        bool rehearses =
            invocation->job.verbose && allocation_needs_engine(command->allocation, plan);
        return finish_output(command) < 0 ? -1 : rehearses ? use_engine(command, &launch) : 0;
    }
    if (invocation->print_plan)
        show_plan(invocation, plan, stderr, &command->warnings);
    flush_warnings(command);

    if (allocation_needs_engine(command->allocation, plan))
        return use_engine(command, &launch);
    launch.machine = allocation_carrier(command->allocation, plan, &command->error);
    return launch.machine ? job_run(&launch) : -1;
}

/* Returns the exit status, or -1. */
static int book_and_carry_out(struct command *command)
{
    struct booking_terms terms = {.invocation = &command->invocation,
                                  .cluster = allocation_cluster(command->allocation),
                                  .argv = command->argv};
    struct booking *booking;
    int status = booking_make(&booking, &terms, &command->warnings, &command->error);
    return status ? status : booking_end(booking, carry_out(command, booking_plan(booking)));
}

static enum machine_detail detail_needed(const struct dialect *dialect,
                                         const struct invocation *invocation)
{
    bool shows_gpus = invocation->format == FORMAT_ERF || invocation->format == FORMAT_SVG ||
                      invocation->erf_output;
    bool gpus_matter =
        dialect == &topo_dialect || request_concerns_gpus(&invocation->request) || shows_gpus;
    return gpus_matter ? MACHINE_WITH_GPUS : MACHINE_WITHOUT_GPUS;
}

/* Returns the exit status, or -1. */
static int run_dialect_command(struct command *command, const struct dialect *dialect, char **argv)
{
    struct invocation *invocation = &command->invocation;
    if (dialect_parse(dialect, argv, invocation, &command->warnings, &command->error) < 0)
        return -1;
    if (invocation->help)
        dialect_write_help(dialect, stdout);
    else if (invocation->version)
        puts(PACKAGE_STRING);
    if (invocation->help || invocation->version)
        return finish_output(command);

    if (site_read(&command->site, invocation->config, &command->warnings, &command->error) < 0 ||
        lsf_resolve(&command->site.lsf, &invocation->lsf, &invocation->request.gpus,
                    &command->warnings, &command->error) < 0)
        return -1;
    if (dialect == &exec_dialect)
        return exec_rank(invocation, &command->site, &command->warnings, &command->error);
    command->allocation =
        allocation_create(invocation, &command->site, detail_needed(dialect, invocation),
                          &command->warnings, &command->error);
    if (!command->allocation)
        return -1;
    if (dialect != &topo_dialect)
        return book_and_carry_out(command);
    if (show_node(invocation, allocation_cluster(command->allocation), stdout, &command->error) < 0)
        return -1;
    return finish_output(command);
}

/* A program of its own, so that no launch pays for loading SQLite. */
static int hand_over_to_moab(char **argv, struct error *error)
{
    argv[0] = programs_find_own("rankseat-moab", error);
    if (!argv[0])
        return -1;
    execv(argv[0], argv);
    return error_set(error, "cannot run %s: %s", argv[0], strerror(errno));
}

static int refuse_command(const char *name, struct error *error)
{
    static const char *const commands[] = {"run",  "plan", "srun", "jsrun", "mpirun",
                                           "exec", "ps",   "moab", "topo",  NULL};
    const char *nearest = spelling_nearest(name, commands);
    error_set(error, nearest ? "\"%s\" is no command; did you mean %s?" : "\"%s\" is no command",
              name, nearest);
    return error_add(error, "\"rankseat --help\" lists the commands");
}

static int run_command(struct command *command, char **argv)
{
    /* Through a link named srun or jsrun, the link's name is the command. */
    const struct dialect *dialect = dialect_find(program_invocation_short_name);
    if (dialect)
        return run_dialect_command(command, dialect, argv);

    const char *name = argv[0] ? argv[1] : NULL;
    if (!name) {
        fputs(USAGE, stderr);
        return EXIT_REFUSED;
    }
    if (strcmp(name, exec_dialect.name) == 0) {
        char **words = exec_add_options(argv + 1, &command->error);
        return words ? run_dialect_command(command, &exec_dialect, words) : -1;
    }
    dialect = dialect_find(name);
    if (dialect)
        return run_dialect_command(command, dialect, argv + 1);

    if (strcmp(name, "agent") == 0)
        return agent_main(argv + 1);
    if (strcmp(name, "topology-query") == 0)
        return topology_query_main(argv + 1);
    if (strcmp(name, "broadcast") == 0)
        return broadcast_main(argv + 1);
    if (strcmp(name, "moab") == 0)
        return hand_over_to_moab(argv + 1, &command->error);
    if (strcmp(name, "ps") == 0)
        return ps_command(argv + 1, &command->error) < 0 ? -1 : finish_output(command);

    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0)
        fputs(USAGE, stdout);
    else if (strcmp(name, "--version") == 0 || strcmp(name, "-V") == 0)
        puts(PACKAGE_STRING);
    else
        return refuse_command(name, &command->error);
    return finish_output(command);
}

int main(int argc, char **argv)
{
    (void)argc;
    /* A closed standard stream must not become the next file that is opened. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            return EXIT_REFUSED;

    export_forget_outer_seat();
    struct command command = {.argv = argv};
    int status = run_command(&command, argv);
    flush_warnings(&command);
    if (status < 0)
        complain(stderr, &command.error);

    allocation_destroy(command.allocation);
    site_clear(&command.site);
    invocation_clear(&command.invocation);
    return status < 0 ? EXIT_REFUSED : status;
}
