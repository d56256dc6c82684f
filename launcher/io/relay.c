#include "launcher/io/relay.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bounds.h"
#include "launcher/io/sink.h"

/* How much may wait for one reader. */
enum { USUAL_QUEUE = 1 << 17, LONG_QUEUE = 1 << 23 };

struct relay {
    struct event_base *base;
    pthread_t thread;
    bool started;
    struct sink_status status;
    struct event *room;
    int done_fd, failure;
    struct error error; /* of that failure */

    struct sink **sinks, *message_sink;
    struct stream **streams; /* guarded by queue_lock */
    int *stale_files;
    int sink_count, stream_count, watched_count, stale_count;

    struct event *reader; /* or NULL */
    bool reader_paused;
    bool (*read_some)(void *);
    void *reader_argument;

    /* The launcher's messages queue in memory, so that saying something never blocks it. */
    FILE *messages;
    pthread_mutex_t queue_lock;
    struct evbuffer *queue;
    struct event *queued;
    atomic_bool finishing;
};

struct sink *relay_add_sink(struct relay *relay, int fd, const char *name, bool stale)
{
    struct stat file = {0};
    fstat(fd, &file);
    for (int i = 0; i < relay->sink_count; i++) {
        if (sink_writes_to(relay->sinks[i], &file)) {
            close(fd);
            return relay->sinks[i];
        }
    }
    if (stale)
        APPEND(relay->stale_files, relay->stale_count, fd);
    APPEND(relay->sinks, relay->sink_count,
           sink_create(relay->base, fd, &file, name, &relay->status));
    return relay->sinks[relay->sink_count - 1];
}

struct stream *relay_add_stream(struct relay *relay, int fd, struct sink *sink, const char *label)
{
    struct stream *stream = stream_create(fd, sink, label);
    pthread_mutex_lock(&relay->queue_lock);
    APPEND(relay->streams, relay->stream_count, stream);
    pthread_mutex_unlock(&relay->queue_lock);
    if (fd >= 0)
        eventfd_write(event_get_fd(relay->queued), 1);
    return stream;
}

static void on_reader(int fd, short what, void *argument)
{
    (void)fd, (void)what;
    struct relay *relay = argument;
    relay->reader_paused = relay->status.full_sinks > 0;
    if (relay->reader_paused || !relay->read_some(relay->reader_argument))
        event_del(relay->reader);
}

static void on_room(int fd, short what, void *argument)
{
    (void)what;
    struct relay *relay = argument;
    eventfd_read(fd, &(eventfd_t){0});
    for (int i = 0; i < relay->sink_count; i++)
        sink_resume(relay->sinks[i]);
    if (relay->reader_paused)
        event_add(relay->reader, NULL);
}

void relay_read_ahead(struct relay *relay)
{
    relay->status.writers.queue_limit = LONG_QUEUE;
    eventfd_write(relay->status.writers.room_fd, 1);
}

void relay_add_reader(struct relay *relay, int fd, bool (*read_some)(void *), void *argument)
{
    relay->read_some = read_some;
    relay->reader_argument = argument;
    relay->reader =
        alloc_checked(event_new(relay->base, fd, EV_READ | EV_PERSIST, on_reader, relay));
    event_add(relay->reader, NULL);
    /* The news of a rank's end comes this way too, behind its output. */
    relay_read_ahead(relay);
}

int relay_empty_stale_files(struct relay *relay, struct error *error)
{
    /* EINVAL: a device or a pipe, which holds nothing. */
    for (int i = 0; i < relay->stale_count; i++)
        if (ftruncate(relay->stale_files[i], 0) < 0 && errno != EINVAL)
            return error_set(error, "cannot empty an output file: %s", strerror(errno));
    return 0;
}

static ssize_t queue_message(void *argument, const char *text, size_t size)
{
    struct relay *relay = argument;
    pthread_mutex_lock(&relay->queue_lock);
    evbuffer_add(relay->queue, text, size);
    pthread_mutex_unlock(&relay->queue_lock);
    eventfd_write(event_get_fd(relay->queued), 1);
    return (ssize_t)size;
}

/* A job that spawns again and again must not keep the streams of all its ranks. */
static void watch_new_streams(struct relay *relay)
{
    if (relay->watched_count == relay->stream_count)
        return;
    int kept = 0;
    for (int i = 0; i < relay->stream_count; i++) {
        struct stream *stream = relay->streams[i];
        if (i >= relay->watched_count)
            stream_watch(stream);
        if (!relay->finishing && stream_is_spent(stream))
            stream_destroy(stream);
        else
            relay->streams[kept++] = stream;
    }
    relay->watched_count = relay->stream_count = kept;
}

static void on_queued(int fd, short what, void *argument)
{
    (void)what;
    struct relay *relay = argument;
    eventfd_t count;
    eventfd_read(fd, &count);
    struct evbuffer *text = alloc_checked(evbuffer_new());
    pthread_mutex_lock(&relay->queue_lock);
    evbuffer_add_buffer(text, relay->queue);
    watch_new_streams(relay);
    pthread_mutex_unlock(&relay->queue_lock);
    sink_write_lines(relay->message_sink, text);
    evbuffer_free(text);
}

struct relay *relay_create(struct error *error)
{
    struct relay *relay = NEW(struct relay, 1);
    int queued_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct writer_terms *writers = &relay->status.writers;
    writers->trouble_fd = eventfd(0, EFD_CLOEXEC);
    writers->room_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    writers->queue_limit = USUAL_QUEUE;
    relay->done_fd = eventfd(0, EFD_CLOEXEC);
    if (queued_fd < 0 || writers->trouble_fd < 0 || writers->room_fd < 0 || relay->done_fd < 0) {
        error_set(error, "cannot pass output on: %s", strerror(errno));
        free(relay);
        return NULL;
    }
    relay->base = alloc_checked(event_base_new());
    pthread_mutex_init(&relay->queue_lock, NULL);
    relay->queue = alloc_checked(evbuffer_new());
    relay->queued =
        alloc_checked(event_new(relay->base, queued_fd, EV_READ | EV_PERSIST, on_queued, relay));
    event_add(relay->queued, NULL);
    relay->room = alloc_checked(
        event_new(relay->base, writers->room_fd, EV_READ | EV_PERSIST, on_room, relay));
    event_add(relay->room, NULL);
    relay->messages =
        alloc_checked(fopencookie(relay, "w", (cookie_io_functions_t){.write = queue_message}));
    setvbuf(relay->messages, NULL, _IOLBF, 0);
    relay->message_sink =
        relay_add_sink(relay, fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0), "standard error", false);
    return relay;
}

static void *pass_output_on(void *argument)
{
    struct relay *relay = argument;
    /* Waiting for the streams to end would mean waiting for any process that a rank has handed its
     * output to. */
    while (!relay->finishing)
        event_base_loop(relay->base, EVLOOP_ONCE);
    for (int i = 0; i < relay->stream_count; i++)
        stream_drain(relay->streams[i]);
    for (int i = 0; i < relay->sink_count; i++)
        sink_drain(relay->sinks[i]);
    on_queued(event_get_fd(relay->queued), EV_READ, relay);
    /* Last to first, so that the first failure is the one that stays. */
    for (int i = relay->sink_count - 1; i >= 0; i--) {
        int failure = sink_finish(relay->sinks[i], &relay->error);
        relay->failure = failure ? failure : relay->failure;
    }
    eventfd_write(relay->done_fd, 1);
    return NULL;
}

void relay_start(struct relay *relay)
{
    int failure = relay->started ? 0 : pthread_create(&relay->thread, NULL, pass_output_on, relay);
    if (failure) {
        fprintf(stderr, "rankseat: cannot start a thread: %s; check ulimit -u and -v\n",
                strerror(failure));
        _exit(EXIT_REFUSED);
    }
    relay->started = true;
}

FILE *relay_messages(struct relay *relay)
{
    return relay->messages;
}

int relay_trouble_fd(const struct relay *relay)
{
    return relay->status.writers.trouble_fd;
}

struct relay_progress relay_progress(struct relay *relay)
{
    return (struct relay_progress){relay->status.writes, relay->status.full_sinks > 0};
}

int relay_close(struct relay *relay)
{
    relay_start(relay);
    fclose(relay->messages);
    relay->finishing = true;
    eventfd_write(event_get_fd(relay->queued), 1);
    return relay->done_fd;
}

const char *relay_abandon(struct relay *relay)
{
    const char *name = NULL;
    for (int i = 0; i < relay->sink_count && !name; i++)
        name = sink_name_if_behind(relay->sinks[i]);
    relay->status.writers.abandoned = true;
    return name ? name : "the output";
}

int relay_destroy(struct relay *relay, struct error *error)
{
    pthread_join(relay->thread, NULL);
    int failure = relay->failure;
    if (failure)
        *error = relay->error;
    for (int i = 0; i < relay->stream_count; i++)
        stream_destroy(relay->streams[i]);
    for (int i = 0; i < relay->sink_count; i++)
        sink_destroy(relay->sinks[i]);
    free(relay->streams);
    free(relay->sinks);
    free(relay->stale_files);
    close(event_get_fd(relay->queued));
    event_free(relay->queued);
    event_free(relay->room);
    if (relay->reader)
        event_free(relay->reader);
    evbuffer_free(relay->queue);
    event_base_free(relay->base);
    close(relay->status.writers.trouble_fd);
    close(relay->status.writers.room_fd);
    close(relay->done_fd);
    free(relay);
    return failure;
}
