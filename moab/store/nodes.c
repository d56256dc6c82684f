#include "moab/store/nodes.h"

#include <stdlib.h>

#include "base/sets.h"
#include "moab/links.h"
#include "moab/store/store.h"

struct cluster *nodes_list(struct moab *moab)
{
    struct words names = {0};
    words_add_copies(&names, moab->site.moab.nodes.list);
    if (names.count == 0)
        site_list_hosts(&moab->site, &names);
    if (names.count == 0)
        words_add(&names, alloc_string(moab->own_name));
    sqlite3_stmt *rows =
        store_select(moab->store, "SELECT name FROM nodes WHERE created ORDER BY rowid", "");
    while (store_next(moab->store, rows))
        words_add(&names, store_copy(rows, 0));

    struct cluster *nodes = cluster_create(&names, moab->own_name);
    words_clear(&names);
    if (cluster_compute_count(nodes) <= MAX_MOAB_NODES)
        return nodes;
    error_set(&moab->error, "%d nodes are past the limit of %d", cluster_compute_count(nodes),
              MAX_MOAB_NODES);
    cluster_destroy(nodes);
    return NULL;
}

const char *nodes_find(struct moab *moab, const struct cluster *nodes, const char *name)
{
    int node = cluster_find(nodes, name);
    if (node >= 0 && node < cluster_compute_count(nodes))
        return cluster_name(nodes, node);
    error_set(&moab->error, "there is no node \"%s\"; cluster-query lists the nodes", name);
    return NULL;
}

struct words *nodes_query(struct moab *moab, const struct words *names)
{
    long long deadline = monotonic_ms() + 1000LL * moab->site.moab.node_timeout;
    struct links *links = links_open(moab, names);
    for (int node = 0; node < names->count; node++)
        links_send(links, node, links_first_rpc("describe", names->list[node]));

    struct words *answers = NEW(struct words, names->count);
    for (int awaited = names->count; awaited > 0; awaited--) {
        struct link_event event = links_wait(links, deadline, -1);
        if (event.kind == LINK_TIMEOUT)
            break;
        answers[event.node] = event.message;
        links_drop(links, event.node);
    }
    for (int node = 0; node < names->count; node++) {
        if (answers[node].count > 0)
            continue;
        struct error silence;
        links_explain(links, node, &silence);
        answers[node] = message_create("failed");
        message_add(&answers[node], "reason", silence.text);
    }
    links_close(links);
    return answers;
}

void nodes_keep_inventory(struct moab *moab, const char *name, const struct words *facts)
{
    const char *inventory = message_text(facts, "stock");
    if (inventory)
        store_run(moab->store,
                  "INSERT INTO nodes (name, stock) VALUES (?1, ?2)"
                  " ON CONFLICT (name) DO UPDATE SET stock = ?2 WHERE stock IS NOT ?2",
                  "tt", name, inventory);
}

struct inventory nodes_inventory(struct moab *moab, const char *name)
{
    struct inventory inventory = {0};
    sqlite3_stmt *rows = store_select(
        moab->store, "SELECT stock FROM nodes WHERE name = ? AND stock IS NOT NULL", "t", name);
    while (store_next(moab->store, rows))
        inventory = inventory_decode(store_text(rows, 0));
    return inventory;
}

static void add_list(hwloc_bitmap_t set, const char *list)
{
    hwloc_bitmap_t more = set_new();
    hwloc_bitmap_list_sscanf(more, list);
    hwloc_bitmap_or(set, set, more);
    hwloc_bitmap_free(more);
}

int nodes_usage(struct moab *moab, const char *name, long long but, struct usage *held)
{
    int jobs = 0;
    sqlite3_stmt *rows =
        store_select(moab->store,
                     "SELECT cpus, gpus, state = 'Suspended' AND wish <> 'run'"
                     " FROM seats JOIN jobs ON job = serial WHERE node = ? AND job <> ?",
                     "tl", name, but);
    for (; store_next(moab->store, rows); jobs++) {
        add_list(sqlite3_column_int(rows, 2) ? held->lent : held->cpus, store_text(rows, 0));
        add_list(held->gpus, store_text(rows, 1));
    }
    return jobs;
}
