/* Laws that hold for random requests on random machines. A failure prints its command line. */
#include <stdlib.h>
#include <string.h>

#include "base/sets.h"
#include "placement/audit/audit.h"
#include "placement/mappers/erf/erf.h"
#include "placement/output/erf_writer.h"
#include "tests/planning.h"

enum { TRIALS = 2500, MAX_TEST_HOSTS = 4 };

static unsigned short seed[3] = {0x7261, 0x6e6b, 0x7365};

static int between(int low, int high)
{
    return low + (int)(nrand48(seed) % (high - low + 1));
}

static bool one_in(int count)
{
    return between(1, count) == 1;
}

#define PICK(...)                                                                                  \
    (((const char *[]){__VA_ARGS__})[between(0, LENGTH(((const char *[]){__VA_ARGS__})) - 1)])

struct trial {
    char cluster[256], request[512];
    const char *dialect;
    int ranks;    /* 0 when the request leaves it open */
    bool sharing; /* the request lets ranks share CPUs */
    bool has_gpus;
    int first_cpu, last_cpu; /* in topology order */
    hwloc_bitmap_t forbidden;
};

#define ADD(text, ...) snprintf((text) + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

/* Writes machine.xml: a random shape, with CPUs that are offline and CPUs that are forbidden. */
static void invent_machine(struct trial *trial)
{
    char shape[128] = "";
    ADD(shape, "pack:%d group:%d [numa(memory=%dMiB)] core:%d pu:%d%s", between(1, 3),
        between(1, 2), 512 * between(1, 3), between(1, 4), between(1, 3),
        one_in(2) ? "(indexes=core:pu)" : "");
    hwloc_topology_t topology;
    hwloc_topology_init(&topology);
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    if (one_in(3))
        hwloc_topology_set_xml(
            topology, PICK(TEST_TOPOLOGIES "/gpus.xml", TEST_TOPOLOGIES "/gpus.xml",
                           TEST_TOPOLOGIES "/hybrid.xml", TEST_TOPOLOGIES "/memory-kinds.xml"));
    else
        assert_int_equal(hwloc_topology_set_synthetic(topology, shape), 0);
    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_ALL);
    assert_int_equal(hwloc_topology_load(topology), 0);

    hwloc_bitmap_t online = set_copy(hwloc_get_root_obj(topology)->cpuset),
                   allowed = set_copy(online);
    trial->has_gpus = hwloc_get_next_pcidev(topology, NULL) != NULL;
    bool ragged = one_in(2);
    for (int cpu = 1; ragged && cpu <= hwloc_bitmap_last(online); cpu++) {
        if (one_in(4))
            hwloc_bitmap_set(trial->forbidden, cpu);
        if (hwloc_bitmap_isset(trial->forbidden, cpu) && one_in(2))
            hwloc_bitmap_clr(online, cpu);
    }
    hwloc_bitmap_andnot(allowed, allowed, trial->forbidden);
    assert_int_equal(hwloc_topology_restrict(topology, online, 0), 0);
    assert_int_equal(hwloc_topology_allow(topology, allowed, NULL, HWLOC_ALLOW_FLAG_CUSTOM), 0);
    int cpus = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU);
    trial->first_cpu = (int)hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0)->os_index;
    trial->last_cpu = (int)hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, cpus - 1)->os_index;
    assert_int_equal(hwloc_topology_export_xml(topology, "machine.xml", 0), 0);
    hwloc_bitmap_free(online);
    hwloc_bitmap_free(allowed);
    hwloc_topology_destroy(topology);
}

static void invent_step(struct trial *trial)
{
    trial->dialect = PICK("run", "srun");
    trial->ranks = between(1, 14);
    int width = one_in(2) ? between(1, 3) : 0;
    const char *bind =
        PICK("", "", "--cpu-bind=threads", "--hint=nomultithread", "--hint=compute_bound",
             "--threads-per-core=1", "--cpu-bind=threads --ntasks-per-core=1",
             "--cpu-bind=threads --ntasks-per-socket=2", "--ntasks-per-node=3 --cpu-bind=threads",
             "--cpu-bind=rank", "--cpu-bind=cores", "--cpu-bind=sockets", "--cpu-bind=ldoms",
             "--cpu-bind=none");
    const char *overcommit = one_in(6) ? "-O" : "";
    ADD(trial->request, "-n %d %s %s -m %s%s", trial->ranks, bind, overcommit,
        PICK("block", "cyclic", "plane=2", "plane=3", "block,Pack", "block:block", "cyclic:fcyclic",
             "block:cyclic:cyclic", "block:block:fcyclic"),
        one_in(5) ? " --exact" : "");
    if (width)
        ADD(trial->request, " -c %d", width);

    if (one_in(2) && trial->has_gpus)
        ADD(trial->request, " %s",
            PICK("--gpus-per-task=1", "--gres=gpu:3", "--gpus=4", "--ntasks-per-gpu=2",
                 "--gpu-bind=closest", "--gpu-bind=map_gpu:3,0,1"));

    /* Units wider than a thread are shared once they run out, and srun may leave ranks unbound. */
    bool wide = (strstr(bind, "=cores") && !width) || strstr(bind, "=sockets") ||
                strstr(bind, "ldoms") || strstr(bind, "none");
    bool may_be_unbound = !*bind && !width && strcmp(trial->dialect, "srun") == 0;
    trial->sharing = *overcommit || wide || may_be_unbound;
}

static void invent_resource_sets(struct trial *trial)
{
    int sets = between(1, 5), tasks = between(1, 3);
    const char *bind =
        PICK("packed:1", "packed:2", "packed:smt:1", "proportional-packed:1", "rs", "none");
    trial->dialect = "jsrun";
    trial->ranks = sets * tasks;
    trial->sharing = strcmp(bind, "rs") == 0 || strcmp(bind, "none") == 0;
    ADD(trial->request, "-n %d -a %d -c %d -g %d -b %s -d %s %s", sets, tasks, between(1, 4),
        one_in(3), bind, PICK("packed", "cyclic", "plane:2"),
        PICK("", "", "-r 1", "-K 1", "-l cpu-cpu"));
}

static void invent_erf(struct trial *trial, int hosts)
{
    char text[1024] =
        "app 0: first\napp 1: second 'two words'\noverlapping-rs: allow\noversubscribe-mem: allow\n"
        "oversubscribe-gpu: allow\nskip-missing-cpus: allow\nskip-missing-gpu: "
        "allow\nskip-missing-mem: allow\n";
    ADD(text, "cpu_index_using: %s\n", PICK("logical", "physical"));
    for (int lines = between(1, 3); lines > 0; lines--) {
        int count = between(1, 2), first_mib = between(0, 1500);
        trial->ranks += count;
        ADD(text, "%d : {host: %d; cpu: {%d:%d},{%d},{0-%d}; gpu: {%d}; mem: {%d-%d},*} : app %d\n",
            count, between(0, hosts), between(0, 5), between(1, 2), between(0, 7), between(0, 9),
            between(0, 4), first_mib, first_mib + between(0, 600), between(0, 1));
    }
    write_file("job.erf", text);
    trial->dialect = "run";
    ADD(trial->request, "--erf job.erf");
}

static void invent_trial(struct trial *trial)
{
    int hosts = between(1, MAX_TEST_HOSTS - 1);
    invent_machine(trial);
    const char *site =
        PICK("", "", "CoreSpecCount=1", "CpuSpecList=0", "[node n2]\nCoreSpecCount=2",
             "CoreSpecCount=2\nSchedulerParameters=spec_cores_first");
    const char *job_spec = PICK("", "", "", "--core-spec=1", "--thread-spec=1");
    write_file("site.conf", site);

    /* The one CPU that each of these is sure to reserve, on every host. */
    bool from_first = strstr(site, "_first"), listed = strstr(site, "List");
    bool reserves = *job_spec || (*site && *site != '[');
    if (reserves && (from_first || listed) && !strstr(job_spec, "thread"))
        hwloc_bitmap_set(trial->forbidden, trial->first_cpu);
    else if (reserves && !from_first && !listed)
        hwloc_bitmap_set(trial->forbidden, trial->last_cpu);
    ADD(trial->cluster, "--topology machine.xml --hosts n[1-%d] %s", hosts, job_spec);
    if (one_in(2))
        invent_step(trial);
    else if (one_in(2))
        invent_resource_sets(trial);
    else
        invent_erf(trial, hosts);
    ADD(trial->request, " %s",
        PICK("", "", "--mem-bind=local", "--mem-bind=rank", "--mem-bind=interleave"));
}

/* Returns a law that the plan breaks, or NULL. */
static const char *check_seats(const struct trial *trial, const struct plan *plan)
{
    if (plan_size(plan) != trial->ranks)
        return "every rank is seated";
    struct faults faults = audit_plan(plan, NULL);
    bool sharing = trial->sharing || strstr(last_messages(), "share") ||
                   fault_warns(&faults.of_kind[FAULT_SHARED_CORE]);
    faults_clear(&faults);
    int locals[MAX_TEST_HOSTS] = {0};
    for (int rank = 0; rank < plan_size(plan); rank++) {
        const struct seat *seat = plan_seat(plan, rank);
        const struct node *node = plan_node(plan, rank);
        if (!seat->binding || hwloc_bitmap_iszero(seat->binding->cpus) ||
            seat->local_rank != locals[seat->host]++)
            return "every rank is seated once";
        if (!hwloc_bitmap_isincluded(seat->binding->cpus, seat->binding->set_cpus))
            return "a seat lies in its resource set";
        if (hwloc_bitmap_intersects(seat->binding->set_cpus, trial->forbidden) ||
            hwloc_bitmap_intersects(seat->binding->set_cpus, node->reserved) ||
            !hwloc_bitmap_isincluded(seat->binding->set_cpus,
                                     hwloc_get_root_obj(node->machine->topology)->cpuset))
            return "no seat holds a reserved or forbidden CPU";
        for (int other = 0; other < rank && !sharing; other++)
            if (plan_seat(plan, other)->host == seat->host &&
                hwloc_bitmap_intersects(plan_seat(plan, other)->binding->cpus, seat->binding->cpus))
                return "seats overlap only when that was asked for";
    }
    return NULL;
}

/* What an ERF must carry, for the caller to free. */
static char *essentials(const struct plan *plan)
{
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    for (int rank = 0; rank < plan_size(plan); rank++) {
        const struct seat *seat = plan_seat(plan, rank);
        const struct binding *binding = seat->binding;
        char *cpus = set_list(binding->cpus);
        fprintf(out, "host %d cpus %s gpus %s memory %s app %d ", seat->host, cpus,
                binding->gpus ? set_brief(binding->gpus).text : "none",
                binding->policy == POLICY_BIND ? set_brief(binding->memory).text : "-", seat->app);
        char *command = words_join(plan_app(plan, seat->app));
        fprintf(out, "%s\n", command);
        free(command);
        free(cpus);
    }
    fclose(out);
    return text;
}

static const char *check_round_trip(const struct trial *trial, const struct plan *plan)
{
    bool interleaved = false;
    for (int rank = 0; rank < plan_size(plan); rank++)
        interleaved |= plan_seat(plan, rank)->binding->policy == POLICY_INTERLEAVE;

    struct warnings warnings = {0};
    FILE *file = fopen("written.erf", "w");
    erf_write(plan, one_in(2) ? ERF_LOGICAL : ERF_PHYSICAL, file, &warnings);
    fclose(file);
    bool warned = warnings.count > 0 && strstr(warnings.list[0].text, "interleaved");
    warnings_clear(&warnings);
    if (warned != interleaved)
        return "the writer warns about what an ERF cannot say";

    char *before = essentials(plan);
    plan = try_plan("jsrun %s --erf_input written.erf", trial->cluster);
    char *after = plan ? essentials(plan) : NULL;
    bool same = after && strcmp(before, after) == 0 && !strstr(last_messages(), "written.erf");
    free(before);
    free(after);
    return same ? NULL : "a plan reads back from its ERF, in silence";
}

static const char *check_refusal(const struct trial *trial)
{
    const char *end = strstr(last_messages(), " would fit"), *advice = end;
    if (!end)
        return *last_messages() ? NULL : "a refusal has a reason";
    while (advice[-1] != '\n')
        advice--;
    /* The later of two values counts. */
    bool fits = try_plan("%s %s %s %.*s", trial->dialect, trial->cluster, trial->request,
                         (int)(end - advice), advice);
    return fits ? NULL : "what would fit does";
}

TEST(every_plan_keeps_the_laws)
{
    int planned = 0;
    for (int i = 0; i < TRIALS; i++) {
        struct trial trial = {.forbidden = set_new()};
        invent_trial(&trial);
        const struct plan *plan = try_plan("%s %s %s", trial.dialect, trial.cluster, trial.request);
        const char *broken = plan ? check_seats(&trial, plan) : check_refusal(&trial);
        if (plan && !broken)
            broken = check_round_trip(&trial, plan);
        hwloc_bitmap_free(trial.forbidden);
        if (broken)
            fail_msg("trial %d, %s %s %s, breaks the law that %s\n%s", i, trial.dialect,
                     trial.cluster, trial.request, broken, last_messages());
        planned += plan != NULL;
    }
    /* Refusals prove little. */
    assert_true(planned > TRIALS / 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_plan_keeps_the_laws),
    };
    return RUN_TESTS(tests);
}
