/* Runs a command line of rankseat's twice in one process, and prints the process's state before,
 * between and after, to the files state0 to state2. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/complain.h"
#include "launcher/commands/commands.h"

static void copy_lines(const char *path, const char *prefix, FILE *out)
{
    FILE *file = fopen(path, "re");
    for (char line[4096]; file && fgets(line, sizeof line, file);)
        if (strncmp(line, prefix, strlen(prefix)) == 0)
            fputs(line, out);
    if (file)
        fclose(file);
}

static void write_state(const char *path)
{
    FILE *out = alloc_checked(fopen(path, "we"));
    char folder[4096];
    fprintf(out, "folder %s\n", getcwd(folder, sizeof folder));
    for (char **variable = environ; *variable; variable++)
        fprintf(out, "variable %s\n", *variable);
    copy_lines("/proc/self/limits", "Max", out);
    copy_lines("/proc/self/status", "Cpus_allowed_list", out);
    sigset_t blocked;
    sigprocmask(SIG_SETMASK, NULL, &blocked);
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction action;
        if (sigaction(signal, NULL, &action) == 0)
            fprintf(out, "signal %d %s %s\n", signal,
                    action.sa_handler == SIG_DFL   ? "default"
                    : action.sa_handler == SIG_IGN ? "ignored"
                                                   : "caught",
                    sigismember(&blocked, signal) ? "blocked" : "open");
    }
    fclose(out);
}

int main(int argc, char **argv)
{
    (void)argc;
    write_state("state0");
    for (int job = 1; job <= 2; job++) {
        struct command command = {0};
        int status = run_command(&command, argv + 1);
        if (status < 0)
            complain(stderr, &command.error);
        command_clear(&command);
        if (status != 0)
            return 1;
        write_state(job == 1 ? "state1" : "state2");
    }
    return 0;
}
