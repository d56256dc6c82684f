/* Which protocol a job's MPI library needs, for an engine that offers one at a time. */
#ifndef ENGINE_PROTOCOL_H
#define ENGINE_PROTOCOL_H

#include "placement/model/request.h"
#include "pmix-server/tuning/linked.h"

/* That of the first program with an MPI library that the job's commands name. So it sees through
 * "numactl ./app", "sh -c './app >log'" and a wrapper script, but not into a Python program. */
enum mpi_protocol protocol_of_job(const struct request *request, const char *folder);

/* That of the library whose mpiexec is on the PATH. */
enum mpi_protocol protocol_of_installation(void);

#endif
