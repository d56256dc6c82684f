/* Sorts the engine's stderr on the relay's thread: the ranks' output goes to their streams, and all
 * else to the launcher's main thread. */
#ifndef ENGINE_DISPATCH_H
#define ENGINE_DISPATCH_H

#include "launcher/backends/engine/frames.h"
#include "launcher/io/streams.h"

struct dispatch;

struct frame {
    int rank;
    enum frame_kind kind;
    char *text; /* for the reader to free; NULL when the engine's output has ended */
};

/* Before relay_start. Takes over fd. */
struct dispatch *dispatch_create(int fd, int ranks, struct relay *relay, struct streams *streams,
                                 struct error *error);
/* Readable when a frame waits. */
int dispatch_fd(const struct dispatch *dispatch);
/* False when there is no more for now. */
bool dispatch_read(struct dispatch *dispatch, struct frame *frame);
/* The first before relay_close, and the second after relay_destroy. */
void dispatch_stop(struct dispatch *dispatch);
void dispatch_destroy(struct dispatch *dispatch);

#endif
