/* Computes pi with MPI and OpenMP. It does the same work under any layout, so layouts can be timed.
 */
#include <mpi.h>
#include <stdio.h>

enum { STEPS = 200000000 };

int main(int argc, char **argv)
{
    int provided, rank, size;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    double start = MPI_Wtime(), part = 0, sum;
#pragma omp parallel for reduction(+ : part)
    for (int i = rank; i < STEPS; i += size) {
        double x = (i + 0.5) / STEPS;
        part += 4 / (1 + x * x);
    }
    MPI_Reduce(&part, &sum, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("pi is %.8f, found in %.2f s\n", sum / STEPS, MPI_Wtime() - start);
    return MPI_Finalize();
}
