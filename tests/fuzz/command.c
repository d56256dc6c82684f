/* A dry run on invented machines, and what must hold for any plan. It starts and writes nothing. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "launcher/hosts/hosts.h"
#include "launcher/hosts/seats_file.h"
#include "launcher/hosts/site.h"
#include "launcher/options/dialect.h"
#include "launcher/tune/candidates.h"
#include "placement/audit/audit.h"
#include "placement/mappers/erf/erf.h"
#include "placement/mappers/mappers.h"
#include "placement/model/hostlist.h"
#include "placement/output/erf_writer.h"
#include "placement/output/json.h"
#include "placement/output/picture.h"
#include "placement/output/table.h"
#include "placement/planner.h"
#include "tests/fuzz/fuzz.h"

/* Hosts take these in turn. */
static const char *const topologies[] = {
    TEST_TOPOLOGIES "/gpus.xml", "pack:2 [numa(memory=1GiB)] l3:2 core:2 pu:2",
    TEST_TOPOLOGIES "/uneven.xml", TEST_TOPOLOGIES "/memory-kinds.xml",
    TEST_TOPOLOGIES "/hybrid.xml"};
enum { KINDS = LENGTH(topologies) };

struct dry_run {
    struct invocation invocation;
    struct site site;
    struct cluster *cluster;
    struct machine machines[KINDS];
    struct node *nodes[KINDS];
    struct warnings warnings;
    struct error error;
};

/* A copy with GPUs of its own, which a site file may add to. */
static struct machine machine_of_kind(int kind)
{
    static struct machine *loaded[KINDS];
    if (!loaded[kind])
        loaded[kind] = alloc_checked(machine_load(topologies[kind], &(struct error){0}));
    struct machine machine = *loaded[kind];
    machine.gpus.list = NULL;
    for (machine.gpus.count = 0; machine.gpus.count < loaded[kind]->gpus.count;)
        APPEND(machine.gpus.list, machine.gpus.count, loaded[kind]->gpus.list[machine.gpus.count]);
    return machine;
}

static struct node *create_node(struct dry_run *run, int kind, struct host_settings settings)
{
    struct machine *machine = &run->machines[kind];
    *machine = machine_of_kind(kind);
    if (settings.gpus &&
        gpu_descriptions_apply(settings.gpus, &machine->gpus, machine->topology, &run->error) < 0)
        return NULL;
    settings.spec.job_unit = run->invocation.hosts.spec_unit;
    settings.spec.job_count = run->invocation.hosts.spec_count;
    return node_create(machine, &settings.spec, &run->error);
}

static bool equip_hosts(struct dry_run *run)
{
    struct host_settings *settings = site_settings(&run->site, run->cluster);
    bool equipped = true;
    for (int host = 0; equipped && host < cluster_host_count(run->cluster); host++) {
        if (host < KINDS)
            run->nodes[host] = create_node(run, host, settings[host]);
        cluster_set_node(run->cluster, host, run->nodes[host % KINDS]);
        equipped = run->nodes[host % KINDS] != NULL;
    }
    free(settings);
    return equipped;
}

static void check_seats(const struct plan *plan)
{
    const struct cluster *cluster = plan_cluster(plan);
    const struct erf *erf =
        plan_request(plan)->mapper == &erf_mapper ? plan_request(plan)->erf.file : NULL;
    assert(plan_size(plan) > 0);
    for (int rank = 0; rank < plan_size(plan); rank++) {
        const struct seat *seat = plan_seat(plan, rank);
        const struct binding *binding = seat->binding;
        const struct node *node = plan_node(plan, rank);
        assert(!hwloc_bitmap_iszero(binding->cpus));
        assert(hwloc_bitmap_isincluded(binding->cpus, binding->set_cpus));
        assert(hwloc_bitmap_isincluded(binding->set_cpus, node->cpus));
        assert(!binding->gpus || hwloc_bitmap_last(binding->gpus) < node->machine->gpus.count);
        assert(seat->app >= 0 && seat->app < plan_app_count(plan));
        assert(seat->local_rank < cluster_rank_limit(cluster, seat->host, 1, true));
    }
    if (erf)
        assert(erf_uses_launch_host(erf, cluster) ==
               (plan_ranks_on(plan, cluster_launch_host(cluster)) > 0));
}

static void check_erf_reads_back(const struct plan *plan, const char *text)
{
    struct source source;
    struct warnings warnings = {0};
    struct error error;
    source_from_text(&source, "written.erf", text, &error);
    /* Slots are no part of what an ERF says. */
    struct request request = {
        .mapper = &erf_mapper, .erf.file = erf_parse(&source, &error), .oversubscribe = true};
    struct plan *again =
        request.erf.file ? plan_create(&request, plan_cluster(plan), &warnings, &error) : NULL;
    if (!again)
        fprintf(stderr, "%s\n%s\n", text, error.text);
    assert(again && plan_size(again) == plan_size(plan));
    for (int rank = 0; rank < plan_size(plan); rank++) {
        const struct seat *seat = plan_seat(plan, rank), *same = plan_seat(again, rank);
        assert(seat->host == same->host);
        assert(hwloc_bitmap_isequal(seat->binding->cpus, same->binding->cpus));
    }
    plan_destroy(again);
    request_clear(&request);
    warnings_clear(&warnings);
}

static void check_output(struct dry_run *run, const struct plan *plan)
{
    enum format format = run->invocation.format;
    if (run->invocation.request.mapper == &erf_mapper && format == FORMAT_TABLE)
        format = FORMAT_ERF;
    struct faults faults = audit_plan(plan, NULL);
    struct text text;
    FILE *out = text_open(&text);
    if (format == FORMAT_ERF)
        erf_write(plan, plan_size(plan) % 2 ? ERF_LOGICAL : ERF_PHYSICAL, out, &run->warnings);
    else if (format == FORMAT_JSON)
        plan_write_json(plan, &faults, NULL, out);
    else
        (format == FORMAT_SVG ? plan_write_svg : plan_write_table)(plan, out);
    char *output = text_close(&text);
    faults_clear(&faults);

    if (format == FORMAT_ERF)
        check_erf_reads_back(plan, output);
    if (format == FORMAT_JSON) {
        json_t *json = json_loads(output, 0, NULL);
        assert((int)json_array_size(json_object_get(json, "ranks")) == plan_size(plan));
        json_decref(json);
    }
    free(output);
}

static void check_names_compress(const struct cluster *cluster)
{
    struct words names = {0}, again = {0};
    for (int host = 0; host < cluster_compute_count(cluster); host++) {
        assert(cluster_find(cluster, cluster_name(cluster, host)) == host);
        words_add(&names, alloc_string(cluster_name(cluster, host)));
    }
    char *list = hostlist_compress(&names);
    assert(hostlist_expand(list, &again, &(struct error){0}) == 0 && words_equal(&names, &again));
    free(list);
    words_clear(&names);
    words_clear(&again);
}

static void check_candidates(struct dry_run *run)
{
    struct candidates candidates = {0};
    if (candidates_list(&candidates, &run->invocation, &run->site.lsf, run->cluster, &run->error) ==
        0)
        for (int i = 0; i < candidates.count; i++)
            check_seats(candidates.list[i]->plan);
    candidates_clear(&candidates);
}

static void plan_and_check(struct dry_run *run, char **argv)
{
    struct invocation *invocation = &run->invocation;
    if (dialect_parse(dialect_find(argv[0]), argv, invocation, &run->warnings, &run->error) < 0 ||
        invocation->help || invocation->version ||
        site_read(&run->site, invocation->config ? invocation->config : "/dev/null", &run->warnings,
                  &run->error) < 0 ||
        lsf_resolve(&run->site.lsf, &invocation->lsf, &invocation->request.gpus, &run->warnings,
                    &run->error) < 0)
        return;
    run->cluster = hosts_find(&invocation->hosts, invocation->request.oversubscribe, "here",
                              &run->warnings, &run->error);
    if (!run->cluster || !equip_hosts(run))
        return;
    check_names_compress(run->cluster);

    struct set_pool pool = {0};
    free(seats_file_read(run->cluster, &pool, &(struct error){0}));
    set_pool_clear(&pool);
    if (dialect_find(argv[0]) == &tune_dialect) {
        check_candidates(run);
        return;
    }

    struct plan *plan =
        plan_create(&invocation->request, run->cluster, &run->warnings, &run->error);
    if (plan) {
        check_seats(plan);
        check_output(run, plan);
    }
    assert(plan || *run->error.text);
    plan_destroy(plan);
}

void fuzz_command(const char *dialect, const struct words *words)
{
    /* The machines are loaded before the input has a say in hwloc's variables. */
    for (int kind = 0; kind < KINDS; kind++)
        free(machine_of_kind(kind).gpus.list);

    char **variables = NEW(char *, words->count + 1), **argv = NEW(char *, words->count + 2);
    int first = 0;
    for (; first < words->count && isupper((unsigned char)*words->list[first]); first++)
        variables[first] = words->list[first];
    argv[0] = (char *)dialect;
    for (int i = first; i < words->count; i++)
        argv[1 + i - first] = words->list[i];

    char **own_variables = environ;
    environ = variables;
    struct dry_run run = {0};
    plan_and_check(&run, argv);
    environ = own_variables;

    cluster_destroy(run.cluster);
    for (int kind = 0; kind < KINDS; kind++) {
        node_destroy(run.nodes[kind]);
        free(run.machines[kind].gpus.list);
    }
    site_clear(&run.site);
    invocation_clear(&run.invocation);
    warnings_clear(&run.warnings);
    free(variables);
    free(argv);
}
