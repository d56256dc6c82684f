#include "launcher/hosts/seats_file.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

static int read_set(const char *text, struct set_pool *pool, hwloc_const_bitmap_t *shared,
                    struct error *error)
{
    hwloc_bitmap_t set = set_new();
    int status = strcmp(text, "-") == 0 ? 0 : number_parse_set(text, set, error);
    *shared = set_pool_share(pool, set);
    hwloc_bitmap_free(set);
    return status;
}

static int read_line(const struct words *words, const struct cluster *cluster,
                     struct set_pool *pool, struct granted_seats *seats, struct error *error)
{
    if (words->count < 2 || words->count > 3)
        return words->count == 0 ? 0 : error_set(error, "expected HOST CPUS [GPUS]");
    int host = cluster_find(cluster, words->list[0]);
    if (host < 0)
        return 0;
    if (read_set(words->list[1], pool, &seats[host].cpus, error) < 0)
        return -1;
    return words->count == 3 ? read_set(words->list[2], pool, &seats[host].gpus, error) : 0;
}

struct granted_seats *seats_file_read(const struct cluster *cluster, struct set_pool *pool,
                                      struct error *error)
{
    struct granted_seats *seats = NEW(struct granted_seats, cluster_host_count(cluster));
    const char *path = getenv("RANKSEAT_SEATS");
    if (!path || !*path || getenv("RANKSEAT_RANK"))
        return seats;
    struct source source = {0};
    int status = source_read(&source, path, error);
    for (const char *line = source.text; status == 0 && *line; line = source_next_line(line)) {
        struct words words = {0};
        status = words_parse(&words, &source, line, error);
        if (status == 0 && read_line(&words, cluster, pool, seats, error) < 0)
            status = source_locate(&source, line, error);
        words_clear(&words);
    }
    source_clear(&source);
    if (status == 0)
        return seats;
    error_add(error, "RANKSEAT_SEATS names this file");
    free(seats);
    return NULL;
}

void seats_narrow(struct machine *machine, struct granted_seats seats)
{
    if (seats.cpus)
        hwloc_bitmap_and(machine->allowed_cpus, machine->allowed_cpus, seats.cpus);
    int kept = 0;
    for (int i = 0; i < machine->gpus.count; i++)
        if (!seats.gpus || hwloc_bitmap_isset(seats.gpus, i))
            machine->gpus.list[kept++] = machine->gpus.list[i];
    if (kept < machine->gpus.count)
        machine->gpus.narrowed_by = "RANKSEAT_SEATS";
    machine->gpus.count = kept;
}
