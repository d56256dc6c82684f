/* A machine's network cards: those that ranks may be given. */
#ifndef MODEL_NETWORK_H
#define MODEL_NETWORK_H

#include "placement/model/gpus.h"
#include "shim/network_cards.h"

struct card_place {
    hwloc_const_cpuset_t reach[REACH_COUNT]; /* borrowed */
    long long bus;                           /* as in struct bus_range; -1 when unknown */
};

/* Starts zeroed. */
struct network {
    struct network_card *cards; /* by name */
    struct card_place *places;  /* of each */
    int count;
    bool sought; /* false when nobody has looked */
};

/* The cards that a topology lists. It must have been loaded with its I/O devices. */
void network_find(struct network *network, hwloc_topology_t topology);
/* Replaces the cards by others, and takes those over. */
void network_adopt(struct network *network, hwloc_topology_t topology, struct network_card *cards,
                   int count);
void network_clear(struct network *network);

/* See enum card_nearness. own_gpus may be NULL. */
int network_nearness(const struct network *network, int card, hwloc_const_cpuset_t cpus,
                     const struct gpus *gpus, hwloc_const_bitmap_t own_gpus);

const char *card_kind_name(enum card_kind kind);

/* What tells UCX and libfabric to use a card alone. Those that cannot be told have no name. */
enum { CARD_VARIABLES = 2 };
struct card_variables {
    struct {
        const char *name;
        char value[80];
    } list[CARD_VARIABLES];
};
struct card_variables card_variables_of(const struct network_card *card);

#endif
