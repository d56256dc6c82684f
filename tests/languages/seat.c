/* Leaves its seat, starts MPI, and prints the CPUs that the kernel then reports. It is C and C++.
 * With SESSIONS it has no MPI_COMM_WORLD. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

static void read_cpus(char *list)
{
    char line[4096];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status) && sscanf(line, "Cpus_allowed_list: %255s", list) != 1)
        ;
    fclose(status);
}

int main(void)
{
    char before[256], after[256];
    read_cpus(before);
    cpu_set_t all;
    memset(&all, 0xff, sizeof all);
    sched_setaffinity(0, sizeof all, &all);

    MPI_Comm world = MPI_COMM_WORLD;
#ifdef SESSIONS
    MPI_Session session;
    MPI_Group group;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "seat", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &world);
#else
    MPI_Init(NULL, NULL);
#endif
    int rank, size;
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &size);
    read_cpus(after);
    printf("rank=%d size=%d before=%s cpus=%s\n", rank, size, before, after);
#ifdef SESSIONS
    MPI_Group_free(&group);
    MPI_Comm_free(&world);
    return MPI_Session_finalize(&session);
#else
    return MPI_Finalize();
#endif
}
