#include "placement/mappers/mpirun/numbering.h"

#include <stdlib.h>

struct entry {
    int keys[3];
    struct dealt_rank rank;
};

static int compare_entries(const void *a, const void *b)
{
    const struct entry *left = a, *right = b;
    for (int i = 0; i < LENGTH(left->keys); i++)
        if (left->keys[i] != right->keys[i])
            return left->keys[i] - right->keys[i];
    return 0;
}

void numbering_apply(struct dealer *dealer, int first)
{
    enum numbering numbering = dealer->policy->rules.numbering;
    if (numbering == NUMBER_DEALT)
        return;
    struct dealt_rank *ranks = dealer->ranks + first;
    int count = dealer->rank_count - first;
    struct entry *entries = NEW(struct entry, count);
    for (int i = 0; i < count; i++) {
        const struct dealt_host *host = &dealer->hosts[ranks[i].host];
        entries[i] =
            (struct entry){{host->order, host->shape->places[ranks[i].place].group, i}, ranks[i]};
    }
    qsort(entries, count, sizeof *entries, compare_entries);

    if (numbering != NUMBER_FILL) {
        for (int i = 0, host = -1, group = -1, turn = 0; i < count; i++) {
            turn = entries[i].keys[0] == host && entries[i].keys[1] == group ? turn + 1 : 0;
            host = entries[i].keys[0];
            group = entries[i].keys[1];
            entries[i] = numbering == NUMBER_SPAN
                             ? (struct entry){{turn, host, group}, entries[i].rank}
                             : (struct entry){{host, turn, group}, entries[i].rank};
        }
        qsort(entries, count, sizeof *entries, compare_entries);
    }
    for (int i = 0; i < count; i++)
        ranks[i] = entries[i].rank;
    free(entries);
}
