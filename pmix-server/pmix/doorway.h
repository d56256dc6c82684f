/* The port that ranks take for libpmix's, and that passes their bytes on. It lets libpmix start
 * only when a rank calls, keeps other users out, and acknowledges at once: libpmix leaves Nagle's
 * algorithm on, and would wait 40 ms for a delayed acknowledgement in every Open MPI job. */
#ifndef PMIX_SERVER_PMIX_DOORWAY_H
#define PMIX_SERVER_PMIX_DOORWAY_H

#include <netinet/in.h>

struct doorway;

/* Returns NULL and sets errno on failure. */
struct doorway *doorway_open(void);
void doorway_close(struct doorway *doorway);

int doorway_port(const struct doorway *doorway);
/* Readable while doorway_serve has work, and so as soon as the first rank calls. */
int doorway_fd(const struct doorway *doorway);
/* Passes on what has arrived, and never waits. Returns -1 and sets errno when a rank cannot be
 * put through. */
int doorway_serve(struct doorway *doorway, const struct sockaddr_in *library);

#endif
