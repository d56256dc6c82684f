/* Where each rank's standard input comes from, and where its output goes. */
#ifndef IO_STREAMS_H
#define IO_STREAMS_H

#include "launcher/io/relay.h"
#include "launcher/job/launch.h"

struct streams;

/* Opens every output file, so that a bad name stops the job before it starts. Relative names start
 * from folder, a descriptor that it takes over, or AT_FDCWD. */
struct streams *streams_create(const struct launch *launch, int folder, struct relay *relay,
                               struct error *error);
void streams_destroy(struct streams *streams);

/* The rank's three descriptors, for the caller to close; -1 for those not opened after a failure.
 */
int streams_open_rank(struct streams *streams, int rank, int fds[3], struct error *error);

/* The parts of that, for ranks on other hosts. The input is the file or the launcher's own, as it
 * is. */
int streams_open_input(const struct streams *streams, int rank, struct error *error);
/* The rank's stream fd is read from source, or fed when that is -1. NULL when it is discarded. */
struct stream *streams_add_output(struct streams *streams, int rank, int fd, int source);

#endif
