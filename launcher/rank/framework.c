#include "launcher/rank/framework.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/sets.h"
#include "base/text.h"
#include "placement/model/request.h"

static int count_hosts(const struct plan *plan)
{
    int count = 0;
    for (int host = 0; host < cluster_host_count(plan_cluster(plan)); host++)
        count += plan_ranks_on(plan, host) > 0;
    return count;
}

static void add_torch(const struct seat_map_terms *terms, const char *address, const char *port,
                      struct words *edits)
{
    /* Inside a worker of torchrun, the inherited address is not the user's choice. */
    enum edit edit = getenv("TORCHELASTIC_RUN_ID") ? EDIT_SEAT : EDIT_SEAT_DEFAULT;
    edits_add(edits, edit, "MASTER_ADDR", address);
    edits_add(edits, edit, "MASTER_PORT", port);
    /* With this, rank 0 would leave the listening to torchrun. */
    edits_set(edits, "TORCHELASTIC_USE_AGENT_STORE", NULL);
    edits_add(edits, EDIT_RANK, "RANK", NULL);
    edits_number(edits, "WORLD_SIZE", plan_size(terms->plan));
    edits_number(edits, "GROUP_WORLD_SIZE", count_hosts(terms->plan));
}

/* JAX takes a rank and a size only from a launcher that it knows, and Slurm is the plainest. */
static void add_jax(const struct seat_map_terms *terms, const char *address, const char *port,
                    struct words *edits)
{
    const char *chosen = getenv("JAX_COORDINATOR_PORT");
    char *coordinator = alloc_printf("%s:%s", address, chosen && *chosen ? chosen : port);
    edits_add(edits, EDIT_SEAT_DEFAULT, "JAX_COORDINATOR_ADDRESS", coordinator);
    free(coordinator);
    slurm_variables_of_bare_step(terms->plan, edits);
}

void framework_variables_of_job(const struct seat_map_terms *terms, struct words *edits)
{
    if (!terms->options->framework)
        return;
    const char *address =
        count_hosts(terms->plan) == 1 ? "127.0.0.1" : plan_host_name(terms->plan, 0);
    char *port = alloc_printf("%d", terms->port);
    (terms->options->framework == FRAMEWORK_TORCH ? add_torch : add_jax)(terms, address, port,
                                                                         edits);
    free(port);
}

void framework_variables_of_host(const struct host_ranks *host, struct words *edits)
{
    if (host->terms->options->framework == FRAMEWORK_TORCH)
        edits_number(edits, "GROUP_RANK", host->ordinal);
}

/* One thread for each core, as PyTorch would start on a whole machine. Threads are not pinned: a
 * data loader that is forked from a pinned thread would keep to its one CPU. */
static void add_thread_count(const struct node *node, hwloc_const_cpuset_t cpus,
                             struct words *edits)
{
    int cores = 0;
    for (int i = 0; i < node->core_count; i++)
        cores += hwloc_bitmap_intersects(node->cores[i].cpus, cpus);
    char *threads = alloc_printf("%d", cores > 0 ? cores : 1);
    edits_add(edits, EDIT_SEAT_DEFAULT, "OMP_NUM_THREADS", threads);
    free(threads);
}

/* Unless told, JAX uses the one device whose number is the local rank. That is right where the
 * ranks see the host's GPUs alike, and there is one for each. */
static void add_jax_devices(const struct host_ranks *host, int local_rank, struct words *edits)
{
    const struct seat *seat = host_seat(host, local_rank);
    hwloc_const_bitmap_t own = seat->binding->gpus;
    int count = own ? hwloc_bitmap_weight(own) : 0;
    if (count == 0 || plan_request(host->plan)->gpus.by_local_rank ||
        (host->count > 1 && count >= host->count &&
         hwloc_bitmap_isequal(own, plan_gpus_on(host->plan, seat->host))))
        return;
    struct text text;
    FILE *out = text_open(&text);
    for (int device = 0; device < count; device++)
        fprintf(out, device ? ",%d" : "%d", device);
    char *devices = text_close(&text);
    edits_add(edits, EDIT_SEAT_DEFAULT, "JAX_LOCAL_DEVICE_IDS", devices);
    free(devices);
}

void framework_variables_of_rank(const struct host_ranks *host, int local_rank, struct words *edits)
{
    enum framework framework = host->terms->options->framework;
    if (!framework)
        return;
    add_thread_count(plan_node(host->plan, host->ranks[local_rank]),
                     host_seat(host, local_rank)->binding->cpus, edits);
    if (framework == FRAMEWORK_TORCH) {
        edits_number(edits, "LOCAL_RANK", local_rank);
        edits_number(edits, "LOCAL_WORLD_SIZE", host->count);
    } else {
        edits_add(edits, EDIT_RANK, "SLURM_PROCID", NULL);
        edits_number(edits, "SLURM_LOCALID", local_rank);
        add_jax_devices(host, local_rank, edits);
    }
}

/* The socket never listens. It gets SO_REUSEADDR only once it is bound: so it needs the port to
 * itself, and then yields to a server, which sets that option first. */
int framework_reserve_port(int *port, struct error *error)
{
    /* Below the ports that Linux gives to outgoing connections. */
    enum { FIRST = 20000, COUNT = 32768 - FIRST };
    unsigned short start = 0;
    int fd = getrandom(&start, sizeof start, 0) < 0
                 ? -1
                 : socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    for (int i = 0; fd >= 0 && i < COUNT; i++) {
        *port = FIRST + (start + i) % COUNT;
        struct sockaddr_in address = {AF_INET, htons(*port)};
        if (bind(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
            setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0)
            return fd;
    }
    error_set(error, "--framework finds no free port from %d to %d: %s", FIRST, FIRST + COUNT - 1,
              strerror(errno));
    if (fd >= 0)
        close(fd);
    return -1;
}
