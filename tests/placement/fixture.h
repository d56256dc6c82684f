/* Calls the planner on a request and a cluster that a test writes as an initializer:
 *
 *     SRUN(TWO_BY_FOUR, .hosts = "n[1-2]", .step.ranks = 4, .cpu_bind = "cores")
 *
 * The result is NULL for a refusal, and lasts until the next call. */
#ifndef TESTS_FIXTURE_H
#define TESTS_FIXTURE_H

#include "placement/lsf/lsf.h"
#include "placement/mappers/mappers.h"
#include "tests/results.h"

struct fixture {
    /* The cluster. All its hosts are alike; they are n1 and the launch host n0 unless stated. */
    const char *topology, *hosts, *launch_host;
    struct core_spec spec;
    const char *spec_list;
    struct {
        const char *numbers, *facts;
    } described_gpus[3];

    /* The request. The mapper says which of the four layouts counts. */
    const struct mapper_ops *mapper;
    struct step step;
    struct resource_sets sets;
    struct mapping mapping;
    const char *erf; /* the text of "job.erf" */
    struct host_choice choice;
    struct gpu_request gpus;
    bool oversubscribe, nic_bind;
    const char *program;

    /* Values for the mappers' own parsers. */
    const char *wanted, *excluded, *rank_order;
    const char *distribution, *cpu_bind, *hint, *shape, *mem_bind, *gpu_bind, *gres, *multi_prog;
    const char *task_binding, *priority, *dealing;
    const char *map_by, *bind_to, *rank_by, *cpu_set, *rank_file;
    int ranks; /* of a mapping's one app */

    /* LSF's request, and its keys in the site file. */
    const char *lsf_gpu, *resources[2], *queue, *application;
    struct {
        const char *key, *value, *queue, *application;
    } lsf_site[8];
};

#define TWO_BY_FOUR .topology = "pack:2 [numa(memory=1GiB)] core:4 pu:1"
#define TWO_BY_FOUR_SMT .topology = "pack:2 [numa(memory=1GiB)] core:4 pu:2"
#define TOPOLOGY(name) .topology = TEST_TOPOLOGIES "/" name ".xml"

#define RUN(...) plan_fixture((struct fixture){.mapper = &step_mapper, __VA_ARGS__})
#define SRUN(...) RUN(.step.defaults = DEFAULTS_SRUN, __VA_ARGS__)
#define JSRUN(...) plan_fixture((struct fixture){.mapper = &resource_sets_mapper, __VA_ARGS__})
#define ERF(...) plan_fixture((struct fixture){.mapper = &erf_mapper, __VA_ARGS__})
#define MPIRUN(...) plan_fixture((struct fixture){.mapper = &mapping_mapper, __VA_ARGS__})

const struct plan *plan_fixture(struct fixture fixture);
const struct request *last_request(void);

/* The tests run in an empty folder. */
#define RUN_TESTS(tests) cmocka_run_group_tests(tests, fixture_start, fixture_stop)
int fixture_start(void **state);
int fixture_stop(void **state);

#endif
