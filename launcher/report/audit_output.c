#include <stdlib.h>

#include "launcher/report/audit.h"
#include "placement/output/table.h"

enum { FORMAT_VERSION = 1 };

static void audit_row(const void *context, int row, struct words *cells)
{
    const struct audit *audit = context;
    if (row < 0) {
        words_split(cells, "RANK HOST CPUS MEMORY THREADS GPUS", ' ');
        return;
    }
    const char *gpus = audit->findings[row].start.gpus;
    words_add(cells, audit->rank_numbers[row] < 0 ? alloc_string("?")
                                                  : alloc_printf("%d", audit->rank_numbers[row]));
    words_add(cells, alloc_string(audit->host));
    finding_add_cells(&audit->findings[row], cells);
    words_add(cells, alloc_string(gpus ? gpus : "-"));
}

void audit_write_table(const struct audit *audit, FILE *out)
{
    fprintf(out, "rankseat: where the launcher has put the ranks on %s; nothing was moved\n",
            audit->host);
    table_write(audit_row, audit, audit->count, out);
}

unsigned audit_write_faults(const struct audit *audit, unsigned told, FILE *out)
{
    struct faults faults = audit_find_faults(audit);
    for (int kind = 0; kind < FAULT_KINDS; kind++) {
        const struct fault *fault = &faults.of_kind[kind];
        if (fault->fact && !(told & 1U << kind))
            fprintf(out, "rankseat: on %s, %s\n  %s\n", audit->host, fault->fact, fault->fix);
        told |= fault->fact ? 1U << kind : 0;
    }
    faults_clear(&faults);
    return told;
}

static json_t *describe_faults(const struct audit *audit)
{
    static const char *const kinds[] = {[FAULT_SHARED_CORE] = "shared_core",
                                        [FAULT_IDLE_CORES] = "idle_cores",
                                        [FAULT_ACROSS_NUMA] = "across_numa_nodes",
                                        [FAULT_FAR_GPU] = "far_gpu",
                                        [FAULT_THREADS] = "too_many_threads"};
    struct faults faults = audit_find_faults(audit);
    json_t *list = json_array();
    for (int kind = 0; kind < FAULT_KINDS; kind++)
        if (faults.of_kind[kind].fact)
            json_array_append_new(list, json_pack("{ss ss ss}", "kind", kinds[kind], "fact",
                                                  faults.of_kind[kind].fact, "fix",
                                                  faults.of_kind[kind].fix));
    faults_clear(&faults);
    return list;
}

void audit_write_json(const struct audit *audit, FILE *out)
{
    json_t *ranks = json_array();
    for (int i = 0; i < audit->count; i++) {
        json_t *rank = json_pack("{si si ss?}", "rank", audit->rank_numbers[i], "local_rank", i,
                                 "visible_gpus", audit->findings[i].start.gpus);
        json_object_update_new(rank, finding_json(&audit->findings[i]));
        json_array_append_new(ranks, rank);
    }
    json_t *whole =
        json_pack("{ss si ss so so}", "format", "rankseat-audit", "version", FORMAT_VERSION, "host",
                  audit->host, "faults", describe_faults(audit), "ranks", ranks);
    json_dumpf(whole, out, JSON_INDENT(1));
    fputc('\n', out);
    json_decref(whole);
}
