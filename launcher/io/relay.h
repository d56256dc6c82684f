/* Passes the ranks' output on, in whole lines, on a thread of its own. A slow reader slows the
 * ranks that write to it, and never another file or the launcher's handling of signals. */
#ifndef IO_RELAY_H
#define IO_RELAY_H

#include <stdio.h>

#include "base/error.h"

struct relay;
struct sink;
struct stream;

struct relay *relay_create(struct error *error);

/* Also while the relay runs. Each takes over its descriptor. One file has one sink, however often
 * it is added. A stream is the reading end of a pipe or a pseudo-terminal. */
struct sink *relay_add_sink(struct relay *relay, int fd, const char *name, bool stale);
struct stream *relay_add_stream(struct relay *relay, int fd, struct sink *sink, const char *label);
/* Feeds all that a stream gets to another, which was added after it. */
void stream_copy_to(struct stream *stream, struct stream *copy);
/* Puts the time in front of its label, and of its copy's. */
void stream_stamp_lines(struct stream *stream);
/* Passes its bytes on as they come, without waiting for the ends of lines. */
void stream_ignore_lines(struct stream *stream);
bool sink_is_terminal(const struct sink *sink);
/* Those of the sinks that were added as stale. */
int relay_empty_stale_files(struct relay *relay, struct error *error);

/* Before relay_start. On the relay's thread, read_some is called whenever fd is readable, until it
 * returns false. It may add streams without a descriptor, and feed them; no bytes end one. */
void relay_add_reader(struct relay *relay, int fd, bool (*read_some)(void *), void *argument);
void stream_feed(struct stream *stream, const char *bytes, size_t size);

void relay_start(struct relay *relay);

/* For the launcher's own messages, which reach stderr between the ranks' lines. It never blocks. */
FILE *relay_messages(struct relay *relay);

/* Readable once a sink has failed. */
int relay_trouble_fd(const struct relay *relay);

struct relay_progress {
    unsigned long writes;
    bool held_back; /* a slow reader keeps some output from being read */
};
struct relay_progress relay_progress(struct relay *relay);

/* Once the ranks have ended: keeps more for a slow reader, so that their children can finish. */
void relay_read_ahead(struct relay *relay);

/* Once nothing of the job is left. Returns a descriptor that is readable when all is written. */
int relay_close(struct relay *relay);
/* After that. Returns 0, or the errno of a sink that failed. */
int relay_destroy(struct relay *relay, struct error *error);
/* Or else: drops what is not written, and leaves the relay and its threads behind. Returns the name
 * of a file whose reader has stalled. */
const char *relay_abandon(struct relay *relay);

#endif
