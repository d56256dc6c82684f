#include <errno.h>
#include <event2/buffer.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

#include "pmix-server/loopback.h"
#include "pmix-server/pmi1/requests.h"

/* The longest request is a barrier that names each of 65,535 ranks. */
enum { LONGEST_LINE = 512 << 10 };

static int watch(struct pmi1 *pmi1, int fd, struct connection *client)
{
    return epoll_ctl(pmi1->events, EPOLL_CTL_ADD, fd,
                     &(struct epoll_event){.events = EPOLLIN, .data.ptr = client});
}

static void hang_up(struct pmi1 *pmi1, struct connection *client)
{
    requests_forget(pmi1, client);
    LIST_REMOVE(client, link);
    epoll_ctl(pmi1->events, EPOLL_CTL_DEL, client->fd, NULL);
    close(client->fd);
    evbuffer_free(client->input);
    free(client);
}

static void accept_clients(struct pmi1 *pmi1)
{
    for (int fd; (fd = loopback_accept(pmi1->listener)) >= 0;) {
        struct connection *client = NEW(struct connection, 1);
        *client = (struct connection){.fd = fd, .input = alloc_checked(evbuffer_new()), .rank = -1};
        LIST_INSERT_HEAD(&pmi1->connections, client, link);
        if (watch(pmi1, fd, client) < 0)
            hang_up(pmi1, client);
    }
    /* Out of descriptors. Ranks that are refused fail, where ranks that are ignored would hang. */
    if (errno != EAGAIN) {
        epoll_ctl(pmi1->events, EPOLL_CTL_DEL, pmi1->listener, NULL);
        shutdown(pmi1->listener, SHUT_RDWR);
    }
}

/* False when the connection is over. */
static bool read_requests(struct pmi1 *pmi1, struct connection *client)
{
    char bytes[4096];
    ssize_t size = recv(client->fd, bytes, sizeof bytes, MSG_DONTWAIT);
    if (size <= 0)
        return size < 0 && errno == EAGAIN;
    bool sound = evbuffer_add(client->input, bytes, size) == 0;
    for (char *line; sound && (line = evbuffer_readln(client->input, NULL, EVBUFFER_EOL_LF));) {
        sound = requests_answer(pmi1, client, line);
        free(line);
    }
    return sound && evbuffer_get_length(client->input) < LONGEST_LINE;
}

void pmi1_serve(struct pmi1 *pmi1)
{
    struct epoll_event ready[256];
    int count = epoll_wait(pmi1->events, ready, LENGTH(ready), 0);
    for (int i = 0; i < count; i++) {
        struct connection *client = ready[i].data.ptr;
        if (!client)
            accept_clients(pmi1);
        else if (!read_requests(pmi1, client))
            hang_up(pmi1, client);
    }
}

/* An ID is a positive int that leaves the rank when divided by the job's size, and is otherwise
 * random. */
static int draw_ids(struct pmi1 *pmi1)
{
    int size = plan_size(pmi1->job->plan);
    size_t bytes = size * sizeof(unsigned);
    unsigned *dice = NEW(unsigned, size);
    bool drawn = getrandom(dice, bytes, 0) == (ssize_t)bytes;
    for (int rank = 0; rank < size; rank++)
        pmi1->ranks[rank].id = (int)(1 + dice[rank] % (INT_MAX / size - 1)) * size + rank;
    free(dice);
    return drawn ? 0 : -1;
}

struct pmi1 *pmi1_start(const struct server_job *job, struct roll *roll, struct error *error)
{
    struct pmi1 *pmi1 = NEW(struct pmi1, 1);
    *pmi1 = (struct pmi1){.job = job,
                          .roll = roll,
                          .listener = -1,
                          .events = epoll_create1(EPOLL_CLOEXEC),
                          .ranks = NEW(struct pmi1_rank, plan_size(job->plan))};
    if (pmi1->events < 0 || draw_ids(pmi1) < 0 ||
        (pmi1->listener = loopback_listen(&pmi1->port)) < 0 ||
        watch(pmi1, pmi1->listener, NULL) < 0) {
        error_set(error, "the PMI-1 server cannot listen on the loopback interface: %s",
                  strerror(errno));
        pmi1_stop(pmi1);
        return NULL;
    }
    char *mapping = alloc_printf("(vector,(0,1,%d))", plan_size(job->plan));
    dictionary_put(&pmi1->values, "PMI_process_mapping", mapping);
    free(mapping);
    return pmi1;
}

void pmi1_stop(struct pmi1 *pmi1)
{
    if (!pmi1)
        return;
    for (struct connection *client = LIST_FIRST(&pmi1->connections), *next; client; client = next) {
        next = LIST_NEXT(client, link);
        hang_up(pmi1, client);
    }
    close(pmi1->listener);
    close(pmi1->events);
    dictionary_clear(&pmi1->values);
    dictionary_clear(&pmi1->services);
    free(pmi1->ranks);
    free(pmi1);
}

void pmi1_invite(struct pmi1 *pmi1, int rank, struct words *variables)
{
    words_add(variables, alloc_printf("PMI_PORT=127.0.0.1:%d", pmi1->port));
    words_add(variables, alloc_printf("PMI_ID=%d", pmi1->ranks[rank].id));
}

int pmi1_fd(const struct pmi1 *pmi1)
{
    return pmi1->events;
}
