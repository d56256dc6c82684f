#include "launcher/job/mps.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launcher/job/programs.h"
#include "launcher/job/scratch.h"
#include "placement/gpu/visibility.h"
#include "placement/request.h"
#include "pmix-server/export.h"

#define CONTROL "nvidia-cuda-mps-control"
enum { PATIENCE_SECONDS = 30 };

/* NULL for a rank without a daemon. */
static char *folder_of(const struct plan *plan, const char *scratch, int rank)
{
    hwloc_bitmap_t served = gpus_of_mps_daemon(plan, rank);
    int first = hwloc_bitmap_first(served);
    hwloc_bitmap_free(served);
    return first < 0 ? NULL : alloc_printf("%s/mps%d", scratch, first);
}

void mps_export_rank(const struct plan *plan, const char *scratch, int rank)
{
    char *folder = folder_of(plan, scratch, rank);
    if (!folder)
        return;
    export_text("CUDA_MPS_PIPE_DIRECTORY", folder);
    export_owned("CUDA_MPS_LOG_DIRECTORY", folder);
}

static _Noreturn void become_control(const struct plan *plan, const char *scratch, int rank,
                                     int input, const char *option)
{
    mps_export_rank(plan, scratch, rank);
    export_owned("CUDA_VISIBLE_DEVICES",
                 gpu_device_list(&plan_node(plan, rank)->machine->gpus,
                                 gpus_of_mps_daemon(plan, rank), GPU_NVIDIA));
    export_text("CUDA_DEVICE_ORDER", "PCI_BUS_ID");
    export_text("LD_PRELOAD", NULL);

    /* The daemon must hold none of the job's streams, and get none of its signals. */
    int nothing = open("/dev/null", O_WRONLY);
    dup2(input, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    dup2(nothing, STDERR_FILENO);
    setsid();
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    alarm(PATIENCE_SECONDS);
    execlp(CONTROL, CONTROL, option, (char *)NULL);
    _exit(EXIT_NOT_FOUND);
}

/* Returns waitpid's status, or -1. */
static int run_control(const struct plan *plan, const char *scratch, int rank, const char *option,
                       const char *command)
{
    int input[2], status = -1;
    if (pipe2(input, O_CLOEXEC) < 0)
        return -1;
    pid_t pid = write(input[1], command, strlen(command)) < 0 ? -1 : fork();
    if (pid == 0)
        become_control(plan, scratch, rank, input[0], option);
    close(input[0]);
    close(input[1]);
    if (pid > 0)
        TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return status;
}

int mps_start(const struct plan *plan, const char *scratch, struct error *error)
{
    int status = 0;
    for (int rank = 0; plan_request(plan)->gpus.mps && rank < plan_size(plan) && status == 0;
         rank++) {
        char *folder = folder_of(plan, scratch, rank);
        if (folder && mkdir(folder, 0700) == 0)
            status = run_control(plan, scratch, rank, "-d", "");
        else if (folder && errno != EEXIST)
            status = -1;
        free(folder);
    }
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_NOT_FOUND)
        return error_set(error, "mps needs " CONTROL " on the PATH; it comes with NVIDIA's driver");
    return status == 0
               ? 0
               : error_set(error, "the MPS daemon did not start: \"" CONTROL " -d\" failed");
}

void mps_stop(const struct plan *plan, const char *scratch)
{
    for (int rank = 0; plan_request(plan)->gpus.mps && rank < plan_size(plan); rank++) {
        char *folder = folder_of(plan, scratch, rank);
        if (folder && access(folder, F_OK) == 0) {
            run_control(plan, scratch, rank, NULL, "quit\n");
            scratch_remove_tree(folder);
        }
        free(folder);
    }
}
