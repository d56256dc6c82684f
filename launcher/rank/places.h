/* The seat map's entries for the ranks of one host. */
#ifndef LAUNCHER_PLACES_H
#define LAUNCHER_PLACES_H

#include "launcher/rank/seat_map_buffer.h"
#include "launcher/rank/variables.h"

/* Fills places, by local rank. A folder of NULL leaves ranks where they start. */
void places_store(struct seat_map_buffer *pages, const struct roster *roster, const char *folder,
                  seat_map_ref *places);

/* Whether two hosts would get the same places. */
bool places_alike(const struct roster *one, const struct roster *other);

#endif
