#include "launcher/backends/engine/dispatch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct dispatch {
    int fd, news[2];
    struct frame_reader *reader;
    struct streams *streams;
    struct stream *(*outputs)[2]; /* by rank; each is made when it is first needed */
};

static void tell(const struct dispatch *dispatch, struct news news)
{
    if (TEMP_FAILURE_RETRY(write(dispatch->news[1], &news, sizeof news)) < 0)
        free(news.text);
}

static void on_frame(void *context, int rank, enum frame_kind kind, const char *bytes, size_t size)
{
    struct dispatch *dispatch = context;
    if (kind != FRAME_STDOUT && kind != FRAME_STDERR) {
        tell(dispatch, (struct news){rank, kind, alloc_string(bytes)});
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
        tell(dispatch, (struct news){-1});
    return more;
}

struct dispatch *dispatch_create(int fd, int ranks, struct relay *relay, struct streams *streams,
                                 struct error *error)
{
    int news[2];
    if (pipe2(news, O_CLOEXEC) < 0) {
        error_set(error, "cannot pass output on: %s", strerror(errno));
        return NULL;
    }
    fcntl(news[0], F_SETFL, O_NONBLOCK);
    struct dispatch *dispatch = NEW(struct dispatch, 1);
    *dispatch = (struct dispatch){fd,
                                  {news[0], news[1]},
                                  frame_reader_create(ranks, on_frame, dispatch),
                                  streams,
                                  alloc_zeroed(ranks, sizeof *dispatch->outputs)};
    relay_add_reader(relay, fd, read_some, dispatch);
    return dispatch;
}

int dispatch_fd(const struct dispatch *dispatch)
{
    return dispatch->news[0];
}

bool dispatch_read(struct dispatch *dispatch, struct news *news)
{
    return read(dispatch->news[0], news, sizeof *news) == sizeof *news;
}

void dispatch_stop(struct dispatch *dispatch)
{
    for (struct news news; dispatch_read(dispatch, &news);)
        free(news.text);
    close(dispatch->news[0]);
}

void dispatch_destroy(struct dispatch *dispatch)
{
    close(dispatch->fd);
    close(dispatch->news[1]);
    frame_reader_destroy(dispatch->reader);
    free(dispatch->outputs);
    free(dispatch);
}
