#include "shim/spawn_checks.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>

#include "shim/seat.h"
#include "shim/symbols.h"

enum { OPEN_MPI_ERR_SPAWN = 50 };

static bool is_root(int root, uintptr_t communicator)
{
    int (*comm_rank)(uintptr_t, int *) = symbol_require("PMPI_Comm_rank"), rank = -1;
    comm_rank(communicator, &rank);
    return rank == root;
}

void spawn_checks_before(int root, uintptr_t communicator)
{
    static atomic_bool told;
    /* Only a job under an engine has this flag. */
    if (shim_has_flag(SHIM_WAIT_ON_ABORT) && is_root(root, communicator) &&
        !atomic_exchange(&told, true))
        fputs("rankseat: warning: MPI_Comm_spawn is left to the engine, which may refuse it; "
              "rankseat seats spawned ranks only in a job on one node\n",
              stderr);
}

void spawn_checks_after(int result, int root, uintptr_t communicator)
{
    /* ORTE is the runtime of Open MPI before version 5. */
    if (result != OPEN_MPI_ERR_SPAWN || !symbol_find("orte_init") || !is_root(root, communicator))
        return;
    int (*bcast)(void *, int, void *, int, uintptr_t) = symbol_require("PMPI_Bcast");
    /* A copy relocation may have moved this object into the program. */
    void *mpi_int = dlsym(RTLD_DEFAULT, "ompi_mpi_int");
    /* The others wait for the length of a string, and give up when they cannot allocate that much.
     */
    bcast(&(int){-1}, 1, mpi_int ? mpi_int : symbol_require("ompi_mpi_int"), root, communicator);
}
