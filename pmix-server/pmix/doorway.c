#include "pmix-server/pmix/doorway.h"

#include <errno.h>
#include <event2/buffer.h>
#include <netinet/tcp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/queue.h>
#include <unistd.h>

#include "base/alloc.h"
#include "pmix-server/loopback.h"
#include "pmix-server/pmix/interpreter.h"

/* A rank's socket, or the socket to libpmix that goes with it. */
struct end {
    LIST_ENTRY(end) link;
    int fd;
    struct end *other;               /* NULL once that is closed */
    struct interpreter *interpreter; /* shared with that */
    enum speaker speaker;
    struct evbuffer *unsent;
    bool awaits_room;
};

struct doorway {
    int listener, port, events;
    LIST_HEAD(, end) ends;
};

static int watch(struct doorway *doorway, int operation, int fd, struct end *end)
{
    uint32_t events = EPOLLIN | (end && end->awaits_room ? EPOLLOUT : 0);
    return epoll_ctl(doorway->events, operation, fd, &(struct epoll_event){events, {.ptr = end}});
}

static void switch_on(int fd, int option)
{
    setsockopt(fd, IPPROTO_TCP, option, &(int){1}, sizeof(int));
}

/* When the other end is gone and its last bytes are out, the peer hears so, and closes in turn. */
static void send_unsent(struct doorway *doorway, struct end *end)
{
    for (struct evbuffer_iovec part; evbuffer_peek(end->unsent, -1, NULL, &part, 1) > 0;) {
        ssize_t sent = send(end->fd, part.iov_base, part.iov_len, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0 && errno == EAGAIN)
            break;
        evbuffer_drain(end->unsent, sent <= 0 ? SIZE_MAX : (size_t)sent);
        if (evbuffer_get_length(end->unsent) == 0)
            break;
    }
    bool awaits_room = evbuffer_get_length(end->unsent) > 0;
    if (awaits_room != end->awaits_room) {
        end->awaits_room = awaits_room;
        watch(doorway, EPOLL_CTL_MOD, end->fd, end);
    }
    if (!awaits_room && !end->other)
        shutdown(end->fd, SHUT_WR);
}

static void close_end(struct doorway *doorway, struct end *end)
{
    if (end->other) {
        end->other->other = NULL;
        send_unsent(doorway, end->other);
    } else {
        interpreter_destroy(end->interpreter);
    }
    LIST_REMOVE(end, link);
    epoll_ctl(doorway->events, EPOLL_CTL_DEL, end->fd, NULL);
    close(end->fd);
    evbuffer_free(end->unsent);
    free(end);
}

static void pass_on(struct doorway *doorway, struct end *end)
{
    char bytes[65536];
    ssize_t size = recv(end->fd, bytes, sizeof bytes, MSG_DONTWAIT);
    if (size == 0 || (size < 0 && errno != EAGAIN)) {
        close_end(doorway, end);
    } else if (size > 0 && end->other) {
        interpreter_hear(end->interpreter, end->speaker, bytes, size, end->other->unsent);
        send_unsent(doorway, end->other);
        /* The kernel forgets this option, so it is set each time. */
        switch_on(end->fd, TCP_QUICKACK);
    }
}

static struct end *add_end(struct doorway *doorway, int fd, enum speaker speaker)
{
    struct end *end = NEW(struct end, 1);
    *end = (struct end){.fd = fd, .speaker = speaker, .unsent = alloc_checked(evbuffer_new())};
    LIST_INSERT_HEAD(&doorway->ends, end, link);
    return end;
}

static int put_through(struct doorway *doorway, int caller, const struct sockaddr_in *library)
{
    struct end *outer = add_end(doorway, caller, SPEAKER_CLIENT),
               *inner = add_end(doorway, socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0),
                                SPEAKER_LIBRARY);
    outer->other = inner;
    inner->other = outer;
    outer->interpreter = inner->interpreter = interpreter_create();
    if (inner->fd < 0 || TEMP_FAILURE_RETRY(connect(inner->fd, (const struct sockaddr *)library,
                                                    sizeof *library)) < 0)
        return -1;
    switch_on(inner->fd, TCP_NODELAY);
    return watch(doorway, EPOLL_CTL_ADD, outer->fd, outer) < 0
               ? -1
               : watch(doorway, EPOLL_CTL_ADD, inner->fd, inner);
}

/* One at a time: libpmix serves nobody while it waits for a new caller's greeting. */
static int admit_caller(struct doorway *doorway, const struct sockaddr_in *library)
{
    int caller = loopback_accept(doorway->listener);
    if (caller < 0)
        return errno == EAGAIN ? 0 : -1;
    return put_through(doorway, caller, library);
}

int doorway_serve(struct doorway *doorway, const struct sockaddr_in *library)
{
    struct epoll_event ready[256];
    int count = epoll_wait(doorway->events, ready, LENGTH(ready), 0);
    for (int i = 0; i < count; i++) {
        struct end *end = ready[i].data.ptr;
        if (!end && admit_caller(doorway, library) < 0)
            return -1;
        if (end && ready[i].events & EPOLLOUT)
            send_unsent(doorway, end);
        if (end && ready[i].events & ~EPOLLOUT)
            pass_on(doorway, end);
    }
    return 0;
}

struct doorway *doorway_open(void)
{
    struct doorway *doorway = NEW(struct doorway, 1);
    doorway->events = epoll_create1(EPOLL_CLOEXEC);
    doorway->listener = doorway->events < 0 ? -1 : loopback_listen(&doorway->port);
    if (doorway->listener >= 0 && watch(doorway, EPOLL_CTL_ADD, doorway->listener, NULL) == 0)
        return doorway;
    int failure = errno;
    doorway_close(doorway);
    errno = failure;
    return NULL;
}

void doorway_close(struct doorway *doorway)
{
    if (!doorway)
        return;
    for (struct end *end = LIST_FIRST(&doorway->ends), *next; end; end = next) {
        next = LIST_NEXT(end, link);
        close_end(doorway, end);
    }
    close(doorway->listener);
    close(doorway->events);
    free(doorway);
}

int doorway_port(const struct doorway *doorway)
{
    return doorway->port;
}

int doorway_fd(const struct doorway *doorway)
{
    return doorway->events;
}
