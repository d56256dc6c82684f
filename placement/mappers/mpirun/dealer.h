/* Deals the ranks of a job's apps to hosts, and to places on them. */
#ifndef MPIRUN_DEALER_H
#define MPIRUN_DEALER_H

#include "placement/mappers/mpirun/shape.h"

struct dealt_host {
    struct shape *shape;
    int limit;       /* its max_slots */
    int ranks;       /* of all apps */
    int order;       /* among the hosts, by when each got its first rank */
    bool loose;      /* its ranks take no places of their own, and are not bound */
    bool crowded;    /* it has dealt some place twice */
    bool over_slots; /* an app went past its quota */
    int *object_ranks;

    /* For the app that is being dealt. */
    bool offered;
    int slots; /* as stated for it, or else for the host; 0 for none */
    int quota, app_ranks, next_object;
};

struct dealt_rank {
    int host, place;
};

/* Starts zeroed, but for the first three. */
struct dealer {
    const struct policy *policy;
    struct dealt_host *hosts; /* one for each of the cluster's */
    bool may_crowd;
    struct dealt_rank *ranks; /* in the order dealt */
    int rank_count, used_hosts;
    int turn, turn_ranks; /* of a round, which goes on from one app to the next */
};

/* The hosts of one app, in order. Each has its quota set. */
struct app_hosts {
    int *list;
    int count;
};

/* How many ranks an app gets when it does not say. */
long long dealer_default_count(const struct dealer *dealer, struct app_hosts choice);
/* How many a pattern has room for. */
long long dealer_pattern_size(const struct dealer *dealer, struct app_hosts choice);

/* Returns how many of them found no place. */
int dealer_deal(struct dealer *dealer, struct app_hosts choice, int count);

#endif
