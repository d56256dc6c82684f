#include "shim/failed_spawn.h"

#include <dlfcn.h>
#include <stddef.h>

#include "shim/symbols.h"

enum { OPEN_MPI_ERR_SPAWN = 50 };

int failed_spawn_release_others(int result, int root, uintptr_t communicator)
{
    /* ORTE is the runtime of Open MPI before version 5. */
    if (result != OPEN_MPI_ERR_SPAWN || !symbol_find("orte_init"))
        return result;
    int (*comm_rank)(uintptr_t, int *) = symbol_require("PMPI_Comm_rank"), rank = -1;
    int (*bcast)(void *, int, void *, int, uintptr_t) = symbol_require("PMPI_Bcast");
    /* A copy relocation may have moved this object into the program. */
    void *mpi_int = dlsym(RTLD_DEFAULT, "ompi_mpi_int");
    comm_rank(communicator, &rank);
    /* They wait for the length of a string, and give up when they cannot allocate that much. */
    if (rank == root)
        bcast(&(int){-1}, 1, mpi_int ? mpi_int : symbol_require("ompi_mpi_int"), root,
              communicator);
    return result;
}
