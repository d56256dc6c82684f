/* The benchmark's MPI program.
 *
 *     work crash        the last rank prints the time, in ns of CLOCK_MONOTONIC, and is killed
 *     work print        prints a million lines, and then the ms that they took
 *     work ping-pong    prints the latency in microseconds, and the bandwidth in MB/s
 *     work spawn N      prints the ms that it takes to spawn N children and hear from them all */
#define _GNU_SOURCE
#include <math.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int rank, size;

static void crash(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == size - 1) {
        /* For the others to leave the barrier. */
        usleep(200000);
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        printf("crash at %lld\n", now.tv_sec * 1000000000LL + now.tv_nsec);
        fflush(stdout);
        raise(SIGKILL);
    }
    pause();
}

static void print(void)
{
    double start = MPI_Wtime();
    for (int line = 0; line < 1000000; line++)
        printf("line %d\n", line);
    fflush(stdout);
    printf("printed in %f\n", (MPI_Wtime() - start) * 1e3);
}

/* Seconds one way, in the quickest of some batches, which other work has disturbed least. Each side
 * counts up the last byte, so that a lost message shows. */
static double bounce(int bytes, int batches, int rounds)
{
    unsigned char *message = calloc(bytes, 1);
    memset(message, 1, bytes - 1);
    double least = HUGE_VAL;
    for (int batch = 0; batch < batches; batch++) {
        double start = MPI_Wtime();
        for (int step = 0; step < 2 * rounds; step++) {
            message[bytes - 1] += step % 2 == rank;
            if (step % 2 == rank)
                MPI_Send(message, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD);
            else
                MPI_Recv(message, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
        double seconds = (MPI_Wtime() - start) / (2 * rounds);
        least = seconds < least ? seconds : least;
    }
    if (message[bytes - 1] != (unsigned char)(2 * rounds * batches))
        MPI_Abort(MPI_COMM_WORLD, 1);
    free(message);
    return least;
}

/* Returns how many children took part. */
static int hear_children(MPI_Comm other, int is_child)
{
    int heard = 0;
    MPI_Allreduce(&is_child, &heard, 1, MPI_INT, MPI_SUM, other);
    return heard;
}

static void spawn(const char *program, int count)
{
    MPI_Comm children;
    double start = MPI_Wtime();
    MPI_Comm_spawn(program, MPI_ARGV_NULL, count, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children,
                   MPI_ERRCODES_IGNORE);
    if (hear_children(children, 0) == count)
        printf("spawn %f\n", (MPI_Wtime() - start) * 1e3);
    MPI_Comm_disconnect(&children);
}

int main(int argc, char **argv)
{
    enum { LARGE = 4 << 20 };
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm parent;
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL) {
        hear_children(parent, 1);
        MPI_Comm_disconnect(&parent);
        return MPI_Finalize();
    }
    if (argc > 2 && strcmp(argv[1], "spawn") == 0) {
        spawn(argv[0], (int)strtol(argv[2], NULL, 10));
        return MPI_Finalize();
    }
    if (argc > 1 && strcmp(argv[1], "crash") == 0)
        crash();
    if (argc > 1 && strcmp(argv[1], "print") == 0) {
        print();
        return MPI_Finalize();
    }
    double latency = bounce(8, 200, 500), large = bounce(LARGE, 100, 1);
    if (rank == 0)
        printf("latency %f bandwidth %f\n", latency * 1e6, LARGE / large / 1e6);
    return MPI_Finalize();
}
