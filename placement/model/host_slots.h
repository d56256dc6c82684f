/* Host lists and host files that may state slots. docs/hosts.md gives their spellings.
 * Both readers add entries of one form, "NAME[:SLOTS[:MAX_SLOTS]]", which cluster_create takes. */
#ifndef MODEL_HOST_SLOTS_H
#define MODEL_HOST_SLOTS_H

#include "base/words.h"

/* "n[1-2]:4,gpu07" */
int host_slots_expand(const char *list, struct words *entries, struct error *error);
/* In a file that repeats a bare name, each bare name stands for one slot. */
int host_slots_read(const char *path, struct words *entries, struct error *error);
/* Gives one slot to each entry, from `first` on, that states none. */
void host_slots_count_mentions(struct words *entries, int first);

struct host_entry {
    char *name; /* for the caller to free */
    int slots, max_slots;
};
struct host_entry host_entry_parse(const char *entry);

/* Which of the cluster's hosts a request wants. A zero field means that nothing was said. */
struct host_choice {
    int min, max;
    int first; /* srun's --relative */
    struct words wanted, excluded;
};

#endif
