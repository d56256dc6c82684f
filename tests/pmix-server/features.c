/* An MPI program that uses one feature that depends on the launcher, for any MPI library.
 *
 *     features NAME
 *
 * Each rank that takes part prints "rank=R" and what it found. */
#define _GNU_SOURCE
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank, size;

static int sum_ranks(MPI_Comm comm)
{
    int sum;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
    return sum;
}

static void world(void)
{
    int found, *app, neighbours;
    MPI_Comm node;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &app, &found);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Comm_free(&node);
    printf("rank=%d size=%d sum=%d app=%d node=%d pid=%d\n", rank, size, sum_ranks(MPI_COMM_WORLD),
           found ? *app : -1, neighbours, getpid());
}

static void abort_job(void)
{
    if (rank == 1)
        MPI_Abort(MPI_COMM_WORLD, 42);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void desert(void)
{
    if (rank == 1)
        exit(0);
    pause();
}

static void wait_for_signal(void)
{
    world();
    pause();
}

static void print_variables(void)
{
    for (char **variable = environ; *variable; variable++)
        puts(*variable);
}

static void names(void)
{
    char port[MPI_MAX_PORT_NAME] = "the-port", before[MPI_MAX_PORT_NAME] = "",
         after[MPI_MAX_PORT_NAME] = "";
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    if (rank == 0)
        MPI_Publish_name("ocean", MPI_INFO_NULL, port);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Lookup_name("ocean", MPI_INFO_NULL, before);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        MPI_Unpublish_name("ocean", MPI_INFO_NULL, port);
    MPI_Barrier(MPI_COMM_WORLD);
    int status = MPI_Lookup_name("ocean", MPI_INFO_NULL, after);
    printf("rank=%d before=%s after=%s\n", rank, before, status == MPI_SUCCESS ? after : "none");
}

/* Rank 0 accepts, and rank 1 connects. */
static void meet(void)
{
    char port[MPI_MAX_PORT_NAME] = "";
    if (rank == 0)
        MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Bcast(port, sizeof port, MPI_CHAR, 0, MPI_COMM_WORLD);
    MPI_Comm other;
    (rank == 0 ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other);
    printf("rank=%d met=%d\n", rank, sum_ranks(other));
    MPI_Comm_disconnect(&other);
}

/* Each rank hands its number to the next, through a window of each kind and through a file. */
static void pass_on(void)
{
    int next = (rank + 1) % size, created = -1, *allocated, *shared, *theirs, unit, from_file = -1;
    MPI_Aint bytes;
    MPI_Win windows[3];
    MPI_Win_create(&created, sizeof(int), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &windows[0]);
    MPI_Win_allocate(sizeof(int), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &allocated, &windows[1]);
    MPI_Win_allocate_shared(sizeof(int), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &shared, &windows[2]);
    MPI_Win_shared_query(windows[2], next, &bytes, &unit, &theirs);
    for (int i = 0; i < 3; i++) {
        MPI_Win_fence(0, windows[i]);
        if (i == 2)
            *theirs = rank;
        else
            MPI_Put(&rank, 1, MPI_INT, next, 0, 1, MPI_INT, windows[i]);
        MPI_Win_fence(0, windows[i]);
    }

    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "passed", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, (MPI_Offset)sizeof(int) * next, &rank, 1, MPI_INT,
                          MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_sync(file);
    MPI_File_read_ordered(file, &from_file, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    printf("rank=%d passed=%d,%d,%d,%d\n", rank, created, *allocated, *shared, from_file);
    for (int i = 0; i < 3; i++)
        MPI_Win_free(&windows[i]);
}

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
/* With no MPI_Init: a communicator of every rank, or of the even ones. */
static int session(int stride)
{
    MPI_Session own;
    MPI_Group all, some;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &own);
    MPI_Group_from_session_pset(own, "mpi://WORLD", &all);
    MPI_Group_rank(all, &rank);
    MPI_Group_size(all, &size);
    MPI_Group_range_incl(all, 1, (int[][3]){{0, size - 1, stride}}, &some);
    if (rank % stride == 0) {
        MPI_Comm comm;
        MPI_Comm_create_from_group(some, "features", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
        MPI_Comm_size(comm, &size);
        printf("rank=%d size=%d sum=%d\n", rank, size, sum_ranks(comm));
        MPI_Comm_free(&comm);
    }
    MPI_Group_free(&some);
    MPI_Group_free(&all);
    return MPI_Session_finalize(&own);
}
#else
static int session(int stride)
{
    (void)stride;
    return fputs("this library has no sessions\n", stderr);
}
#endif

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*use)(void);
    } features[] = {{"world", world},
                    {"abort", abort_job},
                    {"desert", desert},
                    {"names", names},
                    {"meet", meet},
                    {"pass-on", pass_on},
                    {"wait", wait_for_signal},
                    {"variables", print_variables}};
    const char *name = argc > 1 ? argv[1] : "world";
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (strcmp(name, "session") == 0 || strcmp(name, "half-session") == 0)
        return session(*name == 'h' ? 2 : 1);

    for (size_t i = 0; i < sizeof features / sizeof *features; i++) {
        if (strcmp(name, features[i].name) != 0)
            continue;
        MPI_Init(&argc, &argv);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        MPI_Comm_size(MPI_COMM_WORLD, &size);
        features[i].use();
        return MPI_Finalize();
    }
    return fprintf(stderr, "there is no feature %s\n", name);
}
