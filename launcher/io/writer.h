/* Writes to one file. A pipe, a socket or a terminal has a reader that may stall, so its bytes wait
 * in a queue for a thread of its own. Any other file is written at once. */
#ifndef IO_WRITER_H
#define IO_WRITER_H

#include <event2/buffer.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/stat.h>

/* What all writers share with their owner. */
struct writer_terms {
    int trouble_fd; /* counted up when a write fails, after which that writer drops all bytes */
    int room_fd;    /* counted up when a writer that was found full takes bytes off its queue */
    atomic_size_t queue_limit;
    atomic_bool abandoned; /* no further write is begun */
};

struct writer;

/* Takes over fd. */
struct writer *writer_create(int fd, const struct stat *file, struct writer_terms *terms);
/* Takes size bytes off the front of the buffer, even when the queue is full. */
void writer_add(struct writer *writer, struct evbuffer *buffer, size_t size);
bool writer_is_full(struct writer *writer);
/* Whether some bytes are not yet written. For any thread. */
bool writer_is_behind(struct writer *writer);
/* Waits until all is written, and returns 0 or the errno of a failed write. */
int writer_finish(struct writer *writer);
void writer_destroy(struct writer *writer);

#endif
