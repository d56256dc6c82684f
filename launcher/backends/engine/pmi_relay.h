/* Stands between a rank and the engine's PMI server, to hold back an abort. Hydra exits as soon as
 * it hears of one, and the library's message that says why would be lost on its way. */
#ifndef ENGINE_PMI_RELAY_H
#define ENGINE_PMI_RELAY_H

#include <stdbool.h>

/* Both are -1 when there is no relay, or no more. */
struct pmi_relay {
    int rank, server;
};

/* Replaces the descriptor that PMI_FD names, for the rank to inherit. */
struct pmi_relay pmi_relay_open(void);

/* Passes on what waits at one of its descriptors. Returns true, with the exit code, for an abort.
 */
bool pmi_relay_pass(struct pmi_relay *relay, int from, int *abort_code);

#endif
