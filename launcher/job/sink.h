/* How the streams of many ranks take turns at one file.
 *
 * A stream passes on whole lines. It shows an unfinished one, such as a prompt, after a moment of
 * quiet, and then holds the sink until the line ends. The others wait for that, but not for ever,
 * since the holder may be waiting for them. */
#ifndef LAUNCHER_SINK_H
#define LAUNCHER_SINK_H

#include <event2/event.h>
#include <sys/stat.h>

#include "launcher/job/relay.h"

struct stream;

/* A label: none is written, but the stream's text starts a line and does not wait for one. */
enum { OWN_LINES = -2 };

/* Counts up trouble_fd when a write fails, and drops all output from then on. */
struct sink *sink_create(struct event_base *base, int fd, const struct stat *file, const char *name,
                         int trouble_fd);
void sink_destroy(struct sink *sink);
bool sink_writes_to(const struct sink *sink, const struct stat *file);
/* Returns 0 or an errno. */
int sink_failure(const struct sink *sink, struct error *error);
/* Writes what streams still have waiting. */
void sink_drain(struct sink *sink);

struct stream *stream_create(int fd, struct sink *sink, int label);
void stream_destroy(struct stream *stream);
bool stream_ended(const struct stream *stream);
/* Reads what there is, and ends the stream. */
void stream_drain(struct stream *stream);

#endif
