/* rankseat doctor: proves that launches work on this machine or allocation. */
#include "launcher/doctor/doctor.h"

#include <stdlib.h>

#include "base/text.h"
#include "launcher/commands/commands.h"
#include "launcher/doctor/probe.h"
#include "launcher/rank/programs.h"

/* Whether a launch on all the hosts goes through an engine. */
static bool uses_engine(const struct command *command)
{
    const struct cluster *cluster = allocation_cluster(command->allocation);
    enum engine_choice choice = command->invocation.job.engine;
    if (choice != ENGINE_AUTO)
        return choice != ENGINE_LOCAL;
    return command->engine.path || cluster_compute_count(cluster) > 1 ||
           cluster_launch_host(cluster) != 0;
}

/* The launches get the hosts by name, since a host file may be a pipe. */
static char *hosts_option(const struct cluster *cluster)
{
    struct text option;
    FILE *out = text_open(&option);
    for (int host = 0; host < cluster_compute_count(cluster); host++)
        fprintf(out, "%s%s", host ? "," : "--hosts=", cluster_name(cluster, host));
    return text_close(&option);
}

int doctor_command(struct command *command, char **argv)
{
    struct invocation *invocation = &command->invocation;
    int status = command_parse(command, &doctor_dialect, argv);
    if (status != PARSED)
        return status;
    struct doctor doctor = {.run_options = &invocation->doctor.run_options,
                            .probe = programs_find_own(PROBE_NAME, &command->error),
                            .mpi_library = invocation->doctor.mpi_library};
    if (!doctor.probe)
        return -1;

    if (command_discover(command, MACHINE_WITH_GPUS) == 0 &&
        (!uses_engine(command) || command_engine(command))) {
        doctor.cluster = allocation_cluster(command->allocation);
        doctor.engine = command->engine.path ? engine_name(&command->engine) : NULL;
        if (invocation->hosts.list.count > 0)
            words_add(&invocation->doctor.run_options, hosts_option(doctor.cluster));
    }
    command_flush_warnings(command);
    doctor_examine(&doctor, &command->error);
    if (invocation->format == FORMAT_JSON)
        doctor_write_json(&doctor, stdout);
    else
        doctor_write_table(&doctor, stdout);

    status = doctor_count(&doctor, RESULT_FAILED) > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
    doctor_clear(&doctor);
    free(doctor.probe);
    return command_finish_output(command) < 0 ? -1 : status;
}
