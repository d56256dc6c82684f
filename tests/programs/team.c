/* An OpenMP team in an MPI program, each of whose threads prints the CPUs that the kernel reports.
 */
#define _GNU_SOURCE
#include <mpi.h>
#include <omp.h>
#include <stdio.h>

static void print_own_cpus(int rank)
{
    char line[4096], list[256] = "?";
    FILE *status = fopen("/proc/thread-self/status", "r");
    while (fgets(line, sizeof line, status) && sscanf(line, "Cpus_allowed_list: %255s", list) != 1)
        ;
    fclose(status);
    printf("%d.%d/%d@%s\n", rank, omp_get_thread_num(), omp_get_num_threads(), list);
}

int main(int argc, char **argv)
{
    /* The team is there before MPI_Init, so that the shim meets it. */
    int rank = 0, provided;
#pragma omp parallel reduction(+ : rank)
    rank += omp_get_thread_num();
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#pragma omp parallel
    print_own_cpus(rank);
    return MPI_Finalize();
}
