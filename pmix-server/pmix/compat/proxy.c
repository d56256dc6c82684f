#include "pmix-server/pmix/compat/proxy.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

#include "base/alloc.h"
#include "pmix-server/node/loopback.h"
#include "pmix-server/pmix/compat/wire.h"

/* A rank's socket, or the socket to libpmix that goes with it. */
struct end {
    LIST_ENTRY(end) link;
    TAILQ_ENTRY(end) turn;
    struct proxy *proxy;
    int fd;
    struct end *other; /* NULL once that is closed */
    struct wire *wire; /* shared with the other */
    enum sender sender;
    bool connected, queued;
    struct evbuffer *unsent;
    struct event *readable, *writable;
};

struct proxy {
    int listener, port;
    struct event *accepting;
    proxy_counter *count;
    struct sockaddr_in library;
    LIST_HEAD(, end) ends;
    /* Sockets to libpmix whose clients are lost. The first is shut, and stays until libpmix closes
     * it or a second has passed. */
    TAILQ_HEAD(, end) closing;
};

static void switch_on(int fd, int option)
{
    setsockopt(fd, IPPROTO_TCP, option, &(int){1}, sizeof(int));
}

/* Once the other end is closed and all its bytes are sent, this end's peer gets an end of file. */
static void send_unsent(int fd, short what, void *argument)
{
    (void)what;
    struct end *end = argument;
    for (struct evbuffer_iovec part; evbuffer_get_length(end->unsent) > 0;) {
        evbuffer_peek(end->unsent, -1, NULL, &part, 1);
        ssize_t sent = send(fd, part.iov_base, part.iov_len, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0 && errno == EAGAIN) {
            event_add(end->writable, NULL);
            return;
        }
        evbuffer_drain(end->unsent, sent <= 0 ? SIZE_MAX : (size_t)sent);
    }
    if (end->other || (end->queued && end != TAILQ_FIRST(&end->proxy->closing)))
        return;
    shutdown(fd, SHUT_WR);
    if (end->queued)
        event_add(end->readable, &(struct timeval){.tv_sec = 1});
}

static void free_end(struct end *end)
{
    if (end->other)
        end->other->other = NULL;
    else
        wire_destroy(end->wire);
    LIST_REMOVE(end, link);
    event_free(end->readable);
    event_free(end->writable);
    close(end->fd);
    evbuffer_free(end->unsent);
    free(end);
}

static bool count_connection(const struct end *end, int change)
{
    struct proxy *proxy = end->proxy;
    return proxy->count(event_get_callback_arg(proxy->accepting), wire_client(end->wire), change);
}

static void close_end(struct end *end)
{
    struct proxy *proxy = end->proxy;
    struct end *next = end->other;
    bool lost =
        end->sender == SENDER_CLIENT && wire_client(end->wire) && !count_connection(end, -1);
    if (end->queued) {
        TAILQ_REMOVE(&proxy->closing, end, turn);
        next = TAILQ_FIRST(&proxy->closing);
    } else if (next && next->connected && lost) {
        TAILQ_INSERT_TAIL(&proxy->closing, next, turn);
        next->queued = true;
    }
    free_end(end);
    if (next && next->connected)
        send_unsent(next->fd, EV_WRITE, next);
    else if (next)
        free_end(next);
}

/* Not before the greeting is whole, since libpmix serves nobody else while it waits for one. */
static bool connect_to_library(struct end *end)
{
    const struct sockaddr_in *library = &end->proxy->library;
    count_connection(end, +1);
    end->connected = TEMP_FAILURE_RETRY(
                         connect(end->fd, (const struct sockaddr *)library, sizeof *library)) == 0;
    return end->connected && event_add(end->readable, NULL) == 0;
}

static void pass_on(int fd, short what, void *argument)
{
    struct end *end = argument;
    char bytes[65536];
    ssize_t size = what == EV_TIMEOUT ? 0 : recv(fd, bytes, sizeof bytes, MSG_DONTWAIT);
    if (size == 0 || (size < 0 && errno != EAGAIN)) {
        close_end(end);
    } else if (size > 0 && end->other) {
        wire_translate(end->wire, end->sender, bytes, size, end->other->unsent);
        /* The kernel forgets this option, so it is set each time. */
        switch_on(fd, TCP_QUICKACK);
        if (!wire_client(end->wire))
            return;
        if (end->other->connected || connect_to_library(end->other))
            send_unsent(end->other->fd, EV_WRITE, end->other);
        else
            close_end(end);
    }
}

static struct end *add_end(struct proxy *proxy, int fd, enum sender sender)
{
    struct event_base *base = event_get_base(proxy->accepting);
    struct end *end = NEW(struct end, 1);
    *end = (struct end){.proxy = proxy,
                        .fd = fd,
                        .sender = sender,
                        .connected = sender == SENDER_CLIENT,
                        .unsent = alloc_checked(evbuffer_new())};
    end->readable = alloc_checked(event_new(base, fd, EV_READ | EV_PERSIST, pass_on, end));
    end->writable = alloc_checked(event_new(base, fd, EV_WRITE, send_unsent, end));
    LIST_INSERT_HEAD(&proxy->ends, end, link);
    return end;
}

int proxy_accept(struct proxy *proxy, const struct sockaddr_in *library)
{
    int client = loopback_accept(proxy->listener);
    if (client < 0)
        return errno == EAGAIN ? 0 : -1;
    struct end *outer = add_end(proxy, client, SENDER_CLIENT),
               *inner =
                   add_end(proxy, socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), SENDER_LIBRARY);
    outer->other = inner;
    inner->other = outer;
    outer->wire = inner->wire = wire_create();
    proxy->library = *library;
    if (inner->fd < 0)
        return -1;
    switch_on(inner->fd, TCP_NODELAY);
    return event_add(outer->readable, NULL);
}

struct proxy *proxy_open(struct event_base *base, event_callback_fn on_client, proxy_counter *count,
                         void *argument)
{
    int port, listener = loopback_listen(&port);
    if (listener < 0)
        return NULL;
    struct proxy *proxy = NEW(struct proxy, 1);
    *proxy = (struct proxy){
        listener, port,
        alloc_checked(event_new(base, listener, EV_READ | EV_PERSIST, on_client, argument)), count};
    TAILQ_INIT(&proxy->closing);
    event_add(proxy->accepting, NULL);
    return proxy;
}

void proxy_close(struct proxy *proxy)
{
    if (!proxy)
        return;
    for (struct end *end = LIST_FIRST(&proxy->ends), *next; end; end = next) {
        next = LIST_NEXT(end, link);
        free_end(end);
    }
    event_free(proxy->accepting);
    close(proxy->listener);
    free(proxy);
}

void proxy_refuse(struct proxy *proxy)
{
    event_del(proxy->accepting);
    shutdown(proxy->listener, SHUT_RDWR);
}

int proxy_port(const struct proxy *proxy)
{
    return proxy->port;
}
