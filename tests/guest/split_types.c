/* For sockets and NUMA nodes, prints the first rank and the size of this rank's group: as Open MPI
 * splits the world, and as rankseat_color does. */
#include <mpi.h>
#include <rankseat.h>
#include <stdio.h>

static int describe(char *text, const char *name, MPI_Comm group)
{
    int rank = rankseat_rank(), first = -1, size = 0;
    if (group != MPI_COMM_NULL) {
        MPI_Allreduce(&rank, &first, 1, MPI_INT, MPI_MIN, group);
        MPI_Comm_size(group, &size);
    }
    return sprintf(text, " %s=%d+%d", name, first, size);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm socket, numa, our_socket, our_numa;
    MPI_Comm_split_type(MPI_COMM_WORLD, OMPI_COMM_TYPE_SOCKET, 0, MPI_INFO_NULL, &socket);
    MPI_Comm_split_type(MPI_COMM_WORLD, OMPI_COMM_TYPE_NUMA, 0, MPI_INFO_NULL, &numa);
    MPI_Comm_split(MPI_COMM_WORLD, rankseat_color(RANKSEAT_PACKAGE), 0, &our_socket);
    MPI_Comm_split(MPI_COMM_WORLD, rankseat_color(RANKSEAT_NUMA), 0, &our_numa);

    char line[256], *end = line;
    end += describe(end, "socket", socket);
    end += describe(end, "numa", numa);
    end += describe(end, "our_socket", our_socket);
    describe(end, "our_numa", our_numa);
    printf("rank=%d%s\n", rankseat_rank(), line);
    return MPI_Finalize();
}
