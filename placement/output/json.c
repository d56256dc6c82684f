#include "placement/output/json.h"

#include <search.h>
#include <stdint.h>
#include <stdlib.h>

#include "placement/base/sets.h"
#include "placement/output/totals.h"

enum { FORMAT_VERSION = 1 };

/* The text of a binding, which many ranks share. */
struct fragment {
    const struct binding *binding;
    const struct machine *machine;
    char *text;
};

json_t *json_set_list(hwloc_const_bitmap_t set)
{
    char *list = set_list(set);
    json_t *string = json_string(list);
    free(list);
    return string;
}

/* Takes over object, and returns its members without the braces. */
static char *dump_members(json_t *object)
{
    char *text = json_dumps(alloc_checked(object), JSON_EMBED);
    json_decref(object);
    return text ? text : alloc_string("");
}

static void write_members(json_t *object, FILE *out)
{
    char *text = dump_members(object);
    fprintf(out, "%s%s", *text ? ", " : "", text);
    free(text);
}

static char *describe_binding(const struct binding *binding, const struct machine *machine)
{
    json_t *gpus = json_array(), *environment = json_object();
    if (binding->gpus)
        FOR_EACH_ID (gpu, binding->gpus)
            json_array_append_new(gpus, json_integer(gpu));
    struct gpu_variables variables = gpus_variables(&machine->gpus, binding->gpus);
    for (int i = 0; i < variables.count; i++)
        if (variables.list[i].value)
            json_object_set_new(environment, variables.list[i].name,
                                json_string(variables.list[i].value));
    gpu_variables_clear(&variables);

    return dump_members(json_pack("{so so so s{ss so} so}", "cpus", json_set_list(binding->cpus),
                                  "set_cpus", json_set_list(binding->set_cpus), "gpus", gpus,
                                  "memory", "policy", memory_policy_name(binding->policy), "nodes",
                                  json_set_list(binding->memory), "env", environment));
}

static int compare_fragments(const void *a, const void *b)
{
    const struct fragment *left = a, *right = b;
    if (left->binding != right->binding)
        return (uintptr_t)left->binding < (uintptr_t)right->binding ? -1 : 1;
    if (left->machine != right->machine)
        return (uintptr_t)left->machine < (uintptr_t)right->machine ? -1 : 1;
    return 0;
}

static const char *binding_text(void **fragments, const struct plan *plan, int rank)
{
    struct fragment key = {plan_seat(plan, rank)->binding, plan_node(plan, rank)->machine, NULL};
    struct fragment *const *known = tfind(&key, fragments, compare_fragments);
    if (!known) {
        struct fragment *fresh = NEW(struct fragment, 1);
        *fresh =
            (struct fragment){key.binding, key.machine, describe_binding(key.binding, key.machine)};
        known = alloc_checked(tsearch(fresh, fragments, compare_fragments));
    }
    return (*known)->text;
}

static void free_fragment(void *fragment)
{
    free(((struct fragment *)fragment)->text);
    free(fragment);
}

/* By host, quoted; NULL for hosts without ranks. */
static char **write_hosts(const struct plan *plan, FILE *out)
{
    const struct cluster *cluster = plan_cluster(plan);
    char **names = NEW(char *, cluster_host_count(cluster));
    const char *before = "";
    fputs(",\n \"hosts\": [", out);
    for (int host = 0; host < cluster_host_count(cluster); host++) {
        if (plan_ranks_on(plan, host) == 0)
            continue;
        json_t *name = json_string_nocheck(cluster_name(cluster, host));
        names[host] = alloc_checked(json_dumps(name, JSON_ENCODE_ANY));
        json_decref(name);
        fprintf(out, "%s%s", before, names[host]);
        before = ", ";
    }
    fputs("],\n", out);
    return names;
}

void plan_write_json(const struct plan *plan, const struct json_additions *additions, FILE *out)
{
    struct totals totals = plan_totals(plan);
    fprintf(out, "{\"format\": \"%s\", \"version\": %d",
            additions ? additions->format : "rankseat-plan", FORMAT_VERSION);
    write_members(json_pack("{sI sI sI}", "usable_cpus", (json_int_t)totals.usable_cpus,
                            "charged_cpus", (json_int_t)totals.charged_cpus, "reserved_cpus",
                            (json_int_t)totals.reserved_cpus),
                  out);
    if (additions)
        write_members(json_incref(additions->members), out);
    char **hosts = write_hosts(plan, out);

    void *fragments = NULL;
    fputs(" \"ranks\": [", out);
    for (int rank = 0; rank < plan_size(plan) && !ferror(out); rank++) {
        const struct seat *seat = plan_seat(plan, rank);
        fprintf(out,
                "%s\n  {\"rank\": %d, \"host\": %s, \"local_rank\": %d, \"app\": %d, "
                "\"resource_set\": %d, %s",
                rank ? "," : "", rank, hosts[seat->host], seat->local_rank, seat->app,
                seat->resource_set, binding_text(&fragments, plan, rank));
        if (additions)
            write_members(additions->rank_members(additions->context, rank), out);
        fputc('}', out);
    }
    fputs("\n]}\n", out);

    tdestroy(fragments, free_fragment);
    for (int host = 0; host < cluster_host_count(plan_cluster(plan)); host++)
        free(hosts[host]);
    free(hosts);
}
