/* Assigns the ranks of a job's apps to hosts, and to places on them. */
#ifndef MPIRUN_ASSIGNMENT_H
#define MPIRUN_ASSIGNMENT_H

#include "placement/mappers/mpirun/shape.h"

struct assigned_host {
    struct shape *shape;
    int limit;       /* its max_slots */
    int ranks;       /* of all apps */
    int order;       /* among the hosts, by when each got its first rank */
    bool unbound;    /* its ranks take no places of their own, and are not bound */
    bool overloaded; /* some place has two ranks */
    bool over_slots; /* an app went past its quota */
    int *object_ranks;

    /* For the app that is being assigned. */
    bool offered;
    int slots; /* as stated for it, or else for the host; 0 for none */
    int quota, app_ranks, next_object;
    int affordable; /* the ranks that its CPU quota allows an app without a count; else 0 */
};

struct assigned_rank {
    int host, place;
};

/* Starts zeroed, but for the first three. */
struct assignment {
    const struct policy *policy;
    struct assigned_host *hosts; /* one for each of the cluster's */
    bool may_overload;
    struct assigned_rank *ranks; /* in the order assigned */
    int rank_count, used_hosts;
    int turn, turn_ranks; /* of a round, which goes on from one app to the next */
};

/* A host's place in a round. */
struct turn {
    int host;
    int slots; /* 0 when none are stated */
};

/* The hosts of one app, in order. Each has its quota set. */
struct app_hosts {
    int *list;
    int count;
    struct turn *turns; /* where the mapping takes turns */
    int turn_count;
};

/* How many ranks an app gets when it does not say. */
long long assignment_default_count(const struct assignment *assignment, struct app_hosts choice);
/* How many a pattern has room for. */
long long assignment_pattern_size(const struct assignment *assignment, struct app_hosts choice);

/* Assigns `count` ranks of one app. Returns how many found no place. */
int assignment_add(struct assignment *assignment, struct app_hosts choice, int count);
/* Sorts one app's ranks, those from `first` on, into the order of --rank-by. */
void assignment_number(struct assignment *assignment, int first);

#endif
