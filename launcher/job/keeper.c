/* The launcher's side of the keeper. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launcher/job/descendants.h"
#include "launcher/job/keeper_protocol.h"

int keeper_start(struct keeper *keeper, const struct keeper_duties *duties, struct error *error)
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
        keeper_main(orders[1], news[1], duties);

    fcntl(news[0], F_SETFL, O_NONBLOCK);
    *keeper = (struct keeper){.pid = pid, .orders = orders[0], .news = news[0]};
    return 0;
}

bool keeper_stop(struct keeper *keeper)
{
    if (keeper->pid <= 0)
        return false;
    close(keeper->orders);
    close(keeper->news);
    siginfo_t end = {0};
    /* Unreaped, the keeper holds its pid, which names the ranks' session. */
    TEMP_FAILURE_RETRY(waitid(P_PID, keeper->pid, &end, WEXITED | WNOWAIT));
    bool killed = end.si_code == CLD_KILLED || end.si_code == CLD_DUMPED;
    if (killed)
        descendants_kill_session(keeper->pid);
    waitpid(keeper->pid, NULL, 0);
    *keeper = (struct keeper){0};
    return !killed;
}

static int send_order(struct keeper *keeper, struct order *order, size_t variable_bytes,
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
    return TEMP_FAILURE_RETRY(sendmsg(keeper->orders, &message, MSG_NOSIGNAL)) < 0 ? -1 : 0;
}

int keeper_spawn(struct keeper *keeper, int rank, const int streams[3],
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
    if (send_order(keeper, &order, used, streams) < 0)
        return error_set(error, "cannot start rank %d: %s", rank, strerror(errno));
    return 0;
}

/* A failure here or below means that the keeper is lost, which keeper_read will tell. */
void keeper_signal(struct keeper *keeper, int signal)
{
    send_order(keeper, &(struct order){.kind = ORDER_SIGNAL, .number = signal}, 0, NULL);
}

void keeper_finish(struct keeper *keeper)
{
    send_order(keeper, &(struct order){.kind = ORDER_FINISH}, 0, NULL);
}

bool keeper_read(struct keeper *keeper, struct keeper_news *news)
{
    ssize_t size = read(keeper->news, news, sizeof *news);
    if (size == 0)
        *news = (struct keeper_news){.event = KEEPER_LOST};
    return size >= 0;
}
