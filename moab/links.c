#include "moab/links.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/bounds.h"
#include "placement/model/hostlist.h"

/* The limit on an unfinished line, in case the remote shell is some other program. */
enum { MAX_UNREAD_BYTES = 16 << 20 };

struct link {
    char *host, *remark;
    pid_t child; /* never reaped, so that its number is not given to another process */
    int socket;
    bool dropped;
    struct evbuffer *input, *output;
};

struct links {
    struct link *list;
    struct pollfd *watched;
    int count;
};

/* The remote command line holds nothing but this program's path. */
static struct words agent_command(const struct moab *moab, const char *host)
{
    static char *const ssh[] = {"ssh", "-o", "BatchMode=yes", NULL};
    struct words agent = {0}, command = {0};
    words_add_copies(&agent, (char *[]){moab->program, "agent", NULL});
    if (host_name_same(host, moab->own_name) || host_name_is_loopback(host))
        return agent;

    words_add_copies(&command, moab->site.remote_shell.count ? moab->site.remote_shell.list : ssh);
    words_add(&command, alloc_string(host));
    words_add(&command, words_join(&agent));
    words_clear(&agent);
    return command;
}

static _Noreturn void become_link(const struct words *command, int socket)
{
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(socket, fd);
    execvp(command->list[0], command->list);
    fprintf(stderr, "cannot run %s: %s\n", command->list[0], strerror(errno));
    _exit(EXIT_REFUSED);
}

static void connect_link(struct link *link, const struct moab *moab)
{
    int ends[2] = {-1, -1};
    struct words command = agent_command(moab, link->host);
    link->child = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0 ? -1 : fork();
    if (link->child == 0)
        become_link(&command, ends[1]);
    link->socket = ends[0];
    if (link->child < 0) {
        link->remark = alloc_printf("cannot run %s: %s", command.list[0], strerror(errno));
        close(link->socket);
        link->socket = -1;
    } else {
        fcntl(link->socket, F_SETFL, O_NONBLOCK);
    }
    close(ends[1]);
    words_clear(&command);
}

static void make_room_for_sockets(int count)
{
    struct rlimit files;
    rlim_t needed = count + 64;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < needed) {
        files.rlim_cur = needed < files.rlim_max ? needed : files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

struct links *links_open(const struct moab *moab, const struct words *hosts)
{
    struct links *links = NEW(struct links, 1);
    *links = (struct links){.list = NEW(struct link, hosts->count),
                            .watched = NEW(struct pollfd, hosts->count + 1),
                            .count = hosts->count};
    make_room_for_sockets(hosts->count);
    for (int node = 0; node < links->count; node++) {
        links->list[node] = (struct link){.host = alloc_string(hosts->list[node]),
                                          .input = alloc_checked(evbuffer_new()),
                                          .output = alloc_checked(evbuffer_new())};
        connect_link(&links->list[node], moab);
    }
    return links;
}

static void hang_up(struct link *link)
{
    if (link->socket >= 0)
        close(link->socket);
    link->socket = -1;
}

void links_drop(struct links *links, int node)
{
    struct link *link = &links->list[node];
    hang_up(link);
    /* The child may not lead its group yet. */
    if (!link->dropped && link->child > 1 && kill(-link->child, SIGTERM) < 0)
        kill(link->child, SIGTERM);
    link->dropped = true;
}

bool links_is_open(const struct links *links, int node)
{
    return !links->list[node].dropped;
}

void links_close(struct links *links)
{
    for (int node = 0; node < links->count; node++) {
        links_drop(links, node);
        free(links->list[node].host);
        free(links->list[node].remark);
        evbuffer_free(links->list[node].input);
        evbuffer_free(links->list[node].output);
    }
    free(links->list);
    free(links->watched);
    free(links);
}

struct words links_first_rpc(const char *kind, const char *host)
{
    struct words rpc = message_create(kind);
    message_add(&rpc, "node", host);
    message_add(&rpc, "site_file", getenv(SITE_FILE_VARIABLE));
    return rpc;
}

/* A failed write does not close the link, which may still have a message to read. */
static void flush_link(struct link *link)
{
    size_t length = evbuffer_get_length(link->output);
    if (length > 0 && evbuffer_write(link->output, link->socket) < 0 && errno != EAGAIN)
        evbuffer_drain(link->output, length);
}

void links_send(struct links *links, int node, struct words message)
{
    message_put(links->list[node].output, &message);
    flush_link(&links->list[node]);
    words_clear(&message);
}

static bool find_event(struct links *links, struct link_event *event)
{
    for (event->node = 0; event->node < links->count; event->node++) {
        struct link *link = &links->list[event->node];
        if (link->dropped)
            continue;
        event->kind = LINK_MESSAGE;
        if (message_take(link->input, &event->message, &link->remark))
            return true;
        event->kind = LINK_CLOSED;
        if (link->socket < 0) {
            links_drop(links, event->node);
            return true;
        }
    }
    return false;
}

/* Returns whether the wakeup descriptor is readable. */
static bool exchange(struct links *links, long long wait_ms, int wakeup)
{
    for (int node = 0; node < links->count; node++) {
        const struct link *link = &links->list[node];
        short events = evbuffer_get_length(link->output) > 0 ? POLLIN | POLLOUT : POLLIN;
        links->watched[node] = (struct pollfd){link->socket, events};
    }
    links->watched[links->count] = (struct pollfd){wakeup, POLLIN};
    poll(links->watched, links->count + 1, wait_ms < INT_MAX ? (int)wait_ms : INT_MAX);

    for (int node = 0; node < links->count; node++) {
        struct link *link = &links->list[node];
        if (!links->watched[node].revents)
            continue;
        flush_link(link);
        int size = evbuffer_read(link->input, link->socket, -1);
        if (size == 0 || (size < 0 && errno != EAGAIN) ||
            evbuffer_get_length(link->input) > MAX_UNREAD_BYTES)
            hang_up(link);
    }
    return links->watched[links->count].revents;
}

struct link_event links_wait(struct links *links, long long deadline, int wakeup)
{
    struct link_event event = {0};
    /* What has arrived by the deadline counts, even if this process was slow to look. */
    for (bool late = false; !find_event(links, &event);) {
        if (late)
            return (struct link_event){LINK_TIMEOUT};
        long long left = deadline - monotonic_ms();
        late = left <= 0;
        if (exchange(links, late ? 0 : left, wakeup))
            return (struct link_event){LINK_WAKEUP};
    }
    return event;
}

int links_explain(const struct links *links, int node, struct error *error)
{
    const struct link *link = &links->list[node];
    return error_set(error, "%s does not answer%s%s", link->host, link->remark ? ": " : "",
                     link->remark ? link->remark : "");
}
