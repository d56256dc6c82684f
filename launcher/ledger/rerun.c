#include "launcher/ledger/rerun.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/words.h"

#define MARK "RANKSEAT_RERUN"

struct rerun {
    struct words argv, environment;
    char *program;
    int folder;
    off_t input_offset; /* -1 for a stream, which goes on where it is */
    struct rlimit open_files;
    struct sigaction broken_pipe;
    sigset_t blocked;
    cpu_set_t cpus[MAX_CPUS / CPU_SETSIZE];
};

bool rerun_is_under_way(void)
{
    bool marked = getenv(MARK) != NULL;
    unsetenv(MARK);
    return marked;
}

struct rerun *rerun_prepare(char **argv)
{
    struct rerun *rerun = NEW(struct rerun, 1);
    words_add_copies(&rerun->argv, argv);
    words_add_copies(&rerun->environment, environ);
    words_add(&rerun->environment, alloc_string(MARK "=1"));
    rerun->program = realpath("/proc/self/exe", NULL);
    rerun->folder = open(".", O_PATH | O_CLOEXEC);
    rerun->input_offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
    getrlimit(RLIMIT_NOFILE, &rerun->open_files);
    sigaction(SIGPIPE, NULL, &rerun->broken_pipe);
    sigprocmask(SIG_SETMASK, NULL, &rerun->blocked);
    sched_getaffinity(0, sizeof rerun->cpus, rerun->cpus);
    return rerun;
}

void rerun_destroy(struct rerun *rerun)
{
    if (!rerun)
        return;
    words_clear(&rerun->argv);
    words_clear(&rerun->environment);
    free(rerun->program);
    close(rerun->folder);
    free(rerun);
}

int rerun_start(struct rerun *rerun, struct error *error)
{
    if (rerun->input_offset >= 0)
        lseek(STDIN_FILENO, rerun->input_offset, SEEK_SET);
    setrlimit(RLIMIT_NOFILE, &rerun->open_files);
    sigaction(SIGPIPE, &rerun->broken_pipe, NULL);
    sigprocmask(SIG_SETMASK, &rerun->blocked, NULL);
    sched_setaffinity(0, sizeof rerun->cpus, rerun->cpus);
    fflush(NULL);
    /* By its own name where it can, which is what ps and pkill go by. */
    if (fchdir(rerun->folder) == 0)
        execve(rerun->program ? rerun->program : "/proc/self/exe", rerun->argv.list,
               rerun->environment.list);
    return error_set(error, "cannot run the job again: %s", strerror(errno));
}
