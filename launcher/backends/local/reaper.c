/* The launcher's side of the reaper. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descendants.h"
#include "launcher/backends/local/reaper_protocol.h"

int reaper_start(struct reaper *reaper, const struct reaper_duties *duties, struct error *error)
{
    int orders[2], news[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, orders) < 0 ||
        pipe2(news, O_CLOEXEC) < 0)
        return error_set(error, "cannot start the job: %s", strerror(errno));

    signal(SIGCHLD, SIG_DFL);
    fflush(NULL);
    pid_t pid = fork();
    if (pid < 0)
        return error_set(error, "cannot start the job: %s", strerror(errno));
    close(orders[pid == 0 ? 0 : 1]);
    close(news[pid == 0 ? 0 : 1]);
    if (pid == 0)
        reaper_main(orders[1], news[1], duties);

    fcntl(news[0], F_SETFL, O_NONBLOCK);
    *reaper = (struct reaper){.pid = pid, .orders = orders[0], .news = news[0]};
    return 0;
}

bool reaper_stop(struct reaper *reaper)
{
    if (reaper->pid <= 0)
        return false;
    close(reaper->orders);
    close(reaper->news);
    siginfo_t end = {0};
    /* Unreaped, the reaper holds its pid, which names the ranks' session. */
    TEMP_FAILURE_RETRY(waitid(P_PID, reaper->pid, &end, WEXITED | WNOWAIT));
    bool killed = end.si_code == CLD_KILLED || end.si_code == CLD_DUMPED;
    if (killed)
        descendants_kill_session(reaper->pid);
    waitpid(reaper->pid, NULL, 0);
    *reaper = (struct reaper){0};
    return !killed;
}

static int send_order(struct reaper *reaper, struct order *order, size_t variable_bytes,
                      const int *streams)
{
    struct iovec part = {order, offsetof(struct order, variables) + variable_bytes};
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

int reaper_spawn(struct reaper *reaper, int rank, const int streams[3],
                 const struct words *variables, struct error *error)
{
    struct order order = {.kind = ORDER_SPAWN, .number = rank};
    size_t used = 0;
    for (int i = 0; i < variables->count; i++) {
        size_t size = strlen(variables->list[i]) + 1;
        if (size > sizeof order.variables - used)
            return error_set(error, "cannot start rank %d: PMIx's variables are too long", rank);
        memcpy(order.variables + used, variables->list[i], size);
        used += size;
    }
    if (send_order(reaper, &order, used, streams) < 0)
        return error_set(error, "cannot start rank %d: %s", rank, strerror(errno));
    return 0;
}

/* A failure here or below means that the reaper is lost, which reaper_read will tell. */
void reaper_signal(struct reaper *reaper, int signal)
{
    send_order(reaper, &(struct order){.kind = ORDER_SIGNAL, .number = signal}, 0, NULL);
}

void reaper_finish(struct reaper *reaper)
{
    send_order(reaper, &(struct order){.kind = ORDER_FINISH}, 0, NULL);
}

bool reaper_read(struct reaper *reaper, struct reaper_event *news)
{
    ssize_t size = read(reaper->news, news, sizeof *news);
    if (size == 0)
        *news = (struct reaper_event){.event = REAPER_LOST};
    return size >= 0;
}
