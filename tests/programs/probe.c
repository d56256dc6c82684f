/* An MPI program that prints what the kernel says about it, and misbehaves on request.
 *
 *     probe [ACTION[@RANK]]...
 *
 * It knows nothing of rankseat. Its line tells, among other things, how many ranks MPI sees on its
 * socket, the CPUs of a helper thread, and the NUMA nodes of pages that it touches, as a mask. */
#define _GNU_SOURCE
#include <mpi.h>
#include <numaif.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { TEXT = 256, PAGES = 64 };

static char **actions;
static pthread_barrier_t meeting;
static char helper_cpus[TEXT] = "-";

static bool asked(const char *action)
{
    const char *rank = getenv("PMIX_RANK") ? getenv("PMIX_RANK") : getenv("PMI_RANK");
    char own[TEXT];
    snprintf(own, sizeof own, "%s@%s", action, rank ? rank : "0");
    for (char **word = actions; *word; word++)
        if (strcmp(*word, action) == 0 || strcmp(*word, own) == 0)
            return true;
    return false;
}

static void unbind(void)
{
    cpu_set_t all;
    memset(&all, 0xff, sizeof all);
    sched_setaffinity(0, sizeof all, &all);
}

static void read_cpus(char *list)
{
    char line[4096];
    FILE *status = fopen("/proc/thread-self/status", "r");
    while (fgets(line, sizeof line, status) && sscanf(line, "Cpus_allowed_list: %255s", list) != 1)
        ;
    fclose(status);
}

static void *stray(void *unused)
{
    unbind();
    pthread_barrier_wait(&meeting);
    pthread_barrier_wait(&meeting);
    read_cpus(helper_cpus);
    return unused;
}

/* The policy as /proc shows it, such as "bind:1", and the nodes of fresh pages as a mask. */
static unsigned long read_memory(char *policy)
{
    char line[4096];
    FILE *maps = fopen("/proc/self/numa_maps", "r");
    if (!maps || !fgets(line, sizeof line, maps) || sscanf(line, "%*s %255s", policy) != 1)
        snprintf(policy, TEXT, "default");
    if (maps)
        fclose(maps);

    long size = sysconf(_SC_PAGESIZE);
    char *pages =
        mmap(NULL, PAGES * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    unsigned long nodes = 0;
    for (int page = 0; page < PAGES; page++) {
        int node = 0;
        pages[page * size] = 1;
        get_mempolicy(&node, NULL, 0, pages + page * size, MPOL_F_NODE | MPOL_F_ADDR);
        nodes |= 1UL << node;
    }
    return nodes;
}

static int count_socket_neighbours(void)
{
    MPI_Comm socket;
    int count = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, OMPI_COMM_TYPE_SOCKET, 0, MPI_INFO_NULL, &socket);
    if (socket != MPI_COMM_NULL)
        MPI_Comm_size(socket, &count);
    return count;
}

static void describe(void)
{
    int rank, size, sum, found, *app;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &app, &found);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);

    char cpus[TEXT], policy[TEXT];
    read_cpus(cpus);
    unsigned long pages = read_memory(policy);
    const char *gpus = getenv("CUDA_VISIBLE_DEVICES");
    printf(
        "rank=%d size=%d app=%d sum=%d socket=%d cpus=%s helper=%s policy=%s pages=%lx gpus=%s\n",
        rank, size, found ? *app : -1, sum, count_socket_neighbours(), cpus, helper_cpus, policy,
        pages, gpus ? gpus : "unset");
    fflush(stdout);
}

int main(int argc, char **argv)
{
    actions = argv + 1;
    if (asked("absent"))
        return 0;
    if (asked("unbind")) {
        unbind();
        set_mempolicy(MPOL_DEFAULT, NULL, 0);
    }
    pthread_t helper;
    bool straying = asked("stray") && pthread_barrier_init(&meeting, NULL, 2) == 0 &&
                    pthread_create(&helper, NULL, stray, NULL) == 0;
    if (straying)
        pthread_barrier_wait(&meeting);

    int provided = 0;
    if (straying)
        MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    else
        MPI_Init(&argc, &argv);

    if (straying) {
        pthread_barrier_wait(&meeting);
        pthread_join(helper, NULL);
    }
    if (asked("escape"))
        unbind();
    for (int fd = 3; fd < 1024 && asked("close"); fd++)
        close(fd);
    if (asked("speak"))
        printf("last words\n");
    if (asked("misuse"))
        MPI_Send(&provided, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
    if (asked("crash"))
        raise(SIGKILL);
    if (asked("abort"))
        MPI_Abort(MPI_COMM_WORLD, 42);
    if (asked("desert"))
        _exit(0);
    describe();
    if (asked("wait"))
        pause();
    MPI_Finalize();
    return asked("fail") ? 7 : 0;
}
