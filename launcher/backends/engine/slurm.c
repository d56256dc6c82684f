/* One step of srun carries any plan: a host file lists each rank's host, and Slurm binds nothing.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/complain.h"
#include "launcher/backends/engine/engine.h"

/* Returns the number of different hosts, or -1. */
static int write_host_file(const struct engine_task *task, const char *path, struct error *error)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return error_set(error, "cannot write %s: %s", path, strerror(errno));
    bool *used = NEW(bool, cluster_host_count(task->cluster));
    int count = 0;
    for (int rank = 0; rank < task->size; rank++) {
        int host = task->hosts[rank];
        fprintf(file, "%s\n", cluster_name(task->cluster, host));
        count += !used[host];
        used[host] = true;
    }
    free(used);
    return close_written(file, path, error) < 0 ? -1 : count;
}

int slurm_prepare(const struct engine_task *task, struct engine_command *command,
                  struct error *error)
{
    int host_count = write_host_file(task, command->layout_file, error);
    words_add(&command->environment, alloc_printf("SLURM_HOSTFILE=%s", command->layout_file));

    struct words *words = &command->words;
    words_add(words, alloc_printf("--nodes=%d", host_count));
    words_add(words, alloc_printf("--ntasks=%d", task->size));
    words_add(words, alloc_printf("--mpi=%s", task->plan ? task->mpi_type : "none"));
    if (task->input_rank >= 0)
        words_add(words, alloc_printf("--input=%d", task->input_rank));
    else
        words_add(words,
                  alloc_string(task->input_rank == INPUT_TO_ALL ? "--input=all" : "--input=none"));

    /* The step spans all of the job's CPUs on its nodes; the ledger keeps launches apart. */
    words_split(words,
                "--distribution=arbitrary --overlap --whole --export=ALL --chdir=/ "
                "--kill-on-bad-exit=0 --wait=0",
                ' ');
    /* Left to itself, Slurm binds a node's one task to what the job has there, which a topology
     * query wants to know. */
    if (task->plan)
        words_split(words, "--overcommit --cpu-bind=none", ' ');
    if (task->step_options)
        words_add_copies(words, task->step_options);
    return host_count < 0 ? -1 : 0;
}
