#include "launcher/backends/local/mps.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/complain.h"
#include "base/hash_table.h"
#include "base/sets.h"
#include "launcher/job/runtime/entry.h"
#include "launcher/job/scratch.h"
#include "launcher/rank/programs.h"
#include "placement/model/gpu_visibility.h"
#include "placement/model/request.h"

#define CONTROL "nvidia-cuda-mps-control"
#define TOPIC "mps"
enum { TIMEOUT_SECONDS = 30 };

/* NULL for a rank without a daemon. */
static char *folder_of(const struct mps *mps, int rank)
{
    hwloc_bitmap_t served = gpus_of_mps_daemon(mps->plan, rank);
    int first = hwloc_bitmap_first(served);
    hwloc_bitmap_free(served);
    return first < 0 ? NULL : alloc_printf("%s/mps%d", mps->scratch, first);
}

void mps_rank_variables(const struct mps *mps, int rank, struct words *variables)
{
    char *folder = folder_of(mps, rank);
    if (!folder)
        return;
    /* A shared daemon outlasts the link of the job that started it. */
    char *real = realpath(folder, NULL);
    words_add(variables, alloc_printf("CUDA_MPS_PIPE_DIRECTORY=%s", real ? real : folder));
    words_add(variables, alloc_printf("CUDA_MPS_LOG_DIRECTORY=%s", real ? real : folder));
    free(real);
    free(folder);
}

static struct environment control_environment(const struct mps *mps, int rank)
{
    struct environment environment = environment_copy(mps->environment->variables.list);
    hwloc_bitmap_t served = gpus_of_mps_daemon(mps->plan, rank);
    char *devices = gpu_device_list(&plan_node(mps->plan, rank)->machine->gpus, served, GPU_NVIDIA);
    struct words changes = {0};
    words_split(&changes, "CUDA_DEVICE_ORDER=PCI_BUS_ID LD_PRELOAD", ' ');
    mps_rank_variables(mps, rank, &changes);
    environment_merge(&environment, changes.list);
    environment_set(&environment, gpu_vendor_variable(GPU_NVIDIA), devices);
    words_clear(&changes);
    hwloc_bitmap_free(served);
    free(devices);
    return environment;
}

static _Noreturn void become_control(const struct environment *environment, int input,
                                     const char *option)
{
    /* The daemon must hold none of the job's streams, and get none of its signals. */
    int nothing = open("/dev/null", O_WRONLY);
    dup2(input, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    dup2(nothing, STDERR_FILENO);
    setsid();
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    alarm(TIMEOUT_SECONDS);
    signal(SIGPIPE, SIG_DFL);
    execvpe(CONTROL, (char *[]){CONTROL, (char *)option, NULL}, environment->variables.list);
    _exit(EXIT_NOT_FOUND);
}

/* Returns waitpid's status, or -1. */
static int run_control(const struct mps *mps, int rank, const char *option, const char *command)
{
    int input[2], status = -1;
    if (pipe2(input, O_CLOEXEC) < 0)
        return -1;
    struct environment environment = control_environment(mps, rank);
    pid_t pid = write(input[1], command, strlen(command)) < 0 ? -1 : fork();
    if (pid == 0)
        become_control(&environment, input[0], option);
    environment_clear(&environment);
    close(input[0]);
    close(input[1]);
    if (pid > 0)
        TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return status;
}

/* Returns waitpid's status, or -1. */
static int start_daemon(const struct mps *mps, int rank, const char *folder)
{
    return mkdir(folder, 0700) < 0 ? -1 : run_control(mps, rank, "-d", "");
}

static void stop_daemon(const struct mps *mps, int rank, const char *folder)
{
    if (access(folder, F_OK) < 0)
        return;
    run_control(mps, rank, NULL, "quit\n");
    scratch_remove_tree(folder);
}

/* With its end, so that neighbours cannot run together. */
static uint64_t add_to_hash(uint64_t hash, const char *text)
{
    do
        hash = hash_mix(hash, (unsigned char)*text);
    while (*text++);
    return hash;
}

static uint64_t hash_request(const struct gpu_request *request)
{
    uint64_t hash = 0;
    for (int i = 0; i < request->setting_count; i++)
        hash = add_to_hash(add_to_hash(hash, request->settings[i].key), request->settings[i].value);
    return hash;
}

char *mps_group(const struct gpu_request *request)
{
    return request->mps && request->mps_shared ? alloc_printf("%016" PRIx64, hash_request(request))
                                               : alloc_string("");
}

/* A job's reference to a shared daemon, while the folder of references is locked. */
struct share {
    struct folder refs;
    char *folder; /* the daemon's */
    char *member; /* the name of the job's entry */
    bool alone;
};

static int share_open(struct share *share, const struct mps *mps, int rank, struct error *error)
{
    if (folder_lock_private(&share->refs, TOPIC, error) < 0)
        return -1;
    uint64_t hash = hash_request(&plan_request(mps->plan)->gpus);
    hwloc_bitmap_t served = gpus_of_mps_daemon(mps->plan, rank);
    FOR_EACH_ID (gpu, served)
        hash = add_to_hash(hash, plan_node(mps->plan, rank)->machine->gpus.list[gpu].identity);
    hwloc_bitmap_free(served);
    share->folder = alloc_printf("%s/%016" PRIx64, share->refs.path, hash);
    share->member = alloc_printf("%s.%s", basename(share->folder), strrchr(mps->scratch, '.') + 1);

    struct words others = {0};
    entry_remove(&share->refs, share->member);
    char *prefix = alloc_printf("%s.", basename(share->folder));
    entry_read_all(&share->refs, prefix, &others);
    share->alone = others.count == 0;
    words_clear(&others);
    free(prefix);
    return 0;
}

static void share_close(struct share *share)
{
    folder_release(&share->refs);
    free(share->folder);
    free(share->member);
}

static int join_daemon(struct mps *mps, int rank, const char *link)
{
    struct share share;
    struct error error;
    if (share_open(&share, mps, rank, &error) < 0) {
        error_prefix(&error, "warning: this launch has an MPS daemon of its own");
        complain(stderr, &error);
        return start_daemon(mps, rank, link);
    }
    /* Its files stay open, and so it counts, until mps_clear. */
    struct entry entry = {0};
    int status = symlink(share.folder, link) < 0
                     ? -1
                     : entry_post(&entry, &share.refs, share.member, "", &error);
    APPEND(mps->entries, mps->entry_count, entry);
    if (status == 0 && share.alone) {
        /* One may be left by jobs that were killed with their reapers. */
        stop_daemon(mps, rank, share.folder);
        status = start_daemon(mps, rank, share.folder);
        if (status != 0)
            entry_remove(&share.refs, share.member);
    }
    share_close(&share);
    return status;
}

static void leave_daemon(const struct mps *mps, int rank, const char *link)
{
    struct share share;
    struct error unused;
    if (share_open(&share, mps, rank, &unused) == 0) {
        if (share.alone)
            stop_daemon(mps, rank, share.folder);
        share_close(&share);
    }
    unlink(link);
}

int mps_start(struct mps *mps, struct error *error)
{
    const struct gpu_request *request = &plan_request(mps->plan)->gpus;
    int status = 0;
    for (int rank = 0; request->mps && rank < plan_size(mps->plan) && status == 0; rank++) {
        char *folder = folder_of(mps, rank);
        if (folder && access(folder, F_OK) < 0)
            status = request->mps_shared ? join_daemon(mps, rank, folder)
                                         : start_daemon(mps, rank, folder);
        free(folder);
    }
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_NOT_FOUND)
        return error_set(error, "mps needs " CONTROL " on the PATH; it comes with NVIDIA's driver");
    return status == 0
               ? 0
               : error_set(error, "the MPS daemon did not start: \"" CONTROL " -d\" failed");
}

void mps_stop(struct mps *mps)
{
    for (int rank = 0; plan_request(mps->plan)->gpus.mps && rank < plan_size(mps->plan); rank++) {
        char *folder = folder_of(mps, rank);
        struct stat status;
        if (folder && lstat(folder, &status) == 0)
            (S_ISLNK(status.st_mode) ? leave_daemon : stop_daemon)(mps, rank, folder);
        free(folder);
    }
}

void mps_clear(struct mps *mps)
{
    while (mps->entry_count > 0)
        entry_close(&mps->entries[--mps->entry_count]);
    free(mps->entries);
}
