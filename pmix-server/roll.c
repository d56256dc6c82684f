#include "pmix-server/roll.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>

struct entry {
    _Atomic enum client_state state;
    atomic_int joins;
};

struct roll {
    struct entry *ranks;
    int bell;
    struct abort_request abort_request;
    atomic_bool abort_claimed, aborted;
};

struct roll *roll_create(int size, int bell)
{
    struct roll *roll = NEW(struct roll, 1);
    roll->ranks = NEW(struct entry, size);
    roll->bell = bell;
    return roll;
}

void roll_destroy(struct roll *roll)
{
    free(roll->ranks);
    free(roll);
}

void roll_join(struct roll *roll, int rank)
{
    roll->ranks[rank].joins++;
    roll->ranks[rank].state = CLIENT_JOINED;
    eventfd_write(roll->bell, 1);
}

void roll_finalize(struct roll *roll, int rank)
{
    roll->ranks[rank].state = CLIENT_FINALIZED;
}

void roll_abort(struct roll *roll, int rank, int code)
{
    if (atomic_exchange(&roll->abort_claimed, true))
        return;
    roll->abort_request = (struct abort_request){rank, code};
    roll->aborted = true;
    eventfd_write(roll->bell, 1);
}

enum client_state roll_state(const struct roll *roll, int rank)
{
    return roll->ranks[rank].state;
}

int roll_joins(const struct roll *roll, int rank)
{
    return roll->ranks[rank].joins;
}

bool roll_abort_request(const struct roll *roll, struct abort_request *request)
{
    if (!roll->aborted)
        return false;
    *request = roll->abort_request;
    return true;
}
