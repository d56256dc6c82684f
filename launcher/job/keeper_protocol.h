/* What the launcher and the keeper say to each other. */
#ifndef LAUNCHER_KEEPER_PROTOCOL_H
#define LAUNCHER_KEEPER_PROTOCOL_H

#include <stdalign.h>
#include <sys/socket.h>

#include "launcher/job/keeper.h"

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

_Noreturn void keeper_main(int orders, int news, const struct keeper_duties *duties);

#endif
