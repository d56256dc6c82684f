#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/complain.h"
#include "base/text.h"
#include "moab/message.h"
#include "moab/store/jobs.h"
#include "moab/store/nodes.h"
#include "moab/verbs/verbs.h"
#include "moab/wiki.h"

/* Each of these adds attributes to a record. The first value of an attribute is reported. */

static void add_stored_attributes(struct words *record, struct store *store, const char *node)
{
    sqlite3_stmt *rows = store_select(
        store, "SELECT name, value FROM node_attributes WHERE node = ? ORDER BY name", "t", node);
    while (store_next(store, rows))
        message_add(record, store_text(rows, 0), store_text(rows, 1));
}

static void add_use(struct words *record, struct moab *moab, const char *node, bool answers)
{
    struct inventory inventory = nodes_inventory(moab, node);
    struct usage held = usage_create();
    int jobs = nodes_usage(moab, node, 0, &held);
    int processors = answers ? inventory_free_processors(&inventory, &held) : 0;
    message_add(record, "STATE", jobs == 0 ? "Idle" : processors > 0 ? "Running" : "Busy");
    message_printf(record, "CPROC", "%d", inventory.processor_count);
    message_printf(record, "APROC", "%d", processors);
    if (inventory.gpu_count > 0) {
        message_printf(record, "CRES", "gpus:%d", inventory.gpu_count);
        message_printf(record, "ARES", "gpus:%d",
                       answers ? inventory_free_gpus(&inventory, &held) : 0);
    }
    usage_clear(&held);
    inventory_clear(&inventory);
}

static void write_record(FILE *out, const char *node, const struct words *record)
{
    fputs(node, out);
    for (int i = 0; i < record->count; i++) {
        const char *word = record->list[i], *equals = strchrnul(word, '=');
        char *name = alloc_checked(strndup(word, equals - word));
        if (isupper((unsigned char)*name) && message_text(record, name) == equals + 1)
            (strcmp(name, "MESSAGE") == 0 ? wiki_text : wiki_list)(out, name, equals + 1);
        free(name);
    }
    fputc('\n', out);
}

static void describe_node(FILE *out, struct moab *moab, const char *node, const struct words *facts)
{
    struct words record = {0};
    bool answers = message_is(facts, "facts");
    if (!answers) {
        message_add(&record, "STATE", "Down");
        message_add(&record, "MESSAGE", message_text(facts, "reason"));
    }
    nodes_keep_inventory(moab, node, facts);
    add_stored_attributes(&record, moab->store, node);
    add_use(&record, moab, node, answers);
    words_add_copies(&record, facts->list);
    message_add(&record, "NAME", node);
    message_printf(&record, "UPDATETIME", "%lld", (long long)time(NULL));
    write_record(out, node, &record);
    words_clear(&record);
}

static int list_names(struct moab *moab, struct words *names)
{
    struct cluster *nodes = jobs_begin(moab) < 0 ? NULL : nodes_list(moab);
    if (!nodes)
        return -1;
    for (int node = 0; node < cluster_compute_count(nodes); node++)
        words_add(names, alloc_string(cluster_name(nodes, node)));
    cluster_destroy(nodes);
    return store_commit(moab->store, &moab->error);
}

static int report(struct moab *moab, const struct words *names)
{
    struct words *answers = nodes_query(moab, names);
    struct text records;
    text_open(&records);
    store_begin(moab->store);
    for (int node = 0; node < names->count; node++) {
        describe_node(records.out, moab, names->list[node], &answers[node]);
        words_clear(&answers[node]);
    }
    free(answers);

    char *reply = text_close(&records);
    int status = store_commit(moab->store, &moab->error);
    if (status == 0)
        wiki_reply(stdout, reply);
    free(reply);
    return status < 0 ? -1 : close_written(stdout, "the reply", &moab->error);
}

int verb_cluster_query(struct moab *moab, char **arguments)
{
    (void)arguments;
    struct words names = {0};
    int status = list_names(moab, &names) < 0 ? -1 : report(moab, &names);
    words_clear(&names);
    return status;
}
