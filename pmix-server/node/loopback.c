#include "pmix-server/node/loopback.h"

#include <errno.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <unistd.h>

bool loopback_is_up(void)
{
    struct ifreq interface = {.ifr_name = "lo"};
    int kernel = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool down = ioctl(kernel, SIOCGIFFLAGS, &interface) == 0 && !(interface.ifr_flags & IFF_UP);
    close(kernel);
    return !down;
}

int loopback_listen(int *port)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), on = 1;
    if (listener < 0)
        return -1;
    /* Connections inherit TCP_NODELAY. */
    if (setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) < 0 ||
        bind(listener, (struct sockaddr *)&address, size) < 0 || listen(listener, UINT16_MAX) < 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) < 0) {
        close(listener);
        return -1;
    }
    *port = ntohs(address.sin_port);
    return listener;
}

/* TCP has no SO_PEERCRED, but sock_diag(7) names the owner of the socket at the other end. */
static bool is_strangers(int connection, const struct sockaddr_in *peer)
{
    struct sockaddr_in own = {0};
    getsockname(connection, (struct sockaddr *)&own, &(socklen_t){sizeof own});
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } question = {{sizeof question, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST},
                  {.sdiag_family = AF_INET,
                   .sdiag_protocol = IPPROTO_TCP,
                   .id = {.idiag_sport = peer->sin_port,
                          .idiag_dport = own.sin_port,
                          .idiag_src = {peer->sin_addr.s_addr},
                          .idiag_dst = {own.sin_addr.s_addr},
                          .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } answer;
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0)
        return false;
    bool known = send(kernel, &question, sizeof question, 0) > 0 &&
                 recv(kernel, &answer, sizeof answer, MSG_DONTWAIT) == sizeof answer &&
                 answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
    close(kernel);
    /* A socket that is already closed has no inode, and reads as root's. */
    return known && (answer.body.idiag_uid != geteuid() || !answer.body.idiag_inode);
}

int loopback_accept(int listener)
{
    for (;;) {
        struct sockaddr_in peer = {0};
        int connection =
            accept4(listener, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}, SOCK_CLOEXEC);
        if (connection < 0 && errno != ECONNABORTED && errno != EINTR)
            return -1;
        if (connection >= 0 && !is_strangers(connection, &peer))
            return connection;
        if (connection >= 0)
            close(connection);
    }
}

int loopback_connect(int port)
{
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), on = 1;
    if (connection < 0 || (setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
                           connect(connection, (struct sockaddr *)&address, sizeof address) == 0))
        return connection;
    int failure = errno;
    close(connection);
    errno = failure;
    return -1;
}
