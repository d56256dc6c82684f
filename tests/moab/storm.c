/* storm SEED VERBS WORKERS PROGRAM USER FOLDER
 *
 * Runs random verbs on a few jobs at a time, and prints "VERB ID STATUS" or "VERB ID killed" for
 * each. A verb is killed at a random one of its system calls, not after a random time, so that the
 * points are spread over its whole work however busy the machine is. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum { VERBS_A_JOB = 10, JOBS_IN_PLAY = 6, NODES = 4 };

enum verb { SUBMIT, START, QUERY, MODIFY, SUSPEND, RESUME, CANCEL, REQUEUE, CLUSTER, VERB_COUNT };
static const struct {
    char *name;
    int percent;
} VERBS[VERB_COUNT] = {{"job-submit", 32}, {"job-start", 42},  {"workload-query", 8},
                       {"job-modify", 5},  {"job-suspend", 3}, {"job-resume", 5},
                       {"job-cancel", 2},  {"job-requeue", 2}, {"cluster-query", 1}};

static char *program, *user, *folder;
/* Shared by the workers: how long each verb has been of late, when it succeeded. */
static _Atomic long *lengths;

/* Returns a wait status. *stops counts up at each entry to a system call and each return. */
static int trace(char *const *command, long kill_at, long *stops)
{
    pid_t child = fork();
    if (child == 0) {
        int nowhere = open("/dev/null", O_WRONLY);
        dup2(nowhere, STDOUT_FILENO);
        dup2(nowhere, STDERR_FILENO);
        if (ptrace(PTRACE_TRACEME, 0, 0, 0) == 0)
            execv(program, command);
        _exit(1);
    }
    if (child < 0)
        exit(1);
    int status;
    while (waitpid(child, &status, 0) > 0 && WIFSTOPPED(status)) {
        if (++*stops == kill_at)
            kill(child, SIGKILL);
        else
            ptrace(PTRACE_SYSCALL, child, 0, WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status));
    }
    return status;
}

static void run_verb(enum verb verb, long job, long node_number, double point)
{
    char id[32], node[32], name[48], owner[300], script[4200], start_in[4200];
    snprintf(id, sizeof id, "Moab.%ld", job);
    snprintf(node, sizeof node, "n%ld", node_number);
    snprintf(name, sizeof name, "NAME=%s", id);
    snprintf(owner, sizeof owner, "UNAME=%s", user);
    snprintf(script, sizeof script, "EXEC=%s/script", folder);
    snprintf(start_in, sizeof start_in, "IWD=%s", folder);
    char *command[7] = {program, VERBS[verb].name, id};
    if (verb == SUBMIT)
        memcpy(command + 2, (char *[]){name, owner, script, start_in}, 4 * sizeof *command);
    else if (verb == START)
        command[3] = node, command[4] = user;
    else if (verb == MODIFY)
        command[3] = "Account=a";
    else if (verb == QUERY || verb == CLUSTER)
        command[2] = NULL;

    long stops = 0, kill_at = (long)(point * (double)(lengths[verb] ? lengths[verb] : 500));
    int status = trace(command, kill_at, &stops);
    /* A verb that waits for the store is longer, and one that is repeated shorter. */
    if (status == 0)
        lengths[verb] = lengths[verb] ? (3 * lengths[verb] + stops) / 4 : stops;
    if (stops == kill_at)
        printf("%s %s killed\n", VERBS[verb].name, id);
    else
        printf("%s %s %d\n", VERBS[verb].name, id, WIFEXITED(status) ? WEXITSTATUS(status) : -1);
}

int main(int argc, char **argv)
{
    if (argc != 7)
        return 2;
    long seed = strtol(argv[1], NULL, 10), verbs = strtol(argv[2], NULL, 10),
         workers = strtol(argv[3], NULL, 10);
    program = argv[4], user = argv[5], folder = argv[6];

    lengths = mmap(NULL, VERB_COUNT * sizeof *lengths, PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (lengths == MAP_FAILED)
        return 1;

    unsigned short random[3] = {seed, seed >> 16, 0x330e};
    for (long turn = 0; turn < verbs; turn++) {
        enum verb verb = SUBMIT;
        for (long die = nrand48(random) % 100; die >= VERBS[verb].percent; verb++)
            die -= VERBS[verb].percent;
        long job = turn / VERBS_A_JOB + nrand48(random) % JOBS_IN_PLAY;
        long node = (job + (nrand48(random) % 8 == 0)) % NODES;
        /* Most often near the end, where a verb commits. At 0 it is left to finish. */
        double share = erand48(random);
        double point = nrand48(random) % 3 == 0 ? 0 : 1.1 - 0.8 * share * share;

        if (turn >= workers)
            wait(NULL);
        if (fork() == 0) {
            run_verb(verb, job, node, point);
            return 0;
        }
    }
    while (wait(NULL) > 0)
        ;
    return 0;
}
