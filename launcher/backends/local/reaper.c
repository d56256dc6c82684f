#include "launcher/backends/local/reaper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descendants.h"
#include "launcher/usage/sampler.h"

/* Sent without the unused part of `texts`. A spawn brings the rank's three streams along. */
struct order {
    enum { ORDER_SPAWN, ORDER_SIGNAL, ORDER_KILL, ORDER_FINISH } kind;
    int child;
    int number;        /* a rank or a signal */
    char texts[40960]; /* the seat map's file, the program, then variables; each with its NUL */
};

struct order_streams {
    alignas(struct cmsghdr) char space[CMSG_SPACE(3 * sizeof(int))];
};

struct child {
    int number;
    pid_t pid;
};

/* In the reaper's own process. */
struct state {
    int orders, events;
    struct rank_terms ranks;
    char *seat_map_file;
    struct child *children; /* that are not yet reaped */
    int child_count;
    bool finishing;
    struct sampler sampler;
};

static void tell(const struct state *state, enum reaper_event_kind kind, int child, int value)
{
    /* Without a launcher to read it, the orders have ended too. */
    if (write(state->events, &(struct reaper_event){kind, child, value},
              sizeof(struct reaper_event)) < 0)
        return;
}

static pid_t start_rank(struct state *state, int rank, const struct words *texts,
                        const struct rank_child *child)
{
    if (!state->seat_map_file || strcmp(state->seat_map_file, texts->list[0]) != 0) {
        free(state->seat_map_file);
        state->seat_map_file = alloc_string(texts->list[0]);
        seat_map_close(state->ranks.seat_map);
        state->ranks.seat_map = seat_map_open(state->seat_map_file);
    }
    if (!state->ranks.seat_map)
        return -1;
    state->ranks.program = texts->list[1];
    state->ranks.variables = texts->list + 2;
    struct rank_command command = rank_command_create(&state->ranks, rank);
    pid_t pid = sampler_start_rank(&state->sampler, &command, child);
    rank_command_clear(&command);
    return pid;
}

static void spawn(struct state *state, const struct order *order, size_t size,
                  struct msghdr *message)
{
    struct words texts = {0};
    for (const char *at = order->texts; at < (const char *)order + size; at += strlen(at) + 1)
        words_add(&texts, alloc_string(at));
    /* A group of its own, so that a signal reaches a rank and its children once. */
    struct rank_child child = {{-1, -1, -1}, .own_group = true};
    pid_t pid = -1;
    errno = EMFILE;
    if (texts.count >= 2 && CMSG_FIRSTHDR(message) && !(message->msg_flags & MSG_CTRUNC)) {
        memcpy(child.streams, CMSG_DATA(CMSG_FIRSTHDR(message)), sizeof child.streams);
        pid = start_rank(state, order->number, &texts, &child);
    }
    tell(state, pid < 0 ? REAPER_RANK_UNSTARTED : REAPER_RANK_STARTED, order->child,
         pid < 0 ? errno : pid);
    if (pid > 0)
        APPEND(state->children, state->child_count, (struct child){order->child, pid});
    for (int i = 0; i < LENGTH(child.streams); i++)
        close(child.streams[i]);
    words_clear(&texts);
}

static void reap(struct state *state)
{
    pid_t pid;
    for (int status; (pid = sampler_reap(&state->sampler, &status)) > 0;) {
        for (int i = 0; i < state->child_count; i++) {
            if (state->children[i].pid == pid) {
                tell(state, REAPER_RANK_ENDED, state->children[i].number, status);
                state->children[i] = state->children[--state->child_count];
            }
        }
    }
    if (pid < 0 && state->finishing) {
        state->finishing = false;
        tell(state, REAPER_EMPTY, 0, 0);
    }
}

static void kill_child(const struct state *state, int number)
{
    for (int i = 0; i < state->child_count; i++) {
        pid_t pid = state->children[i].pid;
        /* The rank may have left its group. */
        if (state->children[i].number == number && pid > 1) {
            kill(-pid, SIGKILL);
            kill(pid, SIGKILL);
        }
    }
}

static void kill_all(struct state *state)
{
    sampler_flush(&state->sampler);
    descendants_kill();
}

/* False when the launcher is gone. */
static bool take_order(struct state *state)
{
    struct order order;
    struct order_streams control;
    struct msghdr message = {.msg_iov = &(struct iovec){&order, sizeof order},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t size = recvmsg(state->orders, &message, MSG_CMSG_CLOEXEC);
    if (size < (ssize_t)offsetof(struct order, texts))
        return false;

    if (order.kind == ORDER_SPAWN)
        spawn(state, &order, size, &message);
    else if (order.kind == ORDER_KILL)
        kill_child(state, order.child);
    else if (order.kind == ORDER_FINISH)
        state->finishing = true;
    else if (order.number == SIGKILL)
        kill_all(state);
    else
        descendants_signal(order.number);
    return true;
}

static _Noreturn void reaper_main(int orders, int events, const struct reaper_terms *terms)
{
    /* Signals for the launcher's group, terminal or name must not reach this process. */
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    setsid();
    prctl(PR_SET_NAME, "seat-reaper");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    /* Even if it has been stopped, it must clean up after a launcher that is killed. */
    prctl(PR_SET_PDEATHSIG, SIGCONT);
    process_settings_restore(terms->settings);

    int children = rank_watch_children();
    struct state state = {orders, events, terms->ranks, .sampler.send = observation_send};
    struct pollfd watched[] = {{orders, POLLIN}, {children, POLLIN}};
    while (children >= 0 &&
           TEMP_FAILURE_RETRY(poll(watched, LENGTH(watched), sampler_tick(&state.sampler))) >= 0) {
        struct signalfd_siginfo ignored;
        if (watched[1].revents && read(children, &ignored, sizeof ignored) < 0)
            continue;
        if (watched[0].revents && !take_order(&state))
            break;
        reap(&state);
    }
    descendants_kill();
    terms->clean_up(terms->context);
    _exit(0);
}

int reaper_start(struct reaper *reaper, const struct reaper_terms *terms, struct error *error)
{
    int orders[2], events[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, orders) < 0 ||
        pipe2(events, O_CLOEXEC) < 0)
        return error_set(error, "cannot start the job: %s", strerror(errno));

    fflush(NULL);
    pid_t pid = fork();
    if (pid < 0)
        return error_set(error, "cannot start the job: %s", strerror(errno));
    close(orders[pid == 0 ? 0 : 1]);
    close(events[pid == 0 ? 0 : 1]);
    if (pid == 0)
        reaper_main(orders[1], events[1], terms);

    fcntl(events[0], F_SETFL, O_NONBLOCK);
    *reaper = (struct reaper){.pid = pid, .orders = orders[0], .events = events[0]};
    return 0;
}

void reaper_wake(const struct reaper *reaper)
{
    if (reaper->pid > 1)
        kill(reaper->pid, SIGCONT);
}

bool reaper_stop(struct reaper *reaper)
{
    if (reaper->pid <= 0)
        return false;
    close(reaper->orders);
    close(reaper->events);
    siginfo_t end = {0};
    /* Unreaped, the reaper holds its pid, which names the ranks' session. */
    while (TEMP_FAILURE_RETRY(waitid(P_PID, reaper->pid, &end, WEXITED | WSTOPPED | WNOWAIT)) ==
               0 &&
           end.si_code == CLD_STOPPED)
        reaper_wake(reaper);
    bool killed = end.si_code == CLD_KILLED || end.si_code == CLD_DUMPED;
    if (killed)
        descendants_kill_session(reaper->pid);
    waitpid(reaper->pid, NULL, 0);
    *reaper = (struct reaper){0};
    return !killed;
}

static int send_order(struct reaper *reaper, struct order *order, size_t text_bytes,
                      const int *streams)
{
    struct iovec part = {order, offsetof(struct order, texts) + text_bytes};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    struct order_streams control = {0};
    if (streams) {
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
        struct cmsghdr *header = CMSG_FIRSTHDR(&message);
        *header = (struct cmsghdr){.cmsg_len = CMSG_LEN(3 * sizeof(int)),
                                   .cmsg_level = SOL_SOCKET,
                                   .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(header), streams, 3 * sizeof(int));
    }
    return TEMP_FAILURE_RETRY(sendmsg(reaper->orders, &message, MSG_NOSIGNAL)) < 0 ? -1 : 0;
}

int reaper_spawn(struct reaper *reaper, int child, const char *seat_map_file, int rank,
                 const char *program, const int streams[3], const struct words *variables,
                 struct error *error)
{
    struct order order = {.kind = ORDER_SPAWN, .child = child, .number = rank};
    size_t used =
        snprintf(order.texts, sizeof order.texts, "%s%c%s", seat_map_file, '\0', program) + 1;
    for (int i = 0; i < variables->count && used < sizeof order.texts; i++)
        used +=
            snprintf(order.texts + used, sizeof order.texts - used, "%s", variables->list[i]) + 1;
    if (used >= sizeof order.texts)
        return error_set(error, "cannot start rank %d: PMIx's variables are too long", rank);
    /* No rank is to blame for a lost reaper, which reaper_read will tell of. */
    if (send_order(reaper, &order, used, streams) < 0 && errno != EPIPE && errno != ECONNRESET)
        return error_set(error, "cannot start rank %d: %s", rank, strerror(errno));
    return 0;
}

/* A failure here or below means that the reaper is lost, which reaper_read will tell. */
void reaper_signal(struct reaper *reaper, int signal)
{
    send_order(reaper, &(struct order){.kind = ORDER_SIGNAL, .number = signal}, 0, NULL);
}

void reaper_kill(struct reaper *reaper, int child)
{
    send_order(reaper, &(struct order){.kind = ORDER_KILL, .child = child}, 0, NULL);
}

void reaper_finish(struct reaper *reaper)
{
    send_order(reaper, &(struct order){.kind = ORDER_FINISH}, 0, NULL);
}

bool reaper_read(struct reaper *reaper, struct reaper_event *event)
{
    ssize_t size = read(reaper->events, event, sizeof *event);
    if (size == 0)
        *event = (struct reaper_event){.kind = REAPER_LOST};
    return size >= 0;
}
