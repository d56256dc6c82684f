/* The reaper's own side. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/descendants.h"
#include "launcher/backends/local/reaper_protocol.h"
#include "launcher/rank/start.h"

struct state {
    int orders, news;
    const struct reaper_duties *duties;
    pid_t *ranks; /* 0 once reaped */
    int rank_count;
    bool finishing;
    struct words inherited; /* the variables that every rank starts from */
};

static void tell(const struct state *state, enum reaper_event_kind event, int rank, int status)
{
    struct reaper_event news = {event, rank, status};
    /* Without a launcher to read it, the orders have ended too. */
    if (write(state->news, &news, sizeof news) < 0)
        return;
}

static _Noreturn void start_child(const struct state *state, struct order *order, const char *end,
                                  const int streams[3], pid_t reaper)
{
    /* A group of its own, so that a signal reaches a rank and its children once. */
    setpgid(0, 0);
    rank_tie_to_parent(reaper);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(streams[fd], fd);
    for (char *variable = order->variables; variable < end; variable += strlen(variable) + 1)
        putenv(variable);

    rank_reset_signals();
    state->duties->become_rank(state->duties->context, order->number);
    _exit(EXIT_REFUSED);
}

/* Copying the reaper's memory would be a third of the cost of a rank, so the child borrows it until
 * exec. The reaper has one thread, which sleeps meanwhile, so the child may allocate; the list of
 * variables, which it changes, is its own. */
static pid_t start_rank(const struct state *state, struct order *order, const char *end,
                        const int streams[3])
{
    size_t size = (state->inherited.count + 1) * sizeof(char *);
    char **variables = environ = memcpy(alloc_zeroed(1, size), state->inherited.list, size);
    pid_t reaper = getpid();
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork) */
    pid_t pid = vfork();
    if (pid == 0)
        start_child(state, order, end, streams, reaper);
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork) */
    environ = state->inherited.list;
    free(variables);
    return pid;
}

/* Ranks come in order. */
static void spawn(struct state *state, struct order *order, const char *end, struct msghdr *message)
{
    struct cmsghdr *header = CMSG_FIRSTHDR(message);
    int streams[3] = {-1, -1, -1};
    pid_t pid = -1;
    errno = EMFILE;
    if (header && !(message->msg_flags & MSG_CTRUNC)) {
        memcpy(streams, CMSG_DATA(header), sizeof streams);
        pid = start_rank(state, order, end, streams);
    }
    if (pid < 0)
        tell(state, REAPER_RANK_UNSTARTED, order->number, errno);
    APPEND(state->ranks, state->rank_count, pid);
    for (int i = 0; i < LENGTH(streams); i++)
        close(streams[i]);
}

static void reap(struct state *state)
{
    pid_t pid;
    for (int status; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        for (int rank = 0; rank < state->rank_count; rank++) {
            if (state->ranks[rank] == pid) {
                state->ranks[rank] = 0;
                tell(state, REAPER_RANK_ENDED, rank, status);
            }
        }
    }
    if (pid < 0 && state->finishing) {
        state->finishing = false;
        tell(state, REAPER_EMPTY, 0, 0);
    }
}

/* False when the launcher is gone. */
static bool obey(struct state *state)
{
    struct order order;
    struct order_streams control;
    struct iovec part = {&order, sizeof order};
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t size = recvmsg(state->orders, &message, MSG_CMSG_CLOEXEC);
    if (size < (ssize_t)offsetof(struct order, variables))
        return false;

    if (order.kind == ORDER_SPAWN)
        spawn(state, &order, (char *)&order + size, &message);
    else if (order.kind == ORDER_FINISH)
        state->finishing = true;
    else if (order.number == SIGKILL)
        descendants_kill();
    else
        descendants_signal(order.number);
    return true;
}

void reaper_main(int orders, int news, const struct reaper_duties *duties)
{
    /* Out of reach of what is aimed at the launcher: its group, its terminal and its name. */
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    setsid();
    prctl(PR_SET_NAME, "seat-reaper");
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    int children = rank_watch_children();
    struct state state = {.orders = orders, .news = news, .duties = duties};
    words_add_copies(&state.inherited, environ);
    struct pollfd watched[] = {{.fd = orders, .events = POLLIN},
                               {.fd = children, .events = POLLIN}};
    while (children >= 0 && TEMP_FAILURE_RETRY(poll(watched, LENGTH(watched), -1)) > 0) {
        struct signalfd_siginfo ignored;
        if (watched[1].revents && read(children, &ignored, sizeof ignored) < 0)
            continue;
        if (watched[0].revents && !obey(&state))
            break;
        reap(&state);
    }
    descendants_kill();
    duties->clean_up(duties->context);
    _exit(0);
}
