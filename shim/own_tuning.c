#include "shim/own_tuning.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bounds.h"
#include "shim/seat.h"
#include "shim/symbols.h"
#include "shim/tuning/tuning.h"

static bool has_loaded(const char *name)
{
    char *folder = library_folder(name);
    bool found = folder;
    free(folder);
    return found;
}

/* Open MPI's OpenSHMEM runs on UCX, card or no card. */
static bool may_tune(void)
{
    return shim_has_flag(SHIM_TUNE) && has_loaded("libmpi") && !has_loaded("liboshmem");
}

static void set_variable(void *unused, const char *name, const char *value)
{
    (void)unused;
    char mark[64];
    snprintf(mark, sizeof mark, SEAT_MARK "%s", name);
    setenv(name, value, 1);
    setenv(mark, value, 1);
}

static struct tuning tuning_here(void)
{
    /* Not our own counts, which would be stale under an mpirun that the rank has started. */
    const char *size = getenv("OMPI_COMM_WORLD_SIZE"), *here = getenv("OMPI_COMM_WORLD_LOCAL_SIZE"),
               *rank = getenv(SEAT_RANK);
    bool logs = shim_has_flag(SHIM_VERBOSE) && rank && strcmp(rank, "0") == 0;
    return (struct tuning){.cards = cards_find(""),
                           .one_node = size && here && strcmp(size, here) == 0,
                           .closed = shim_has_flag(SHIM_LOCAL_JOB),
                           .set = set_variable,
                           .log = logs ? stderr : NULL};
}

void own_tuning_before_mpi(void)
{
    char *libraries = may_tune() ? library_folder("libopen-pal.") : NULL;
    if (!libraries)
        return;
    struct tuning tuning = tuning_here();
    struct parameters chosen = parameters_of_open_mpi(libraries, environ);
    tuning_of_open_mpi(&tuning, &chosen);
    parameters_clear(&chosen);
    free(libraries);
}

void own_tuning_before_ucx(void)
{
    char *libraries = may_tune() ? library_folder("libucs.") : NULL;
    if (!libraries)
        return;
    struct tuning tuning = tuning_here();
    struct parameters chosen = parameters_of_ucx(libraries, ".", environ);
    tuning_of_ucx(&tuning, &chosen);
    parameters_clear(&chosen);
    free(libraries);
}
