#include "tests/placement/fixture.h"

#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/sets.h"
#include "placement/mappers/deal.h"
#include "placement/mappers/erf/erf.h"
#include "placement/mappers/jsrun/syntax.h"
#include "placement/mappers/mpirun/mapping.h"
#include "placement/mappers/order/syntax.h"
#include "placement/mappers/slurm/multi_prog.h"
#include "placement/mappers/slurm/syntax.h"
#include "placement/model/gpu_description.h"
#include "placement/model/hostlist.h"
#include "placement/planner.h"

static struct {
    struct request request;
    struct lsf_site site;
    struct gpu_descriptions gpus;
    hwloc_bitmap_t spec_list;
    struct machine *machine;
    struct node *node;
    struct cluster *cluster;
    struct plan *plan;
} last;

static struct warnings warnings;
static struct error error;
static bool verbose;
static char *folder;

static void forget_last(void)
{
    plan_destroy(last.plan);
    cluster_destroy(last.cluster);
    node_destroy(last.node);
    machine_destroy(last.machine);
    hwloc_bitmap_free(last.spec_list);
    gpu_descriptions_clear(&last.gpus);
    lsf_site_clear(&last.site);
    request_clear(&last.request);
    memset(&last, 0, sizeof last);
}

/* True unless the parser refuses the text, which may be NULL. */
#define PARSES(parser, target, text, ...) (!(text) || parser(target, text, __VA_ARGS__) == 0)

static bool make_step(struct request *request, const struct fixture *given)
{
    struct step *step = &request->step;
    *step = given->step;
    return PARSES(slurm_parse_distribution, &step->distribution, given->distribution, &error) &&
           PARSES(slurm_parse_hint, step, given->hint, &error) &&
           PARSES(slurm_parse_shape, step, given->shape, &error) &&
           PARSES(slurm_parse_cpu_bind, step, given->cpu_bind, &verbose, &error) &&
           PARSES(slurm_parse_gres, &request->gpus, given->gres, &error) &&
           PARSES(slurm_parse_gpu_bind, &request->gpus, given->gpu_bind, &verbose, &error) &&
           PARSES(multi_prog_read, request, given->multi_prog, (char *[]){NULL}, &error);
}

static bool make_sets(struct resource_sets *sets, const struct fixture *given)
{
    *sets = given->sets;
    return PARSES(resource_sets_parse_binding, sets, given->task_binding, &error) &&
           PARSES(resource_sets_parse_priority, sets, given->priority, &error);
}

static bool make_mapping(struct mapping *mapping, const struct fixture *given)
{
    *mapping = given->mapping;
    APPEND(mapping->apps, mapping->app_count, (struct mapped_app){.ranks = given->ranks});
    return PARSES(mapping_parse_map_by, mapping, given->map_by, &error) &&
           PARSES(mapping_parse_bind_to, mapping, given->bind_to, &verbose, &error) &&
           PARSES(mapping_parse_rank_by, mapping, given->rank_by, &error) &&
           PARSES(mapping_parse_cpu_set, mapping, given->cpu_set, &error) &&
           PARSES(mapping_read_rank_file, mapping, given->rank_file, &error);
}

static bool make_layout(struct request *request, const struct fixture *given)
{
    if (given->mapper == &step_mapper)
        return make_step(request, given);
    if (given->mapper == &resource_sets_mapper)
        return make_sets(&request->sets, given);
    if (given->mapper == &mapping_mapper)
        return make_mapping(&request->mapping, given);
    struct source source;
    return source_from_text(&source, "job.erf", given->erf, &error) == 0 &&
           (request->erf.file = erf_parse(&source, &error));
}

static bool resolve_lsf(struct gpu_request *gpus, const struct fixture *given)
{
    for (int i = 0; i < LENGTH(given->lsf_site) && given->lsf_site[i].key; i++) {
        const char *queue = given->lsf_site[i].queue, *application = given->lsf_site[i].application;
        if (queue || application)
            lsf_site_open_profile(&last.site, queue ? LSF_QUEUE : LSF_APPLICATION,
                                  queue ? queue : application);
        assert_int_equal(lsf_site_set(&last.site, queue || application, given->lsf_site[i].key,
                                      given->lsf_site[i].value, &error),
                         0);
    }
    struct lsf_job job = {given->lsf_gpu, given->queue, given->application};
    for (int i = 0; i < LENGTH(given->resources) && given->resources[i]; i++)
        words_add(&job.resources, alloc_string(given->resources[i]));
    int status = lsf_resolve(&last.site, &job, gpus, &warnings, &error);
    words_clear(&job.resources);
    return status == 0;
}

static bool make_request(struct request *request, const struct fixture *given)
{
    *request = (struct request){.mapper = given->mapper,
                                .hosts = given->choice,
                                .oversubscribe = given->oversubscribe,
                                .nic_bind = given->nic_bind,
                                .gpus = given->gpus};
    request->gpus.counted = gpu_need_counted(&given->gpus.need);
    request->gpus.stated = request->gpus.counted || given->gpus.ranks_per_gpu;
    if (given->program) {
        APPEND(request->apps, request->app_count, (struct words){0});
        words_split(request->apps, given->program, ' ');
    }
    return (!given->wanted ||
            hostlist_expand(given->wanted, &request->hosts.wanted, &error) == 0) &&
           (!given->excluded ||
            hostlist_expand(given->excluded, &request->hosts.excluded, &error) == 0) &&
           (!given->dealing || deal_parse(given->dealing, &request->dealt_block, &error) == 0) &&
           PARSES(slurm_parse_mem_bind, &request->memory, given->mem_bind, &verbose, &error) &&
           PARSES(rank_order_parse, &request->order, given->rank_order, &error) &&
           make_layout(request, given) && resolve_lsf(&request->gpus, given);
}

static bool make_node(const struct fixture *given)
{
    struct core_spec spec = given->spec;
    if (given->spec_list) {
        spec.threads = last.spec_list = set_new();
        assert_int_equal(number_parse_set(given->spec_list, last.spec_list, &error), 0);
    }
    for (int i = 0; i < LENGTH(given->described_gpus) && given->described_gpus[i].numbers; i++)
        assert_int_equal(gpu_descriptions_add(&last.gpus, given->described_gpus[i].numbers,
                                              given->described_gpus[i].facts, &error),
                         0);
    return (last.machine = machine_load(given->topology, &error)) &&
           (last.gpus.count == 0 || gpu_descriptions_apply(&last.gpus, &last.machine->gpus,
                                                           last.machine->topology, &error) == 0) &&
           (last.node = node_create(last.machine, &spec, &error));
}

static bool make_cluster(const struct fixture *given)
{
    struct words hosts = {0};
    if (host_slots_expand(given->hosts ? given->hosts : "n1", &hosts, &error) == 0 &&
        make_node(given))
        last.cluster = cluster_create(&hosts, given->launch_host ? given->launch_host : "n0");
    words_clear(&hosts);
    for (int host = 0; last.cluster && host < cluster_host_count(last.cluster); host++)
        cluster_set_node(last.cluster, host, last.node);
    return last.cluster;
}

const struct plan *plan_fixture(struct fixture fixture)
{
    forget_last();
    if (make_request(&last.request, &fixture) && make_cluster(&fixture))
        last.plan = plan_create(&last.request, last.cluster, &warnings, &error);
    keep_messages(&warnings, last.plan ? NULL : &error);
    return last.plan;
}

const struct request *last_request(void)
{
    return &last.request;
}

int fixture_start(void **state)
{
    (void)state;
    folder = alloc_printf("%s/rankseat-test.XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    if (!mkdtemp(folder) || chdir(folder) < 0)
        return -1;
    /* Loading the plugins for each topology would take most of the time. */
    return setenv("HWLOC_PLUGINS_PATH", folder, 1);
}

static int remove_file(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int fixture_stop(void **state)
{
    (void)state;
    forget_last();
    int status = nftw(folder, remove_file, 4, FTW_DEPTH | FTW_PHYS);
    free(folder);
    return status;
}
