#include "launcher/engine/parcel.h"

#include <fcntl.h>
#include <resolv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "launcher/engine/on_node.h"
#include "launcher/job/environment.h"
#include "launcher/process.h"
#include "launcher/rank/charting.h"
#include "launcher/rank/edits.h"
#include "shim/gpu_visibility.h"
#include "shim/seat.h"

/* In base 64 it stays below the kernel's limit of 128 KiB for a variable. */
enum { LARGEST_IN_A_VARIABLE = 64 << 10 };

/* The engine or the node has its own value for these. */
static bool belongs_to_node(const char *variable)
{
    static const char *const names[] = {
        "PRTE_*",        "HOSTNAME", "SSH_*", "DISPLAY",      "XDG_RUNTIME_DIR",
        "XDG_SESSION_*", "TMPDIR",   "PWD",   CHART_VARIABLE, NULL};
    return environment_names(names, variable) || environment_names(gpu_list_variables, variable) ||
           environment_leads_outside(variable);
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

static struct chart *draw(const struct launch *launch, const struct engine *engine,
                          struct error *error)
{
    const struct invocation *invocation = launch->invocation;
    struct words edits = {0};
    forward_variables(&invocation->job, engine, &edits);
    if (engine->program == ENGINE_SRUN)
        edits_set(&edits, "SLURM_HOSTFILE", NULL);
    char *folder =
        invocation->job.folder ? absolute_path(invocation->job.folder) : get_current_dir_name();
    struct chart_terms terms = {invocation,
                                launch->plan,
                                .edits = &edits,
                                .folder = folder,
                                .duties = DUTY_ATTENDANCE | DUTY_AWAIT_END,
                                .real_slurm_step = engine->program == ENGINE_SRUN,
                                .vouches_for_cpus = !invocation->topology};
    struct chart *chart = chart_draw(&terms, error);
    words_clear(&edits);
    free(folder);
    return chart;
}

int parcel_pack(struct parcel *parcel, const struct launch *launch, const struct engine *engine,
                const char *scratch, struct error *error)
{
    *parcel = (struct parcel){.chart = draw(launch, engine, error)};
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
    char name[UNIQUE_NAME_SIZE];
    if (launch_unique_name(name, error) < 0)
        return -1;
    parcel->file = alloc_printf("%s/%s" COURIER_SUFFIX, scratch, name);
    parcel->destination = alloc_printf(COURIER_FOLDER "/%s" COURIER_SUFFIX, name);
    parcel->scratch = scratch;
    return chart_save(parcel->chart, parcel->file, error);
}

/* sbcast reaches every node of the job, so under Slurm all are visited. */
static bool send_couriers(const struct parcel *parcel, const struct engine *engine,
                          const struct plan *plan, int input)
{
    struct errand errand = {plan_cluster(plan),
                            .input_rank = input < 0 ? INPUT_TO_NONE : INPUT_TO_ALL,
                            .folder = alloc_printf("%s/couriers", parcel->scratch)};
    int *hosts = NULL;
    for (int host = 0; host < cluster_host_count(errand.cluster); host++)
        if (plan_ranks_on(plan, host) > 0 ||
            (engine->program == ENGINE_SRUN && host < cluster_compute_count(errand.cluster)))
            APPEND(hosts, errand.size, host);
    errand.hosts = hosts;
    words_add_copies(&errand.arguments, (char *[]){"courier", input < 0 ? "remove" : "receive",
                                                   parcel->destination, parcel->file, NULL});
    mkdir(errand.folder, 0700);

    struct engine_command command;
    struct error ignored;
    bool done = engine_prepare(engine, &errand, &command, &ignored) == 0 &&
                engine_run_aside(engine, &command, input, input >= 0);
    engine_command_clear(&command);
    words_clear(&errand.arguments);
    free((char *)errand.folder);
    free(hosts);
    return done;
}

static bool broadcast(const struct parcel *parcel, const struct engine *engine)
{
    struct engine_command command = {0};
    words_add(&command.words, engine_sibling(engine, "sbcast"));
    words_add_copies(&command.words,
                     (char *[]){"--force", "--compress", parcel->file, parcel->destination, NULL});
    engine_environment(engine, &command.environment);
    bool done = engine_run_aside(engine, &command, -1, true);
    engine_command_clear(&command);
    return done;
}

/* PRRTE's --preload-files would serve, but fails in 3.0. */
int parcel_deliver(struct parcel *parcel, const struct engine *engine, const struct plan *plan,
                   struct error *error)
{
    if (!parcel->file)
        return 0;
    parcel->sent = true;
    int file = open(parcel->file, O_RDONLY | O_CLOEXEC);
    bool delivered =
        file >= 0 && (engine->program == ENGINE_SRUN ? broadcast(parcel, engine)
                                                     : send_couriers(parcel, engine, plan, file));
    close(file);
    return delivered
               ? 0
               : error_set(error, "cannot copy the plan to %s on the nodes", parcel->destination);
}

void parcel_recall(const struct parcel *parcel, const struct engine *engine,
                   const struct plan *plan)
{
    if (parcel->sent)
        send_couriers(parcel, engine, plan, -1);
}

void parcel_clear(struct parcel *parcel)
{
    free(parcel->chart);
    free(parcel->variable);
    free(parcel->file);
    free(parcel->destination);
}
