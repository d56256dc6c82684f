/* Prints where each rank and each of its OpenMP threads is, as the kernel sees it.
 *
 *     rankseat run -n 2 --omp examples/mpi/where
 */
#define _GNU_SOURCE
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The CPUs that the calling thread may run on, such as "0-3,8". */
static void read_allowed_cpus(char *list, size_t size)
{
    static const char key[] = "Cpus_allowed_list:\t";
    char line[4096];
    snprintf(list, size, "?");
    FILE *status = fopen("/proc/thread-self/status", "r");
    if (!status)
        return;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, key, strlen(key)) == 0)
            snprintf(list, size, "%.*s", (int)strcspn(line + strlen(key), "\n"),
                     line + strlen(key));
    fclose(status);
}

static void print_threads(int rank, int size, const char *host)
{
    const char *gpus = getenv("RANKSEAT_GPUS");
#pragma omp parallel for ordered schedule(static, 1)
    for (int thread = 0; thread < omp_get_max_threads(); thread++) {
        char cpus[4096];
        unsigned cpu = 0, numa_node = 0;
        read_allowed_cpus(cpus, sizeof cpus);
        syscall(SYS_getcpu, &cpu, &numa_node, NULL);
#pragma omp ordered
        printf("rank %d of %d on %s, thread %d: CPUs %s, now on CPU %u of NUMA node %u%s%s\n", rank,
               size, host, thread, cpus, cpu, numa_node, gpus && *gpus ? ", GPUs " : "",
               gpus ? gpus : "");
    }
    fflush(stdout);
}

int main(int argc, char **argv)
{
    int provided, rank, size, length;
    char host[MPI_MAX_PROCESSOR_NAME];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Get_processor_name(host, &length);

    for (int turn = 0; turn < size; turn++) {
        if (turn == rank)
            print_threads(rank, size, host);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
