/* Spawns as its arguments say, and is its own child.
 *
 *     spawner [KEY=VALUE]... COUNT [COMMAND [ARGUMENT]...] [+ COUNT [COMMAND [ARGUMENT]...]]...
 *
 * KEY=VALUE are info keys, and "self" as a command is this program. Every process prints one line.
 * ROUNDS repeats the spawn in silence, and AFTER_ROUND is a command to run after each, with its
 * number in ROUND. As a child, its argument may be abort, crash, stay (until the file "go" exists)
 * or spawn. */
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_APPS = 4 };

static char *self;

static int attribute(int key)
{
    int *value, found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &found);
    return found ? *value : -1;
}

static void describe(const char *role, int sum, const char *argument)
{
    char line[4096], cpus[4096] = "?", folder[4096];
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        sscanf(line, "Cpus_allowed_list: %4095s", cpus);
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    printf("%s=%d size=%d universe=%d app=%d sum=%d cpus=%s pid=%d folder=%s argument=%s\n", role,
           rank, size, attribute(MPI_UNIVERSE_SIZE), attribute(MPI_APPNUM), sum, cpus, getpid(),
           getcwd(folder, sizeof folder), argument);
    fflush(stdout);
    if (status)
        fclose(status);
}

/* Both sides add 1 for each process. */
static int count_all(MPI_Comm other, bool is_child)
{
    MPI_Comm all;
    int sum;
    MPI_Intercomm_merge(other, is_child, &all);
    MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, all);
    MPI_Comm_free(&all);
    return sum;
}

static void spawn(MPI_Comm parents, char **words)
{
    MPI_Info info, infos[MOST_APPS];
    MPI_Info_create(&info);
    for (char *value; *words && (value = strchr(*words, '=')); words++) {
        *value++ = '\0';
        MPI_Info_set(info, *words, value);
    }
    char *commands[MOST_APPS], **arguments[MOST_APPS];
    int counts[MOST_APPS], apps = 0;
    for (; *words && apps < MOST_APPS; apps++) {
        infos[apps] = info;
        counts[apps] = (int)strtol(*words++, NULL, 10);
        const bool named = *words && strcmp(*words, "+") != 0;
        commands[apps] = named && strcmp(*words, "self") != 0 ? *words : self;
        arguments[apps] = words += named;
        while (*words && strcmp(*words, "+") != 0)
            words++;
        if (*words)
            *words++ = NULL;
    }
    const char *rounds = getenv("ROUNDS"), *after = getenv("AFTER_ROUND");
    for (long round = 1, last = rounds ? strtol(rounds, NULL, 10) : 1; round <= last; round++) {
        MPI_Comm children;
        int sum = 0;
        if (MPI_Comm_spawn_multiple(apps, commands, arguments, counts, infos, 0, parents, &children,
                                    MPI_ERRCODES_IGNORE) == MPI_SUCCESS) {
            sum = count_all(children, false);
            MPI_Comm_disconnect(&children);
        }
        if (round == last || sum == 0)
            describe("parent", sum, "");
        char number[32];
        snprintf(number, sizeof number, "%ld", round);
        setenv("ROUND", number, 1);
        if (after && system(after) != 0) // NOLINT(cert-env33-c)
            MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_Info_free(&info);
}

static void be_child(MPI_Comm parent, const char *argument)
{
    if (strcmp(argument, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (strcmp(argument, "crash") == 0)
        raise(SIGKILL);
    int sum = count_all(parent, true);
    if (!getenv("ROUNDS"))
        describe("child", sum, argument);
    if (strcmp(argument, "spawn") == 0)
        spawn(MPI_COMM_SELF, (char *[]){"1", "self", "grandchild", NULL});
    MPI_Comm_disconnect(&parent);
    while (strcmp(argument, "stay") == 0 && access("go", F_OK) < 0)
        usleep(20000);
}

int main(int argc, char **argv)
{
    self = realpath("/proc/self/exe", NULL);
    MPI_Init(&argc, &argv);
    MPI_Comm parent;
    MPI_Comm_get_parent(&parent);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (parent != MPI_COMM_NULL)
        be_child(parent, argc > 1 ? argv[1] : "");
    else if (argc > 1)
        spawn(MPI_COMM_WORLD, argv + 1);
    else
        describe("parent", 0, "");
    MPI_Finalize();
    free(self);
    return 0;
}
