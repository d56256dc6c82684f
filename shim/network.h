/* This machine's network cards, from the kernel. That costs far less than a search of the PCI bus,
 * but enough that a launch does it only on demand. */
#ifndef SHIM_NETWORK_H
#define SHIM_NETWORK_H

#include "shim/network_cards.h"

/* Those that are up and worth using, for network_cards_free. */
struct network_card *network_read_cards(const char *sysfs, int *count);

/* The card that a plan without GPUs gives a local rank, from the CPUs of all the host's ranks. For
 * the caller to free; NULL for none. */
char *network_nearest(const char *sysfs, const char *const *seats, int ranks, int local_rank);

#endif
