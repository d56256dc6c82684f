/* How the streams of many ranks take turns at one file.
 *
 * A stream passes on whole lines. It shows an unfinished one, such as a prompt, after a moment of
 * quiet, and then holds the sink until the line ends. The others wait for that, but not for ever,
 * since the holder may be waiting for them.
 *
 * So a sink is free, held, or held by a stream that has been interrupted, which counts as free
 * until that stream ends its line. A stream that has something to write while the sink is held is
 * in the queue of waiters; every change of holder is followed by serving that queue.
 *
 * While a slow reader keeps a sink full, its streams are not read, which slows their ranks. */
#ifndef IO_SINK_H
#define IO_SINK_H

#include <event2/buffer.h>
#include <event2/event.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "launcher/io/relay.h"
#include "launcher/io/writer.h"

/* What the sinks tell the launcher's main thread. */
struct sink_status {
    struct writer_terms writers;
    atomic_ulong writes;
    atomic_int full_sinks;
};

struct sink *sink_create(struct event_base *base, int fd, const struct stat *file, const char *name,
                         struct sink_status *status);
void sink_destroy(struct sink *sink);
bool sink_writes_to(const struct sink *sink, const struct stat *file);
/* When its writer may have room again: reads the streams that were paused. */
void sink_resume(struct sink *sink);
/* Its name if some bytes are not yet written, and else NULL. For any thread. */
const char *sink_name_if_behind(const struct sink *sink);
/* Writes whole lines at once, whoever holds the sink. */
void sink_write_lines(struct sink *sink, struct evbuffer *lines);
/* Writes what streams still have waiting. */
void sink_drain(struct sink *sink);
/* Waits until all is written. Returns 0 or an errno. */
int sink_finish(struct sink *sink, struct error *error);

struct stream *stream_create(int fd, struct sink *sink, const char *label);
/* On the relay's thread: starts to read it. */
void stream_watch(struct stream *stream);
/* Whether it has been read to its end and written, so that nothing refers to it any more. */
bool stream_is_spent(const struct stream *stream);
void stream_destroy(struct stream *stream);
/* Reads what there is, and ends the stream. */
void stream_drain(struct stream *stream);

#endif
