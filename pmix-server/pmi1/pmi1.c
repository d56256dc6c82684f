#include <errno.h>
#include <event2/buffer.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

#include "pmix-server/node/loopback.h"
#include "pmix-server/pmi1/requests.h"

/* The longest request is a barrier that names each of 65,535 ranks. */
enum { LONGEST_LINE = 512 << 10 };

static void hang_up(struct connection *client)
{
    requests_forget(client->pmi1, client);
    LIST_REMOVE(client, link);
    event_free(client->readable);
    close(client->fd);
    evbuffer_free(client->input);
    free(client);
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

static void on_readable(int fd, short what, void *argument)
{
    (void)fd, (void)what;
    struct connection *client = argument;
    if (!read_requests(client->pmi1, client))
        hang_up(client);
}

void pmi1_drain(struct pmi1 *pmi1)
{
    for (struct connection *client = LIST_FIRST(&pmi1->connections), *next; client; client = next) {
        next = LIST_NEXT(client, link);
        on_readable(client->fd, EV_READ, client);
    }
}

/* Takes over fd. NULL for a failure. */
static struct connection *add_connection(struct pmi1 *pmi1, int fd)
{
    struct connection *client = NEW(struct connection, 1);
    *client = (struct connection){
        .pmi1 = pmi1, .fd = fd, .input = alloc_checked(evbuffer_new()), .rank = -1};
    client->readable = alloc_checked(
        event_new(event_get_base(pmi1->accepting), fd, EV_READ | EV_PERSIST, on_readable, client));
    LIST_INSERT_HEAD(&pmi1->connections, client, link);
    if (event_add(client->readable, NULL) == 0)
        return client;
    hang_up(client);
    return NULL;
}

int pmi1_adopt(struct pmi1 *pmi1, int port, struct error *error)
{
    int fd = loopback_connect(port);
    struct connection *client = fd < 0 ? NULL : add_connection(pmi1, fd);
    if (client && requests_greet_singleton(pmi1, client))
        return 0;
    return error_set(error, "-pmi_args: cannot reach the MPICH program at port %d: %s", port,
                     strerror(errno));
}

static void on_connection(int listener, short what, void *argument)
{
    (void)what;
    struct pmi1 *pmi1 = argument;
    for (int fd; (fd = loopback_accept(listener)) >= 0;)
        add_connection(pmi1, fd);
    /* Out of descriptors. Ranks that are refused fail, where ranks that are ignored would hang. */
    if (errno != EAGAIN) {
        event_del(pmi1->accepting);
        shutdown(listener, SHUT_RDWR);
    }
}

/* An ID is a positive int that leaves the rank when divided by the job's size, and is otherwise
 * random. */
static int draw_ids(struct pmi1 *pmi1)
{
    int size = plan_size(pmi1->job->plan);
    size_t bytes = size * sizeof(unsigned);
    unsigned *random = NEW(unsigned, size);
    bool drawn = getrandom(random, bytes, 0) == (ssize_t)bytes;
    for (int rank = 0; rank < size; rank++)
        pmi1->ranks[rank].id = (int)(1 + random[rank] % (INT_MAX / size - 1)) * size + rank;
    free(random);
    return drawn ? 0 : -1;
}

struct pmi1 *pmi1_start(struct event_base *base, struct nspace *nspace, struct pmi1 *first,
                        struct error *error)
{
    int size = plan_size(nspace->job->plan);
    struct pmi1 *pmi1 = NEW(struct pmi1, 1);
    *pmi1 = (struct pmi1){.job = nspace->job,
                          .nspace = nspace,
                          .first = first ? first : pmi1,
                          .ranks = NEW(struct pmi1_rank, size),
                          .values = alloc_checked(json_object()),
                          .services = alloc_checked(json_object())};
    json_object_set_new(pmi1->values, "PMI_process_mapping",
                        json_sprintf("(vector,(0,1,%d))", size));
    const struct words *preput = nspace->job->preput;
    for (int i = 0; preput && i < preput->count; i += 2)
        json_object_set_new_nocheck(pmi1->values, preput->list[i],
                                    json_string_nocheck(preput->list[i + 1]));
    pmi1->listener = loopback_listen(&pmi1->port);
    pmi1->accepting =
        alloc_checked(event_new(base, pmi1->listener, EV_READ | EV_PERSIST, on_connection, pmi1));
    if (pmi1->listener < 0 || draw_ids(pmi1) < 0 || event_add(pmi1->accepting, NULL) < 0) {
        error_set(error, "the PMI-1 server cannot listen on the loopback interface: %s",
                  strerror(errno));
        pmi1_stop(pmi1);
        return NULL;
    }
    return pmi1;
}

void pmi1_stop(struct pmi1 *pmi1)
{
    if (!pmi1)
        return;
    for (struct connection *client = LIST_FIRST(&pmi1->connections), *next; client; client = next) {
        next = LIST_NEXT(client, link);
        hang_up(client);
    }
    event_free(pmi1->accepting);
    close(pmi1->listener);
    json_decref(pmi1->values);
    json_decref(pmi1->services);
    free(pmi1->ranks);
    free(pmi1);
}

void pmi1_rank_variables(const struct pmi1 *pmi1, int rank, struct words *variables)
{
    words_add(variables, alloc_printf("PMI_PORT=127.0.0.1:%d", pmi1->port));
    words_add(variables, alloc_printf("PMI_ID=%d", pmi1->ranks[rank].id));
    words_add(variables, alloc_printf("PMI_RANK=%d", rank));
    words_add(variables, alloc_printf("PMI_SIZE=%d", plan_size(pmi1->job->plan)));
    if (pmi1->job->parent)
        words_add(variables, alloc_string("PMI_SPAWNED=1"));
    words_add(variables,
              alloc_printf("MPI_LOCALRANKID=%d", plan_seat(pmi1->job->plan, rank)->local_rank));
    words_add(variables, alloc_printf("MPI_LOCALNRANKS=%d", plan_size(pmi1->job->plan)));
}
