#include "launcher/rank/openmp.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/sets.h"
#include "base/text.h"
#include "launcher/rank/edits.h"

static void write_core(hwloc_const_cpuset_t cpus, enum places places, FILE *out)
{
    int first = hwloc_bitmap_first(cpus), count = hwloc_bitmap_weight(cpus);
    if (places == PLACES_CORES && count > 1 && hwloc_bitmap_last(cpus) == first + count - 1) {
        fprintf(out, "{%d:%d}", first, count);
        return;
    }
    FOR_EACH_ID (cpu, cpus)
        fprintf(out, "%s%d", cpu == first ? "{" : places == PLACES_CORES ? "," : "},{", cpu);
    fputc('}', out);
}

void openmp_variables(const struct node *node, hwloc_const_cpuset_t cpus, enum places places,
                      struct words *edits)
{
    struct text built;
    FILE *stream = text_open(&built);
    for (int i = 0, written = 0; i < node->core_count; i++) {
        hwloc_cpuset_t own = set_common(node->cores[i].cpus, cpus);
        if (!hwloc_bitmap_iszero(own)) {
            fputs(written++ ? "," : "", stream);
            write_core(own, places, stream);
        }
        hwloc_bitmap_free(own);
    }
    char *list = text_close(&built);

    char *threads = alloc_printf("%d", hwloc_bitmap_weight(cpus));
    edits_add(edits, EDIT_SEAT_DEFAULT, "OMP_PLACES", list);
    edits_add(edits, EDIT_SEAT_DEFAULT, "OMP_PROC_BIND",
              places == PLACES_CORES ? "true" : "spread");
    edits_add(edits, EDIT_SEAT_DEFAULT, "OMP_NUM_THREADS", threads);
    free(threads);
    free(list);
}
