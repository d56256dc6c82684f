#include "shim/launchers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shim/kernel_file.h"

#define DEALT_WITH "RANKSEAT_DEALT_WITH"

/* Slurm numbers a batch script and an interactive shell as steps from here. */
static const unsigned long FIRST_SPECIAL_STEP = 0xfffffff0;

/* An MPI launcher may run inside a Slurm step, whose variables then linger; so Slurm is last.
 * torchrun is first, and gives way to a launcher that it has started. */
static const struct launcher launchers[] = {
    {LAUNCHER_TORCHRUN, "TORCHELASTIC_RUN_ID", "RANK", "WORLD_SIZE", "LOCAL_RANK",
     "LOCAL_WORLD_SIZE"},
    {LAUNCHER_OPEN_MPI, "PMIX_NAMESPACE", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
     "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {LAUNCHER_HYDRA, NULL, "PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    {LAUNCHER_PALS, "PALS_APID", "PALS_RANKID", "PMI_SIZE", "PMI_LOCAL_RANK", "PMI_LOCAL_SIZE"},
    {LAUNCHER_PMIX, "PMIX_NAMESPACE", "PMIX_RANK"},
    /* Not every PALS sets PMI_LOCAL_RANK. Without it, PMIx tells more than these do. */
    {LAUNCHER_PALS, "PALS_APID", "PALS_RANKID", "PMI_SIZE", "PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},
    {LAUNCHER_FLUX, "FLUX_JOB_ID", "FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_TASK_LOCAL_ID"},
    {LAUNCHER_SLURM, "SLURM_STEP_ID", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"},
};

static bool started_by(const struct launcher *launcher)
{
    const char *job = launcher->job ? getenv(launcher->job) : NULL;
    if (!getenv(launcher->rank) || (launcher->local_rank && !getenv(launcher->local_rank)))
        return false;
    if (launcher->kind == LAUNCHER_TORCHRUN)
        return job;
    if (launcher->kind == LAUNCHER_PMIX)
        return job && strncmp(job, "slurm.", strlen("slurm.")) != 0;
    return launcher->kind != LAUNCHER_SLURM || (job && strtoul(job, NULL, 10) < FIRST_SPECIAL_STEP);
}

static pid_t parent_of(pid_t pid)
{
    char *line = kernel_file_line("/proc/%d/stat", pid);
    const char *name_end = line ? strrchr(line, ')') : NULL;
    pid_t parent = name_end ? (pid_t)strtol(name_end + strlen(") S"), NULL, 10) : 0;
    free(line);
    return parent;
}

static bool has_inherited(pid_t pid, const char *name)
{
    char path[sizeof "/proc/-2147483648/environ"], *variable = NULL;
    snprintf(path, sizeof path, "/proc/%d/environ", pid);
    FILE *file = fopen(path, "re");
    bool found = false;
    for (size_t room = 0; file && !found && getdelim(&variable, &room, '\0', file) > 0;)
        found = strncmp(variable, name, strlen(name)) == 0 && variable[strlen(name)] == '=';
    if (file)
        fclose(file);
    free(variable);
    return found;
}

/* Any Python program may act as torchrun, so it is also known as the first ancestor that did not
 * inherit its variable. An ancestor named rankseat is the rank's own "rankseat exec". */
static bool is_nearest(const struct launcher *torchrun)
{
    for (pid_t pid = getppid(); pid > 0; pid = parent_of(pid)) {
        char *name = kernel_file_line("/proc/%d/comm", pid);
        bool starts_ranks = name && launchers_include(name) && strcmp(name, "rankseat") != 0;
        bool is_torchrun = starts_ranks
                               ? strcmp(name, "torchrun") == 0 || strcmp(name, "pt_elastic") == 0
                               : !has_inherited(pid, torchrun->job);
        free(name);
        if (starts_ranks || is_torchrun)
            return is_torchrun;
    }
    return true;
}

static const struct launcher *first_from(size_t start)
{
    for (size_t i = start; i < sizeof launchers / sizeof *launchers; i++)
        if (started_by(&launchers[i]))
            return &launchers[i];
    return NULL;
}

const struct launcher *launchers_find(void)
{
    const struct launcher *first = first_from(0);
    const struct launcher *other = first && first->kind == LAUNCHER_TORCHRUN ? first_from(1) : NULL;
    return other && !is_nearest(first) ? other : first;
}

bool launchers_include(const char *program)
{
    static const char *const names[] = {
        "mpirun",      "mpiexec",    "oshrun",      "orterun",         "orted",      "prterun",
        "prun",        "prte",       "prted",       "hydra_pmi_proxy", "srun",       "slurmstepd",
        "jsrun",       "rankseat",   "seat-reaper", "torchrun",        "pt_elastic", "flux",
        "flux-broker", "flux-shell", "aprun",       "palsd",           NULL};
    /* Debian's are mpirun.openmpi, mpiexec.hydra and so on. */
    size_t length = strcspn(program, ".");
    if (program[length] && !strstr(".openmpi .hydra .mpich .gforker", program + length))
        return false;
    for (const char *const *name = names; *name; name++)
        if (strlen(*name) == length && strncmp(*name, program, length) == 0)
            return true;
    return false;
}

bool launchers_include_script(char *const *argv)
{
    char *const *word = argv[0] ? argv + 1 : argv;
    while (*word && **word == '-')
        word++;
    return *word && (strcmp(basename(*word), "torchrun") == 0 ||
                     strcmp(*word, "torch.distributed.run") == 0 ||
                     strcmp(*word, "torch.distributed.launch") == 0);
}

/* For the caller to free. */
static char *identity(const struct launcher *launcher)
{
    const char *job = launcher->job ? getenv(launcher->job) : NULL;
    char *text;
    return asprintf(&text, " %s=%s %s", launcher->rank, getenv(launcher->rank), job ? job : "") < 0
               ? NULL
               : text;
}

int launchers_remember(const struct launcher *launcher, int rank, int local_rank)
{
    char *whom = identity(launcher), *word;
    int status = whom ? asprintf(&word, "%d %d%s", rank, local_rank, whom) : -1;
    free(whom);
    if (status < 0)
        return -1;
    status = setenv(DEALT_WITH, word, 1);
    free(word);
    return status;
}

bool launchers_recall(int *rank, int *local_rank)
{
    const struct launcher *launcher = launchers_find();
    char *word = getenv(DEALT_WITH);
    if (!launcher || !word)
        return false;
    *rank = (int)strtol(word, &word, 10);
    *local_rank = (int)strtol(word, &word, 10);
    char *whom = identity(launcher);
    bool same = whom && strcmp(word, whom) == 0;
    free(whom);
    return same;
}
