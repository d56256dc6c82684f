/* The rankseat command: reads a command line, plans, and shows or launches the plan. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "launcher/allocation.h"
#include "launcher/complain.h"
#include "launcher/job/job.h"
#include "launcher/options/dialect.h"
#include "placement/base/bounds.h"
#include "placement/erf/erf.h"
#include "placement/output/json.h"
#include "placement/output/node_view.h"
#include "placement/output/table.h"
#include "placement/slurm/multi_prog.h"
#include "pmix-server/export.h"

static const char USAGE[] =
    "Usage: rankseat COMMAND [OPTIONS]\n"
    "\n"
    "  run     put each rank of a program on its cores, GPUs and memory, and start it\n"
    "  plan    print where the ranks would sit\n"
    "  srun    the same launch, with srun's options and defaults\n"
    "  jsrun   the same launch, with jsrun's options and defaults\n"
    "  topo    print this machine as the planner sees it\n"
    "\n"
    "\"rankseat COMMAND --help\" lists a command's options.\n";

static const struct dialect *const dialects[] = {&run_dialect, &plan_dialect, &srun_dialect,
                                                 &jsrun_dialect, &topo_dialect};

struct command {
    struct invocation invocation;
    struct site site;
    struct allocation *allocation;
    struct plan *plan;
    struct warnings warnings;
    struct error error;
};

static const struct dialect *find_dialect(const char *name)
{
    for (int i = 0; i < LENGTH(dialects); i++)
        if (strcmp(dialects[i]->name, name) == 0)
            return dialects[i];
    return NULL;
}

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

static void write_erf(struct command *command, enum erf_numbering numbering, FILE *out)
{
    erf_write(command->plan, numbering, out, &command->warnings);
    if (command->invocation.multi_prog && multi_prog_has_fields(&command->invocation.request))
        error_set(warnings_add(&command->warnings),
                  "an ERF cannot fill in the %%t and %%o of --multi-prog; they stay as written");
}

static void write_plan(struct command *command, enum format format, FILE *out)
{
    if (format == FORMAT_JSON)
        plan_write_json(command->plan, NULL, out);
    else if (format == FORMAT_ERF)
        write_erf(command, ERF_LOGICAL, out);
    else
        plan_write_table(command->plan, out);
}

static int save_erf(struct command *command, const char *path, enum erf_numbering numbering)
{
    if (!path)
        return 0;
    FILE *file = fopen(path, "we");
    if (!file)
        return error_set(&command->error, "cannot write %s: %s", path, strerror(errno));
    write_erf(command, numbering, file);
    return close_written(file, path, &command->error);
}

static int show_node(struct command *command)
{
    const struct cluster *cluster = allocation_cluster(command->allocation);
    if (cluster_compute_count(cluster) > 1)
        return error_set(&command->error, "topo shows one host; name only that one");
    (command->invocation.format == FORMAT_JSON ? node_write_json : node_write_table)(
        cluster_node(cluster, 0), cluster_name(cluster, 0), stdout);
    return finish_output(command);
}

/* Returns the exit status, or -1. */
static int carry_out_plan(struct command *command)
{
    const struct invocation *invocation = &command->invocation;
    command->plan = plan_create(&invocation->request, allocation_cluster(command->allocation),
                                &command->warnings, &command->error);
    if (!command->plan || save_erf(command, invocation->erf_output, ERF_LOGICAL) < 0 ||
        save_erf(command, invocation->erf_output_physical, ERF_PHYSICAL) < 0)
        return -1;
    flush_warnings(command);
    if (invocation->dry_run) {
        write_plan(command, invocation->format, stdout);
        return finish_output(command);
    }
    if (invocation->print_plan)
        write_plan(command, invocation->format, stderr);
    flush_warnings(command);

    struct launch launch = {
        .invocation = invocation, .plan = command->plan, .may_use_cgroup = command->site.constrain};
    launch.machine = allocation_carrier(command->allocation, command->plan, &command->error);
    return launch.machine ? job_run(&launch) : -1;
}

static enum machine_detail detail_needed(const struct dialect *dialect,
                                         const struct invocation *invocation)
{
    bool writes_erf = invocation->format == FORMAT_ERF || invocation->erf_output;
    bool gpus_matter =
        dialect == &topo_dialect || request_concerns_gpus(&invocation->request) || writes_erf;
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
    command->allocation =
        allocation_create(invocation, &command->site, detail_needed(dialect, invocation),
                          &command->warnings, &command->error);
    if (!command->allocation)
        return -1;
    return dialect == &topo_dialect ? show_node(command) : carry_out_plan(command);
}

static int run_command(struct command *command, char **argv)
{
    /* Through a link named srun or jsrun, the link's name is the command. */
    const struct dialect *dialect = find_dialect(program_invocation_short_name);
    if (dialect)
        return run_dialect_command(command, dialect, argv);

    const char *name = argv[0] ? argv[1] : NULL;
    if (!name) {
        fputs(USAGE, stderr);
        return EXIT_REFUSED;
    }
    dialect = find_dialect(name);
    if (dialect)
        return run_dialect_command(command, dialect, argv + 1);

    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0)
        fputs(USAGE, stdout);
    else if (strcmp(name, "--version") == 0 || strcmp(name, "-V") == 0)
        puts(PACKAGE_STRING);
    else
        return error_set(&command->error,
                         "\"%s\" is no command of this version; the commands are run, "
                         "plan, srun, jsrun and topo",
                         name);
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
    struct command command = {0};
    int status = run_command(&command, argv);
    flush_warnings(&command);
    if (status < 0)
        complain(stderr, &command.error);

    plan_destroy(command.plan);
    allocation_destroy(command.allocation);
    site_clear(&command.site);
    invocation_clear(&command.invocation);
    return status < 0 ? EXIT_REFUSED : status;
}
