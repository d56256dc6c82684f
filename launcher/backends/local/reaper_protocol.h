/* What the launcher and the reaper say to each other. */
#ifndef LOCAL_REAPER_PROTOCOL_H
#define LOCAL_REAPER_PROTOCOL_H

#include <stdalign.h>
#include <sys/socket.h>

#include "launcher/backends/local/reaper.h"

enum order_kind { ORDER_SPAWN, ORDER_SIGNAL, ORDER_FINISH };

/* Sent without the unused part of `variables`. A spawn brings the rank's three streams along. */
struct order {
    enum order_kind kind;
    int number;            /* a rank or a signal */
    char variables[32768]; /* each with its NUL */
};

struct order_streams {
    alignas(struct cmsghdr) char space[CMSG_SPACE(3 * sizeof(int))];
};

_Noreturn void reaper_main(int orders, int news, const struct reaper_duties *duties);

#endif
