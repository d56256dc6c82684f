#include "launcher/commands/commands.h"

#include <stdlib.h>

#include "base/complain.h"
#include "placement/mappers/mappers.h"

int command_parse(struct command *command, const struct dialect *dialect, char **argv)
{
    struct invocation *invocation = &command->invocation;
    command->dialect = dialect;
    command->argv = argv;
    if (dialect_parse(dialect, argv, invocation, &command->warnings, &command->error) < 0)
        return -1;
    if (invocation->help)
        dialect_write_help(dialect, stdout);
    else if (invocation->version && !dialect->write_version)
        puts(PACKAGE_STRING);
    else if (invocation->version && dialect->write_version(stdout, &command->error) < 0)
        return -1;
    if (invocation->help || invocation->version)
        return command_finish_output(command);

    if (site_read(&command->site, invocation->config, &command->warnings, &command->error) < 0 ||
        lsf_resolve(&command->site.lsf, &invocation->lsf, &invocation->request.gpus,
                    &command->warnings, &command->error) < 0)
        return -1;
    return PARSED;
}

const struct engine *command_engine(struct command *command)
{
    const struct invocation *invocation = &command->invocation;
    struct engine *engine = &command->engine;
    if (!engine->path && engine_find(engine, &invocation->job, &invocation->request,
                                     invocation->dry_run, &command->site, &command->error) < 0)
        return NULL;
    return engine;
}

/* A dry run asks only an engine that it is told to. Under Slurm this machine is asked too, since
 * the launcher may be outside the job's share of it. */
static int query_hosts(struct command *command, enum machine_detail detail)
{
    enum engine_choice choice = command->invocation.job.engine;
    if (choice == ENGINE_LOCAL || (command->invocation.dry_run && choice == ENGINE_AUTO))
        return 0;
    bool in_slurm =
        hosts_scheduler() == SCHEDULER_SLURM && (choice == ENGINE_AUTO || choice == ENGINE_SLURM);
    bool own_too = in_slurm && (!getenv("SLURMD_NODENAME") || choice == ENGINE_SLURM);
    int count, *hosts = allocation_unknown_hosts(command->allocation, own_too, &count);
    if (!hosts)
        return 0;
    const struct engine *engine = command_engine(command);
    int status = engine ? topology_query_run(&command->topology_query, engine,
                                             allocation_cluster(command->allocation), hosts, count,
                                             detail, &command->error)
                        : -1;
    free(hosts);
    return status;
}

int command_discover(struct command *command, enum machine_detail detail)
{
    struct invocation *invocation = &command->invocation;
    bool in_slurm = hosts_scheduler() == SCHEDULER_SLURM;
    bool is_step = invocation->request.mapper == &step_mapper;
    if (in_slurm && !(invocation->dry_run && invocation->hosts.topology))
        slurm_settings_learn(&command->site.slurm, &command->warnings);
    invocation->hosts.for_launch = !invocation->dry_run;
    command->allocation = allocation_create(&invocation->hosts, &invocation->request,
                                            &command->site, &command->warnings, &command->error);
    if (!command->allocation || query_hosts(command, detail) < 0)
        return -1;

    const struct cluster *cluster = allocation_cluster(command->allocation);
    const char **descriptions = NEW(const char *, cluster_host_count(cluster));
    for (int host = 0; host < cluster_host_count(cluster); host++)
        descriptions[host] =
            topology_query_answer(&command->topology_query, cluster_name(cluster, host));
    int status = allocation_load_nodes(command->allocation, descriptions, detail, &command->error);
    free(descriptions);
    /* Slurm starts ranks in cgroups of its own, and a described machine is not this one. */
    if (!(in_slurm && invocation->job.engine == ENGINE_SLURM) &&
        !(invocation->dry_run && invocation->hosts.topology))
        allocation_read_quota(command->allocation);
    if (status == 0 && in_slurm && is_step)
        invocation->request.step.job_threads_per_core =
            allocation_threads_per_core(command->allocation);
    return status;
}

void command_flush_warnings(struct command *command)
{
    if (command->invocation.job.quiet)
        warnings_clear(&command->warnings);
    complain_of_warnings(&command->warnings);
}

int command_finish_output(struct command *command)
{
    command_flush_warnings(command);
    return close_written(stdout, "the output", &command->error);
}

void command_clear(struct command *command)
{
    allocation_destroy(command->allocation);
    topology_query_clear(&command->topology_query);
    engine_clear(&command->engine);
    site_clear(&command->site);
    invocation_clear(&command->invocation);
    faults_clear(&command->faults);
    warnings_clear(&command->warnings);
}
