#include "launcher/engine/parcel.h"

#include <errno.h>
#include <resolv.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "launcher/engine/on_node.h"
#include "launcher/job/environment.h"
#include "launcher/rank/charting.h"
#include "launcher/rank/edits.h"
#include "shim/seat.h"

/* In base 64 it stays below the kernel's limit of 128 KiB for a variable. */
enum { LARGEST_IN_A_VARIABLE = 64 << 10 };

/* The engine or the node has its own value for these. */
static bool belongs_to_node(const char *variable)
{
    static const char *const names[] = {"PMIX_*",
                                        "PMI_*",
                                        "PRTE_*",
                                        "OMPI_COMM_*",
                                        "HOSTNAME",
                                        "SSH_*",
                                        "DISPLAY",
                                        "XDG_RUNTIME_DIR",
                                        "XDG_SESSION_*",
                                        "TMPDIR",
                                        "PWD",
                                        "CUDA_VISIBLE_DEVICES",
                                        "ROCR_VISIBLE_DEVICES",
                                        "HIP_VISIBLE_DEVICES",
                                        "GPU_DEVICE_ORDINAL",
                                        "ZE_AFFINITY_MASK",
                                        CHART_VARIABLE,
                                        NULL};
    static const char *const settings[] = {"PMIX_MCA_*", NULL};
    return environment_names(names, variable) && !environment_names(settings, variable);
}

/* Ranks get the launcher's variables, as on one host. srun brings most of them by itself. */
static void forward_variables(const struct job_options *options, const struct engine *engine,
                              struct words *edits)
{
    static const char *const yielding[] = {"SLURM*", "OMPI_*", "PMIX_*", NULL};
    for (char **variable = environ; *variable; variable++) {
        bool path = strncmp(*variable, "PATH=", strlen("PATH=")) == 0;
        char *name = alloc_checked(strndup(*variable, strcspn(*variable, "=")));
        if (belongs_to_node(*variable) || !strchr(*variable, '='))
            ;
        else if (!environment_keeps(options, *variable))
            edits_set(edits, name, NULL);
        else if (engine->program != ENGINE_SRUN || path || engine_withholds(engine, *variable))
            edits_add(edits, environment_names(yielding, *variable) ? EDIT_DEFAULT : EDIT_SET, name,
                      *variable + strlen(name) + 1);
        free(name);
    }
    for (int i = 0; i < options->variables.count; i++)
        edits_assign(edits, options->variables.list[i]);
}

static char *start_folder(const char *wanted)
{
    char *here = wanted && *wanted == '/' ? NULL : get_current_dir_name();
    if (!wanted || !here)
        return wanted ? alloc_string(wanted) : here;
    char *folder = alloc_printf("%s/%s", here, wanted);
    free(here);
    return folder;
}

static struct chart *draw(const struct launch *launch, const struct engine *engine,
                          const char *job_name, struct error *error)
{
    const struct invocation *invocation = launch->invocation;
    struct words edits = {0};
    forward_variables(&invocation->job, engine, &edits);
    edits_set(&edits, OBSERVATION_SOCKET, job_name);
    if (engine->program == ENGINE_SRUN)
        edits_set(&edits, "SLURM_HOSTFILE", NULL);
    char *folder = start_folder(invocation->job.folder);
    struct chart_terms terms = {invocation,
                                launch->plan,
                                .edits = &edits,
                                .folder = folder,
                                .duties = DUTY_ATTENDANCE,
                                .real_slurm_step = engine->program == ENGINE_SRUN,
                                .vouches_for_cpus = !invocation->topology};
    struct chart *chart = chart_draw(&terms, error);
    words_clear(&edits);
    free(folder);
    return chart;
}

int parcel_pack(struct parcel *parcel, const struct launch *launch, const struct engine *engine,
                const char *job_name, const char *scratch, struct error *error)
{
    *parcel = (struct parcel){.chart = draw(launch, engine, job_name, error)};
    if (!parcel->chart)
        return -1;
    size_t size = parcel->chart->bytes;
    if (size <= LARGEST_IN_A_VARIABLE) {
        char text[2 * LARGEST_IN_A_VARIABLE];
        b64_ntop((unsigned char *)parcel->chart, size, text, sizeof text);
        parcel->variable = alloc_printf(CHART_TEXT_VARIABLE "=%s", text);
        parcel->destination = alloc_string("-");
        return 0;
    }
    parcel->file = alloc_printf("%s/%s.chart", scratch, job_name);
    parcel->destination =
        alloc_printf("%s/%s.chart", engine->program == ENGINE_SRUN ? "/tmp" : ".", job_name);
    return chart_save(parcel->chart, parcel->file, error);
}

static bool run_slurm(const struct engine *engine, const char *program, const char *options,
                      char *const *operands, bool may_speak)
{
    struct engine_command command = {0};
    words_add(&command.words, engine_sibling(engine, program));
    words_split(&command.words, options, ' ');
    words_add_copies(&command.words, operands);
    engine_environment(engine, &command.environment);
    bool succeeded = engine_run_aside(engine, &command, may_speak);
    engine_command_clear(&command);
    return succeeded;
}

int parcel_broadcast(struct parcel *parcel, const struct engine *engine, struct error *error)
{
    parcel->broadcast = parcel->file && engine->program == ENGINE_SRUN;
    if (parcel->broadcast && !run_slurm(engine, "sbcast", "--force --compress",
                                        (char *[]){parcel->file, parcel->destination, NULL}, true))
        return error_set(error, "sbcast could not copy the plan to %s on the nodes",
                         parcel->destination);
    return 0;
}

/* Also clears what killed launches have left. Their stewards would hold the file open. */
void parcel_recall(const struct parcel *parcel, const struct engine *engine)
{
    char *operands[] = {parcel->destination, "-o", "-name", "rankseat-*.chart", "-mmin", "+60", ")",
                        "-delete",           NULL};
    if (parcel->broadcast)
        run_slurm(engine, "srun",
                  "--overlap --mpi=none --ntasks-per-node=1 --chdir=/ --immediate=10 find /tmp "
                  "-maxdepth 1 ( -path",
                  operands, false);
}

void parcel_clear(struct parcel *parcel)
{
    free(parcel->chart);
    free(parcel->variable);
    free(parcel->file);
    free(parcel->destination);
}
