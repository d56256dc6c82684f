#include "launcher/io/sink.h"

#include <errno.h>
#include <event2/buffer.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <time.h>
#include <unistd.h>

enum {
    CHUNK =
        1 << 16, /* a stream reads this much at once, and stops reading with this much waiting */
    MOST_FED_WAITING = 1 << 20,
    STDIO_BLOCK = 1 << 12, /* this much at once is a full buffer, and no prompt */
};
static const struct timeval QUIET = {.tv_usec = 20000};
static const struct timeval LONGEST_WAIT = {.tv_sec = 2};

struct sink {
    struct writer *writer;
    bool is_terminal;
    struct sink_status *status;
    char *name;
    dev_t device;
    ino_t inode;
    struct event_base *base;
    struct evbuffer *labelled;

    struct stream *holder;
    TAILQ_HEAD(, stream) waiters;
    struct event *wait_timer;
    bool mid_line;

    bool full;
    TAILQ_HEAD(, stream) paused;
};

struct stream {
    int fd; /* -1 for one that is fed */
    bool ended;
    char *label; /* or NULL */
    bool stamped, ignores_lines;
    struct stream *copy; /* or NULL */
    bool source_gone;    /* it was the copy of a stream that is destroyed */
    struct sink *sink;
    struct evbuffer *pending;
    struct event *readable, *quiet;

    TAILQ_ENTRY(stream) link, pause_link;
    bool waiting, paused;
    bool show_unfinished;
    bool interrupted; /* in its present line, so that nobody waits for it again */
};

static void check_room(struct sink *sink)
{
    bool full = writer_is_full(sink->writer);
    sink->status->full_sinks += full - sink->full;
    sink->full = full;
}

static void write_buffer(struct sink *sink, struct evbuffer *buffer, size_t size)
{
    writer_add(sink->writer, buffer, size);
    sink->status->writes++;
    if (!sink->full)
        check_room(sink);
}

static void add_labelled(struct evbuffer *out, const char *label, const char *text, size_t size,
                         bool continues)
{
    size_t label_size = strlen(label), lines = 1;
    for (const char *at = text; (at = memchr(at, '\n', text + size - at)); at++)
        lines++;
    struct evbuffer_iovec room;
    if (evbuffer_reserve_space(out, (ev_ssize_t)(size + lines * label_size), &room, 1) != 1)
        alloc_checked(NULL);
    char *filled = room.iov_base;
    for (const char *line = text, *end; line < text + size; line = end, continues = false) {
        end = memchr(line, '\n', text + size - line);
        end = end ? end + 1 : text + size;
        filled = mempcpy(mempcpy(filled, label, continues ? 0 : label_size), line, end - line);
    }
    room.iov_len = filled - (char *)room.iov_base;
    evbuffer_commit_space(out, &room, 1);
}

/* For the caller to free. */
static char *stamp(const char *label)
{
    char date[64];
    time_t now = time(NULL);
    strftime(date, sizeof date, "%a %b %e %T %Y", localtime_r(&now, &(struct tm){0}));
    return alloc_printf("[%s]%s", date, label);
}

static void write_pending(struct stream *stream, const char *text, size_t size)
{
    struct sink *sink = stream->sink;
    bool continues = sink->holder == stream, ends_line = text[size - 1] == '\n';
    if (sink->mid_line && !continues && stream->label)
        evbuffer_add(sink->labelled, "\n", 1);

    if (!stream->label) {
        write_buffer(sink, stream->pending, size);
    } else {
        char *stamped = stream->stamped ? stamp(stream->label) : NULL;
        add_labelled(sink->labelled, stamped ? stamped : stream->label, text, size, continues);
        free(stamped);
        evbuffer_drain(stream->pending, size);
        write_buffer(sink, sink->labelled, evbuffer_get_length(sink->labelled));
    }
    sink->mid_line = !ends_line;
    sink->holder = ends_line ? NULL : stream;
    stream->interrupted &= !ends_line;
}

static void wait_for_turn(struct stream *stream, bool has_line)
{
    struct sink *sink = stream->sink;
    if (!stream->waiting)
        TAILQ_INSERT_TAIL(&sink->waiters, stream, link);
    stream->waiting = true;
    bool full = evbuffer_get_length(stream->pending) >= CHUNK;
    if (full)
        event_del(stream->readable);
    if ((has_line || full) && !evtimer_pending(sink->wait_timer, NULL))
        evtimer_add(sink->wait_timer, &LONGEST_WAIT);
}

/* Writes what the stream may, or has it wait. */
static void offer(struct stream *stream)
{
    struct sink *sink = stream->sink;
    size_t size = evbuffer_get_length(stream->pending);
    const char *text = (const char *)evbuffer_pullup(stream->pending, -1);
    const char *last_newline = size ? memrchr(text, '\n', size) : NULL;

    size_t ready = last_newline ? (size_t)(last_newline + 1 - text) : 0;
    if (stream->ended || stream->show_unfinished || stream->ignores_lines ||
        (!ready && (size >= CHUNK || sink->holder == stream)))
        ready = size;
    if (ready && sink->holder && sink->holder != stream && !sink->holder->interrupted) {
        wait_for_turn(stream, last_newline != NULL);
        return;
    }
    if (ready)
        write_pending(stream, text, ready);
    stream->show_unfinished = false;
    if (!stream->ended && stream->fd >= 0)
        event_add(stream->readable, NULL);
    if (stream->ended && sink->holder == stream)
        sink->holder = NULL;
}

static void serve_waiters(struct sink *sink)
{
    while (!TAILQ_EMPTY(&sink->waiters) && (!sink->holder || sink->holder->interrupted)) {
        struct stream *stream = TAILQ_FIRST(&sink->waiters);
        TAILQ_REMOVE(&sink->waiters, stream, link);
        stream->waiting = false;
        offer(stream);
    }
    if (TAILQ_EMPTY(&sink->waiters))
        evtimer_del(sink->wait_timer);
}

static void interrupt_holder(struct sink *sink)
{
    if (sink->holder)
        sink->holder->interrupted = true;
    serve_waiters(sink);
    if (!TAILQ_EMPTY(&sink->waiters))
        evtimer_add(sink->wait_timer, &LONGEST_WAIT);
}

/* While the sink is full, the holder cannot end its line. sink_resume starts the wait again. */
static void on_wait_timeout(int fd, short what, void *argument)
{
    (void)fd, (void)what;
    struct sink *sink = argument;
    if (sink->full)
        evtimer_add(sink->wait_timer, &LONGEST_WAIT);
    else
        interrupt_holder(sink);
}

static void end_stream(struct stream *stream)
{
    event_del(stream->readable);
    evtimer_del(stream->quiet);
    close(stream->fd);
    stream->ended = true;

    /* The next label must start a line. */
    size_t size = evbuffer_get_length(stream->pending);
    bool unfinished = size ? evbuffer_pullup(stream->pending, -1)[size - 1] != '\n'
                           : stream->sink->holder == stream;
    if (unfinished && stream->label)
        evbuffer_add(stream->pending, "\n", 1);
}

/* A size of 0 or less ends the stream. */
static void take_chunk(struct stream *stream, const char *chunk, ssize_t size)
{
    struct sink *sink = stream->sink;
    if (size > 0)
        evbuffer_add(stream->pending, chunk, size);
    else
        end_stream(stream);

    bool held = sink->holder == stream;
    offer(stream);
    serve_waiters(sink);

    /* A holder that is busy with a long line, or has ended it, keeps nobody waiting in vain. */
    if (held && (size >= STDIO_BLOCK || sink->holder != stream) &&
        evtimer_pending(sink->wait_timer, NULL)) {
        event_base_update_cache_time(sink->base);
        evtimer_add(sink->wait_timer, &LONGEST_WAIT);
    }
    if (size > 0 && chunk[size - 1] != '\n' && size < STDIO_BLOCK) {
        if (!evtimer_pending(stream->quiet, NULL))
            evtimer_add(stream->quiet, &QUIET);
    } else {
        evtimer_del(stream->quiet);
    }
}

/* False when there was nothing to read. */
static bool read_chunk(struct stream *stream)
{
    char chunk[CHUNK];
    ssize_t size = TEMP_FAILURE_RETRY(read(stream->fd, chunk, sizeof chunk));
    if (size < 0 && errno == EAGAIN)
        return false;
    take_chunk(stream, chunk, size);
    if (stream->copy)
        stream_feed(stream->copy, chunk, size > 0 ? size : 0);
    return size > 0;
}

void stream_feed(struct stream *stream, const char *bytes, size_t size)
{
    for (; stream; stream = stream->copy) {
        /* The rank cannot be made to wait, since the holder's output comes the same way. */
        if (stream->waiting && evbuffer_get_length(stream->pending) >= MOST_FED_WAITING)
            interrupt_holder(stream->sink);
        if (!stream->ended)
            take_chunk(stream, bytes, (ssize_t)size);
    }
}

void stream_copy_to(struct stream *stream, struct stream *copy)
{
    stream->copy = copy;
}

void stream_ignore_lines(struct stream *stream)
{
    stream->ignores_lines = true;
}

void stream_stamp_lines(struct stream *stream)
{
    for (; stream; stream = stream->copy)
        stream->stamped = true;
}

/* Of the stream or of a copy; or NULL. */
static struct sink *find_full_sink(const struct stream *stream)
{
    while (stream && !stream->sink->full)
        stream = stream->copy;
    return stream ? stream->sink : NULL;
}

static void on_readable(int fd, short what, void *argument)
{
    (void)fd, (void)what;
    struct stream *stream = argument;
    struct sink *full = find_full_sink(stream);
    if (!full) {
        read_chunk(stream);
        return;
    }
    event_del(stream->readable);
    if (!stream->paused)
        TAILQ_INSERT_TAIL(&full->paused, stream, pause_link);
    stream->paused = true;
}

/* In the order in which they were paused, so that a busy rank cannot starve the others. */
void sink_resume(struct sink *sink)
{
    if (!sink->full)
        return;
    check_room(sink);
    if (evtimer_pending(sink->wait_timer, NULL) && sink->holder &&
        (sink->holder->paused || sink->holder->fd < 0))
        evtimer_add(sink->wait_timer, &LONGEST_WAIT);
    while (!sink->full && !TAILQ_EMPTY(&sink->paused)) {
        struct stream *stream = TAILQ_FIRST(&sink->paused);
        TAILQ_REMOVE(&sink->paused, stream, pause_link);
        stream->paused = false;
        event_add(stream->readable, NULL);
        on_readable(stream->fd, EV_READ, stream);
    }
}

static void on_quiet(int fd, short what, void *argument)
{
    (void)fd, (void)what;
    struct stream *stream = argument;
    stream->show_unfinished = true;
    offer(stream);
    serve_waiters(stream->sink);
}

struct stream *stream_create(int fd, struct sink *sink, const char *label)
{
    struct stream *stream = NEW(struct stream, 1);
    *stream = (struct stream){
        .fd = fd,
        .label = label ? alloc_string(label) : NULL,
        .sink = sink,
        .pending = alloc_checked(evbuffer_new()),
        .readable =
            alloc_checked(event_new(sink->base, fd, EV_READ | EV_PERSIST, on_readable, stream)),
        .quiet = alloc_checked(evtimer_new(sink->base, on_quiet, stream)),
    };
    if (fd >= 0)
        fcntl(fd, F_SETFL, O_NONBLOCK);
    return stream;
}

void stream_watch(struct stream *stream)
{
    if (stream->fd >= 0 && !stream->ended)
        event_add(stream->readable, NULL);
}

bool stream_is_spent(const struct stream *stream)
{
    return (stream->fd >= 0 || stream->source_gone) && stream->ended && !stream->waiting &&
           !stream->paused && stream->sink->holder != stream;
}

void stream_destroy(struct stream *stream)
{
    if (stream->copy)
        stream->copy->source_gone = true;
    event_free(stream->readable);
    event_free(stream->quiet);
    evbuffer_free(stream->pending);
    free(stream->label);
    free(stream);
}

void stream_drain(struct stream *stream)
{
    /* No pipe holds more than this, unless something still writes to it. */
    for (int chunks = 0; !stream->ended && stream->fd >= 0 && chunks < 32 && read_chunk(stream);)
        chunks++;
    if (!stream->ended)
        end_stream(stream);
    offer(stream);
}

struct sink *sink_create(struct event_base *base, int fd, const struct stat *file, const char *name,
                         struct sink_status *status)
{
    struct sink *sink = NEW(struct sink, 1);
    *sink = (struct sink){
        .writer = writer_create(fd, file, &status->writers),
        .is_terminal = isatty(fd),
        .status = status,
        .name = alloc_string(name),
        .device = file->st_dev,
        .inode = file->st_ino,
        .base = base,
        .labelled = alloc_checked(evbuffer_new()),
        .wait_timer = alloc_checked(evtimer_new(base, on_wait_timeout, sink)),
    };
    TAILQ_INIT(&sink->waiters);
    TAILQ_INIT(&sink->paused);
    return sink;
}

void sink_destroy(struct sink *sink)
{
    writer_destroy(sink->writer);
    event_free(sink->wait_timer);
    evbuffer_free(sink->labelled);
    free(sink->name);
    free(sink);
}

bool sink_writes_to(const struct sink *sink, const struct stat *file)
{
    return sink->device == file->st_dev && sink->inode == file->st_ino;
}

bool sink_is_terminal(const struct sink *sink)
{
    return sink->is_terminal;
}

const char *sink_name_if_behind(const struct sink *sink)
{
    return writer_is_behind(sink->writer) ? sink->name : NULL;
}

void sink_write_lines(struct sink *sink, struct evbuffer *lines)
{
    if (evbuffer_get_length(lines) == 0)
        return;
    if (sink->mid_line)
        evbuffer_prepend(lines, "\n", 1);
    write_buffer(sink, lines, evbuffer_get_length(lines));
    sink->mid_line = false;
    sink->holder = NULL;
    serve_waiters(sink);
}

void sink_drain(struct sink *sink)
{
    serve_waiters(sink);
}

int sink_finish(struct sink *sink, struct error *error)
{
    int failure = writer_finish(sink->writer);
    if (failure)
        error_set(error, "cannot write %s: %s", sink->name, strerror(failure));
    return failure;
}
