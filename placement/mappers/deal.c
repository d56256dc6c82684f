#include "placement/mappers/deal.h"

#include <stdlib.h>
#include <strings.h>

#include "base/numbers.h"

struct open_bin {
    int next, end; /* its unfilled part of the result */
};

int *deal_ranks(const int *sizes, int bin_count, int block)
{
    struct open_bin *open = NEW(struct open_bin, bin_count);
    int total = 0;
    for (int bin = 0; bin < bin_count; bin++) {
        open[bin] = (struct open_bin){total, total + sizes[bin]};
        total += sizes[bin];
    }

    int *ranks = NEW(int, total);
    for (int rank = 0, open_count = bin_count; rank < total;) {
        int still_open = 0;
        for (int i = 0; i < open_count; i++) {
            struct open_bin bin = open[i];
            for (int dealt = 0; dealt < block && bin.next < bin.end; dealt++)
                ranks[bin.next++] = rank++;
            if (bin.next < bin.end)
                open[still_open++] = bin;
        }
        open_count = still_open;
    }
    free(open);
    return ranks;
}

int deal_parse(const char *text, int *block, struct error *error)
{
    if (strcasecmp(text, "packed") == 0)
        *block = DEAL_PACKED;
    else if (strcasecmp(text, "cyclic") == 0)
        *block = DEAL_CYCLIC;
    else if (strncasecmp(text, "plane:", 6) != 0 ||
             number_parse(text + 6, 1, INT_MAX, block, error) < 0)
        return error_set(error, "expected packed, cyclic or plane:N with N from 1 up, not \"%s\"",
                         text);
    return 0;
}
