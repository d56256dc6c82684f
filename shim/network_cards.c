#include "shim/network_cards.h"

#include <stdlib.h>
#include <string.h>

enum { MUCH_SLOWER = 4 };

static int compare_names(const void *a, const void *b)
{
    return strverscmp(((const struct network_card *)a)->name,
                      ((const struct network_card *)b)->name);
}

int network_cards_keep_best(struct network_card *cards, int count)
{
    struct network_card best = {0};
    for (int i = 0; i < count; i++)
        if (cards[i].kind != best.kind ? cards[i].kind > best.kind : cards[i].speed > best.speed)
            best = cards[i];

    int kept = 0;
    for (int i = 0; i < count; i++) {
        if (cards[i].kind == best.kind && cards[i].speed >= best.speed / MUCH_SLOWER)
            cards[kept++] = cards[i];
        else
            free(cards[i].cpus);
    }
    if (kept > 1)
        qsort(cards, kept, sizeof *cards, compare_names);
    return kept;
}

/* Also counts the cards that would have done as well. */
static int choose(const struct network_card *cards, int count, const int *nearness,
                  const int *loads, int *equals)
{
    int best = 0;
    *equals = 1;
    for (int i = 1; i < count; i++) {
        int nearer = nearness[i] - nearness[best];
        int better = nearer ? nearer : cards[i].speed - cards[best].speed;
        *equals = better > 0 ? 1 : *equals + (better == 0);
        if (better > 0 || (better == 0 && loads[i] < loads[best]))
            best = i;
    }
    return best;
}

/* Ranks with fewer cards to choose from go first, so that the rest can even out the loads. */
bool network_cards_share(const struct network_card *cards, int count, const int *nearness,
                         int ranks, int *chosen)
{
    int *loads = calloc(count, sizeof *loads);
    if (!loads)
        return false;
    for (int choices = 1, left = ranks; left > 0; choices++) {
        for (int rank = 0, equals; rank < ranks; rank++) {
            int best = choose(cards, count, nearness + (size_t)rank * count, loads, &equals);
            if (equals == choices) {
                loads[chosen[rank] = best]++;
                left--;
            }
        }
    }
    free(loads);
    return true;
}

void network_cards_free(struct network_card *cards, int count)
{
    while (count > 0)
        free(cards[--count].cpus);
    free(cards);
}
