#include "shim/pages.h"

#include <stdlib.h>
#include <string.h>

struct tally {
    double near, all; /* KiB */
};

/* "7f00 default anon=3 dirty=3 N0=2 N1=1 kernelpagesize_kB=4". Blanks in a file's name are escaped.
 */
static void count_mapping(const char *line, const struct mask *nodes, struct tally *tally)
{
    const char *page_size = strstr(line, " kernelpagesize_kB=");
    if (!page_size || !strstr(line, " anon=") ||
        (strstr(line, " file=") && !strstr(line, " huge ")))
        return;
    double page_kib = strtod(strchr(page_size, '=') + 1, NULL);
    for (const char *at = line; (at = strstr(at, " N")); at++) {
        char *end;
        unsigned long node = strtoul(at + 2, &end, 10);
        double kib = *end == '=' ? strtod(end + 1, NULL) * page_kib : 0;
        tally->all += kib;
        tally->near += mask_holds(nodes, node) ? kib : 0;
    }
}

int pages_share_on(FILE *numa_maps, const struct mask *nodes)
{
    struct tally tally = {0};
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, numa_maps) > 0;)
        count_mapping(line, nodes, &tally);
    free(line);
    return tally.all > 0 ? (int)(1000 * tally.near / tally.all) : -1;
}
