#include "launcher/io/writer.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/alloc.h"

enum { BATCH = 1 << 16 };

struct writer {
    int fd;
    bool may_stall, has_thread;
    struct writer_terms *terms;
    pthread_t thread;
    atomic_int failure;
    atomic_size_t unwritten;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    struct evbuffer *queue;
    bool room_awaited, finishing;
};

static void fail(struct writer *writer, int failure)
{
    writer->failure = failure;
    eventfd_write(writer->terms->trouble_fd, 1);
}

static void write_out(struct writer *writer, struct evbuffer *buffer, size_t size)
{
    size_t left = size;
    while (left > 0 && !writer->failure && !writer->terms->abandoned) {
        int written = evbuffer_write_atmost(buffer, writer->fd, (ev_ssize_t)left);
        if (written >= 0)
            left -= written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = writer->fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            fail(writer, errno);
    }
    evbuffer_drain(buffer, left);
    writer->unwritten -= size;
}

/* Waits for bytes. False when no more will come. */
static bool take_batch(struct writer *writer, struct evbuffer *batch)
{
    pthread_mutex_lock(&writer->lock);
    while (evbuffer_get_length(writer->queue) == 0 && !writer->finishing)
        pthread_cond_wait(&writer->changed, &writer->lock);
    evbuffer_remove_buffer(writer->queue, batch, BATCH);
    if (writer->room_awaited)
        eventfd_write(writer->terms->room_fd, 1);
    writer->room_awaited = false;
    pthread_mutex_unlock(&writer->lock);
    return evbuffer_get_length(batch) > 0;
}

static void *write_queue(void *argument)
{
    struct writer *writer = argument;
    struct evbuffer *batch = alloc_checked(evbuffer_new());
    while (take_batch(writer, batch))
        write_out(writer, batch, evbuffer_get_length(batch));
    evbuffer_free(batch);
    return NULL;
}

struct writer *writer_create(int fd, const struct stat *file, struct writer_terms *terms)
{
    struct writer *writer = NEW(struct writer, 1);
    *writer = (struct writer){
        .fd = fd,
        .may_stall = S_ISFIFO(file->st_mode) || S_ISSOCK(file->st_mode) || isatty(fd),
        .terms = terms,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .queue = alloc_checked(evbuffer_new()),
    };
    return writer;
}

void writer_add(struct writer *writer, struct evbuffer *buffer, size_t size)
{
    writer->unwritten += size;
    if (writer->may_stall && !writer->has_thread && !writer->failure) {
        int failure = pthread_create(&writer->thread, NULL, write_queue, writer);
        writer->has_thread = !failure;
        if (failure)
            fail(writer, failure);
    }
    if (!writer->has_thread) {
        write_out(writer, buffer, size);
        return;
    }
    /* Copied, since moving the buffer's blocks would keep a kilobyte for each short line. */
    pthread_mutex_lock(&writer->lock);
    if (evbuffer_add(writer->queue, evbuffer_pullup(buffer, (ev_ssize_t)size), size) < 0)
        alloc_checked(NULL);
    pthread_mutex_unlock(&writer->lock);
    pthread_cond_signal(&writer->changed);
    evbuffer_drain(buffer, size);
}

bool writer_is_full(struct writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    bool full = evbuffer_get_length(writer->queue) >= writer->terms->queue_limit;
    writer->room_awaited |= full;
    pthread_mutex_unlock(&writer->lock);
    return full;
}

bool writer_is_behind(struct writer *writer)
{
    return writer->unwritten > 0;
}

int writer_finish(struct writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    writer->finishing = true;
    pthread_mutex_unlock(&writer->lock);
    pthread_cond_signal(&writer->changed);
    if (writer->has_thread)
        pthread_join(writer->thread, NULL);
    writer->has_thread = false;
    return writer->failure;
}

void writer_destroy(struct writer *writer)
{
    close(writer->fd);
    evbuffer_free(writer->queue);
    free(writer);
}
