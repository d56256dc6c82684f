#include "launcher/backends/engine/dispatch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct dispatch {
    int fd, queue[2];
    struct frame_reader *reader;
    struct streams *streams;
    struct stream *(*outputs)[2]; /* by rank; each is made when it is first needed */
};

static void enqueue(const struct dispatch *dispatch, struct frame frame)
{
    if (TEMP_FAILURE_RETRY(write(dispatch->queue[1], &frame, sizeof frame)) < 0)
        free(frame.text);
}

static void on_frame(void *context, int rank, enum frame_kind kind, const char *bytes, size_t size)
{
    struct dispatch *dispatch = context;
    if (kind != FRAME_STDOUT && kind != FRAME_STDERR) {
        enqueue(dispatch, (struct frame){rank, kind, alloc_string(bytes)});
        return;
    }
    struct stream **stream = &dispatch->outputs[rank][kind == FRAME_STDERR];
    if (!*stream && size > 0)
        *stream = streams_add_output(dispatch->streams, rank,
                                     kind == FRAME_STDOUT ? STDOUT_FILENO : STDERR_FILENO, -1);
    if (*stream)
        stream_feed(*stream, bytes, size);
}

static bool read_some(void *argument)
{
    struct dispatch *dispatch = argument;
    bool more = frame_reader_read(dispatch->reader, dispatch->fd);
    if (!more)
        enqueue(dispatch, (struct frame){-1});
    return more;
}

struct dispatch *dispatch_create(int fd, int ranks, struct relay *relay, struct streams *streams,
                                 struct error *error)
{
    int queue[2];
    if (pipe2(queue, O_CLOEXEC) < 0) {
        error_set(error, "cannot pass output on: %s", strerror(errno));
        return NULL;
    }
    fcntl(queue[0], F_SETFL, O_NONBLOCK);
    struct dispatch *dispatch = NEW(struct dispatch, 1);
    *dispatch = (struct dispatch){fd,
                                  {queue[0], queue[1]},
                                  frame_reader_create(ranks, on_frame, dispatch),
                                  streams,
                                  alloc_zeroed(ranks, sizeof *dispatch->outputs)};
    relay_add_reader(relay, fd, read_some, dispatch);
    return dispatch;
}

int dispatch_fd(const struct dispatch *dispatch)
{
    return dispatch->queue[0];
}

bool dispatch_read(struct dispatch *dispatch, struct frame *frame)
{
    return read(dispatch->queue[0], frame, sizeof *frame) == sizeof *frame;
}

void dispatch_stop(struct dispatch *dispatch)
{
    for (struct frame frame; dispatch_read(dispatch, &frame);)
        free(frame.text);
    close(dispatch->queue[0]);
}

void dispatch_destroy(struct dispatch *dispatch)
{
    close(dispatch->fd);
    close(dispatch->queue[1]);
    frame_reader_destroy(dispatch->reader);
    free(dispatch->outputs);
    free(dispatch);
}
