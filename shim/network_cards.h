/* Network cards, and the rules for choosing one. The planner and librankseat share them, so that
 * both name the same card. */
#ifndef SHIM_NETWORK_CARDS_H
#define SHIM_NETWORK_CARDS_H

#include <stdbool.h>

/* Later kinds are preferred. Omni-Path counts as InfiniBand. */
enum card_kind { CARD_ETHERNET, CARD_ROCE, CARD_INFINIBAND, CARD_EFA, CARD_SLINGSHOT, CARD_KINDS };

/* An empty text or a zero means unknown. */
struct network_card {
    char name[64]; /* of the verbs device if there is one, else of the interface */
    char bus_id[24];
    char cxi_name[16]; /* what libfabric calls a Slingshot card */
    enum card_kind kind;
    int port;   /* the first active one of a verbs device */
    int speed;  /* comparable among the cards of one list */
    char *cpus; /* next to it, as a list; owned */
};

/* How near a card is to a rank. One that shares a PCI bridge with the rank's GPU is above NEAR_GPU.
 */
enum card_nearness { NEAR_NOTHING, NEAR_SOCKET, NEAR_NUMA_NODE, NEAR_GPU };

/* Drops all but the cards of the best kind, and any that is much slower than the rest: ranks on a
 * management network cannot reach those on the fabric. Sorts by name, and returns how many stay. */
int network_cards_keep_best(struct network_card *cards, int count);

/* Gives each of a host's ranks the nearest of one or more cards; among equals the fastest, and then
 * the least used. nearness has a row of `count` entries for each rank. False when out of memory. */
bool network_cards_share(const struct network_card *cards, int count, const int *nearness,
                         int ranks, int *chosen);

void network_cards_free(struct network_card *cards, int count);

#endif
