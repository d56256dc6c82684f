#include "placement/output/json.h"

#include <stdlib.h>

#include "base/sets.h"
#include "placement/model/gpu_visibility.h"
#include "placement/model/request.h"
#include "placement/output/rank_lines.h"
#include "placement/output/table.h"

enum { FORMAT_VERSION = 1 };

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
    char *text = json_dumps(alloc_checked(object), JSON_EMBED | JSON_REAL_PRECISION(7));
    json_decref(object);
    return text ? text : alloc_string("");
}

static void write_members(json_t *object, FILE *out)
{
    char *text = dump_members(object);
    fprintf(out, "%s%s", *text ? ", " : "", text);
    free(text);
}

static void describe_binding(const struct plan *plan, int rank, struct words *words)
{
    const struct binding *binding = plan_seat(plan, rank)->binding;
    json_t *gpus = json_array(), *environment = json_object();
    if (binding->gpus)
        FOR_EACH_ID (gpu, binding->gpus)
            json_array_append_new(gpus, json_integer(gpu));
    struct gpu_variables variables = gpu_variables_of(plan, rank);
    for (int i = 0; i < variables.count; i++)
        if (variables.list[i].value)
            json_object_set_new(environment, variables.list[i].name,
                                json_string(variables.list[i].value));
    gpu_variables_clear(&variables);

    struct card_variables of_card = plan_card_variables(plan, rank);
    for (int i = 0; i < CARD_VARIABLES; i++)
        if (of_card.list[i].name)
            json_object_set_new(environment, of_card.list[i].name,
                                json_string(of_card.list[i].value));

    hwloc_bitmap_t l3s = node_l3s_touched(plan_node(plan, rank), binding->cpus);
    words_add(words, dump_members(json_pack("{so so so s{ss so} so so ss?}", "cpus",
                                            json_set_list(binding->cpus), "set_cpus",
                                            json_set_list(binding->set_cpus), "gpus", gpus,
                                            "memory", "policy", memory_policy_name(binding->policy),
                                            "nodes", json_set_list(binding->memory), "env",
                                            environment, "l3", json_set_list(l3s), "network_device",
                                            binding->card ? binding->card->name : NULL)));
    hwloc_bitmap_free(l3s);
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

/* Where each value of an LSF request came from. */
static void write_gpu_settings(const struct plan *plan, FILE *out)
{
    const struct gpu_request *request = &plan_request(plan)->gpus;
    if (request->setting_count == 0)
        return;
    json_t *settings = json_array();
    for (const struct gpu_setting *setting = request->settings;
         setting != request->settings + request->setting_count; setting++)
        json_array_append_new(settings, json_pack("{ss ss ss}", "key", setting->key, "value",
                                                  setting->value, "from", setting->origin));
    write_members(
        json_pack("{so si}", "gpu_request", settings, "gpu_alternative", plan_alternative(plan)),
        out);
}

static json_t *describe_neighbours(struct neighbours neighbours)
{
    return json_pack("{sI sI}", "across_nodes", (json_int_t)neighbours.across_hosts,
                     "across_sockets", (json_int_t)neighbours.across_sockets);
}

static void write_order_effect(const struct plan *plan, FILE *out)
{
    struct order_effect effect = plan_order_effect(plan);
    if (effect.before.pairs > 0)
        write_members(json_pack("{s{si sI so so}}", "rank_order", "app", effect.app, "neighbours",
                                (json_int_t)effect.before.pairs, "before",
                                describe_neighbours(effect.before), "after",
                                describe_neighbours(effect.after)),
                      out);
}

static void write_rank(struct rank_lines *lines, int rank, const char *host,
                       const struct json_additions *additions)
{
    const struct seat *seat = plan_seat(lines->plan, rank);
    rank_lines_add(lines, rank ? ",\n  {\"rank\": " : "\n  {\"rank\": ");
    rank_lines_add_number(
        lines, additions && additions->rank_numbers ? additions->rank_numbers[rank] : rank);
    rank_lines_add(lines, ", \"host\": ");
    rank_lines_add(lines, host);
    rank_lines_add(lines, ", \"local_rank\": ");
    rank_lines_add_number(lines, seat->local_rank);
    rank_lines_add(lines, ", \"app\": ");
    rank_lines_add_number(lines, seat->app);
    rank_lines_add(lines, ", \"resource_set\": ");
    rank_lines_add_number(lines, seat->resource_set);
    rank_lines_add(lines, ", ");
    rank_lines_add(lines, *rank_lines_describe(lines, rank));
    if (additions) {
        rank_lines_flush(lines);
        write_members(additions->rank_members(additions->context, rank), lines->out);
    }
    rank_lines_add(lines, "}");
}

void plan_write_json(const struct plan *plan, const struct faults *faults,
                     const struct json_additions *additions, FILE *out)
{
    struct totals totals = plan_totals(plan);
    fprintf(out, "{\"format\": \"%s\", \"version\": %d",
            additions ? additions->format : "rankseat-plan", FORMAT_VERSION);
    write_members(json_pack("{sI sI sI}", "usable_cpus", (json_int_t)totals.usable_cpus,
                            "charged_cpus", (json_int_t)totals.charged_cpus, "reserved_cpus",
                            (json_int_t)totals.reserved_cpus),
                  out);
    write_gpu_settings(plan, out);
    write_order_effect(plan, out);
    json_t *all_faults = faults_json(faults);
    if (additions)
        json_array_extend(all_faults, additions->faults);
    write_members(json_pack("{so}", "faults", all_faults), out);
    if (additions)
        write_members(json_incref(additions->members), out);
    char **hosts = write_hosts(plan, out);

    struct rank_lines lines = {plan, describe_binding, out};
    fputs(" \"ranks\": [", out);
    for (int rank = 0; rank < plan_size(plan) && !ferror_unlocked(out); rank++)
        write_rank(&lines, rank, hosts[plan_seat(plan, rank)->host], additions);
    rank_lines_close(&lines);
    fputs("\n]}\n", out);

    for (int host = 0; host < cluster_host_count(plan_cluster(plan)); host++)
        free(hosts[host]);
    free(hosts);
}
