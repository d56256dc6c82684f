/* When a spawn fails, Open MPI 4 returns the error at the root alone, and the communicator's other
 * ranks wait for ever. Its own mpirun hides that by ending the job. */
#ifndef SHIM_FAILED_SPAWN_H
#define SHIM_FAILED_SPAWN_H

#include <stdint.h>

/* After MPI_Comm_spawn or its multiple form: lets the other ranks fail too. Returns result. */
int failed_spawn_release_others(int result, int root, uintptr_t communicator);

#endif
