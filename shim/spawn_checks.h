/* What the shim does around MPI_Comm_spawn and its multiple form. */
#ifndef SHIM_SPAWN_CHECKS_H
#define SHIM_SPAWN_CHECKS_H

#include <stdint.h>

/* Under an engine, the root warns once that the children will have no seats. */
void spawn_checks_before(int root, uintptr_t communicator);
/* When a spawn fails, Open MPI 4 returns the error at the root alone, and the communicator's other
 * ranks wait for ever. This lets them fail too. */
void spawn_checks_after(int result, int root, uintptr_t communicator);

#endif
