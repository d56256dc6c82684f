/* A PMPI profiler, to be preloaded. */
#include <stdio.h>

int PMPI_Init(int *argc, char ***argv);
int MPI_Init(int *argc, char ***argv);

int MPI_Init(int *argc, char ***argv)
{
    puts("profiled");
    return PMPI_Init(argc, argv);
}
