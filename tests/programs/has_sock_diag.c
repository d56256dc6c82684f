/* Succeeds if the kernel describes TCP sockets, which takes its module tcp_diag. */
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>

int main(void)
{
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } list_none = {{sizeof list_none, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP},
                   {.sdiag_family = AF_INET, .sdiag_protocol = IPPROTO_TCP}};
    struct {
        struct nlmsghdr header;
        int error;
    } answer;
    int kernel = socket(AF_NETLINK, SOCK_DGRAM, NETLINK_SOCK_DIAG);
    return kernel < 0 || send(kernel, &list_none, sizeof list_none, 0) < 0 ||
           recv(kernel, &answer, sizeof answer, 0) != sizeof answer || answer.error != 0;
}
