/* Splits MPI_COMM_WORLD by NUMA node and by GPU, and has each group's leader list its members.
 *
 *     mpicc split.c $(pkg-config --cflags --libs rankseat) */
#include <mpi.h>
#include <rankseat.h>
#include <stdio.h>
#include <stdlib.h>

static void show_groups(enum rankseat_scope scope, const char *name, const char *thing)
{
    int color = rankseat_color(scope), rank = rankseat_rank(), size;
    MPI_Comm group;
    MPI_Comm_split(MPI_COMM_WORLD, color < 0 ? MPI_UNDEFINED : color, rank, &group);
    if (group == MPI_COMM_NULL)
        return;

    MPI_Comm_size(group, &size);
    int *members = calloc(size, sizeof *members);
    MPI_Gather(&rank, 1, MPI_INT, members, 1, MPI_INT, 0, group);
    if (rankseat_index(scope) == 0) {
        printf("%s %s on %s: ranks", name, thing, rankseat_host_of(rank));
        for (int i = 0; i < size; i++)
            printf(" %d", members[i]);
        printf("\n");
    }
    free(members);
    MPI_Comm_free(&group);
}

int main(int argc, char **argv)
{
    if (rankseat_rank() < 0) {
        fprintf(stderr, "this process has no seat; start it with \"rankseat run\"\n");
        return 1;
    }
    MPI_Init(&argc, &argv);
    show_groups(RANKSEAT_NUMA, "NUMA node", rankseat_numa_nodes());
    show_groups(RANKSEAT_GPU, "GPU", rankseat_gpus());
    return MPI_Finalize();
}
