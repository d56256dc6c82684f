/* resource-create adds nodes to the cluster, and system-modify sets what is reported of them. */
#include <ctype.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "moab/store/jobs.h"
#include "moab/store/nodes.h"
#include "moab/verbs/changes.h"
#include "moab/verbs/verbs.h"
#include "placement/model/hostlist.h"

#define WORD "[[:alnum:]_.+-]+"

/* Names and values are patterns, in any letter case. */
static const struct {
    const char *name, *value, *example;
} ATTRIBUTES[] = {
    {"STATE", "Down|Drained|Draining|Idle", "Down, Drained, Draining or Idle"},
    {"FEATURE", WORD "(:" WORD ")*", "f1:f2"},
    {"CCLASS", "(\\[" WORD "(:[0-9]+)?])+", "[batch:2][long:2]"},
    {"PARTITION|OS|ARCH", WORD, "one word"},
    {"RACK|SLOT", "[0-9]{1,9}", "a whole number"},
    {"POWER", "true|false|On|Off", "On or Off"},
    {"GMETRIC\\[" WORD "]", "-?[0-9]+(\\.[0-9]+)?", "a number such as 73.07"},
    {"MESSAGE", ".*", "text"},
};

static bool matches(const char *pattern, const char *text)
{
    regex_t compiled;
    char *whole = alloc_printf("^(%s)$", pattern);
    int failure = regcomp(&compiled, whole, REG_EXTENDED | REG_ICASE | REG_NOSUB);
    free(whole);
    if (failure)
        return false;
    failure = regexec(&compiled, text, 0, NULL, 0);
    regfree(&compiled);
    return !failure;
}

/* Also gives the change the spelling that is reported. */
static int check_change(struct change *change, struct error *error)
{
    int known = 0;
    while (known < LENGTH(ATTRIBUTES) && !matches(ATTRIBUTES[known].name, change->name))
        known++;
    if (known == LENGTH(ATTRIBUTES))
        return error_set(error, "cannot be set; STATE, FEATURE, CCLASS, PARTITION, OS, ARCH, RACK, "
                                "SLOT, POWER, GMETRIC[NAME] and MESSAGE can");
    if (change->kind != CHANGE_SET && change->kind != CHANGE_CLEAR)
        return error_set(error, "takes --set or --clear");
    if (change->value && !matches(ATTRIBUTES[known].value, change->value))
        return error_set(error, "expected %s, not \"%s\"", ATTRIBUTES[known].example,
                         change->value);

    for (char *at = change->name; *at && *at != '['; at++)
        *at = (char)toupper((unsigned char)*at);
    if (change->value && strcmp(change->name, "STATE") == 0)
        for (char *at = change->value; *at; at++)
            *at = (char)(at == change->value ? toupper : tolower)((unsigned char)*at);
    return 0;
}

static void change_node(struct moab *moab, const char *node, const struct changes *changes)
{
    for (const struct change *change = changes->list; change < changes->list + changes->count;
         change++) {
        store_run(moab->store, "DELETE FROM node_attributes WHERE node = ? AND name = ?", "tt",
                  node, change->name);
        /* A node in service has the state that its jobs give it. */
        if (change->value &&
            (strcmp(change->name, "STATE") != 0 || strcmp(change->value, "Idle") != 0))
            store_run(moab->store, "INSERT INTO node_attributes VALUES (?, ?, ?)", "ttt", node,
                      change->name, change->value);
    }
}

static int remove_node(struct moab *moab, const char *node)
{
    if (!store_run(moab->store, "SELECT created FROM nodes WHERE name = ?", "t", node))
        return error_set(&moab->error, "%s comes from the site file, and must be removed there",
                         node);
    if (store_run(moab->store, "SELECT count(*) FROM seats WHERE node = ?", "t", node))
        return error_set(&moab->error, "%s still has jobs", node);
    store_run(moab->store, "DELETE FROM nodes WHERE name = ?", "t", node);
    store_run(moab->store, "DELETE FROM node_attributes WHERE node = ?", "t", node);
    return 0;
}

static int create_nodes(struct moab *moab, const struct words *names)
{
    struct cluster *nodes = nodes_list(moab);
    int status = nodes ? 0 : -1;
    for (int i = 0; i < names->count && status == 0; i++) {
        /* The remote shell would take it for an option. */
        if (*names->list[i] == '-')
            status = error_set(&moab->error, "\"%s\" is not a host name", names->list[i]);
        else if (!nodes_find(moab, nodes, names->list[i]))
            store_run(moab->store,
                      "INSERT INTO nodes (name, created) VALUES (?, 1)"
                      " ON CONFLICT (name) DO UPDATE SET created = 1",
                      "t", names->list[i]);
    }
    cluster_destroy(nodes);
    return status;
}

/* changes of NULL removes the nodes. */
static int change_nodes(struct moab *moab, const struct words *names, const struct changes *changes)
{
    struct cluster *nodes = nodes_list(moab);
    int status = nodes ? 0 : -1;
    for (int i = 0; i < names->count && status == 0; i++) {
        const char *node = nodes_find(moab, nodes, names->list[i]);
        if (node && changes)
            change_node(moab, node, changes);
        else
            status = node ? remove_node(moab, node) : -1;
    }
    cluster_destroy(nodes);
    return status;
}

static int read_arguments(char **arguments, struct words *names, struct changes *changes,
                          struct error *error)
{
    if (hostlist_expand(arguments[0], names, error) < 0)
        return error_prefix(error, "\"%s\"", arguments[0]);
    if (names->count > MAX_MOAB_NODES)
        return error_set(error, "%d nodes are past the limit of %d", names->count, MAX_MOAB_NODES);
    if (changes && changes_parse(changes, arguments + 1, error) < 0)
        return -1;
    for (int i = 0; changes && i < changes->count; i++)
        if (check_change(&changes->list[i], error) < 0)
            return error_prefix(error, "%s", changes->list[i].name);
    return 0;
}

static int carry_out(struct moab *moab, char **arguments, bool creates)
{
    bool removes = !creates && strcmp(arguments[1], "--remove") == 0 && !arguments[2];
    struct words names = {0};
    struct changes changes = {0};
    int status = -1;
    if (read_arguments(arguments, &names, removes ? NULL : &changes, &moab->error) == 0 &&
        jobs_begin(moab) == 0 && (!creates || create_nodes(moab, &names) == 0) &&
        change_nodes(moab, &names, removes ? NULL : &changes) == 0)
        status = store_commit(moab->store, &moab->error);
    words_clear(&names);
    changes_clear(&changes);
    return status;
}

int verb_resource_create(struct moab *moab, char **arguments)
{
    if (strcasecmp(arguments[0], "node") != 0)
        return error_set(&moab->error,
                         "the only type of resource is node, not \"%s\"; write: node NAME",
                         arguments[0]);
    return carry_out(moab, arguments + 1, true);
}

int verb_system_modify(struct moab *moab, char **arguments)
{
    return carry_out(moab, arguments, false);
}
