#include "shim/seat.h"

#include <dirent.h>
#include <errno.h>
#include <numaif.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shim/gpu_visibility.h"
#include "shim/masks.h"

/* By the kernel's MPOL_ numbers. */
static const char *const policy_names[] = {"default", "preferred",      "bind",      "interleave",
                                           "local",   "preferred-many", "interleave"};
enum { POLICY_COUNT = sizeof policy_names / sizeof *policy_names, POLICY_MODE_BITS = 0xff };

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

bool own_seat_load(struct own_seat *seat)
{
    if (!getenv(SEAT_RANK) || !getenv(SEAT_CPUS))
        return false;
    *seat = (struct own_seat){.rank = (int)strtol(variable(SEAT_RANK), NULL, 10),
                              .cpus = numa_allocate_cpumask(),
                              .spare_cpus = numa_allocate_cpumask(),
                              .memory = numa_allocate_nodemask()};
    for (int policy = MPOL_PREFERRED; policy <= MPOL_INTERLEAVE; policy++)
        if (strcmp(variable(SEAT_MEMORY_POLICY), policy_names[policy]) == 0)
            seat->policy = policy;

    /* An empty mask is one that the kernel refuses, which is then reported. */
    if (!mask_add_list(seat->cpus, variable(SEAT_CPUS)))
        numa_bitmask_clearall(seat->cpus);
    if (!mask_add_list(seat->memory, variable(SEAT_NUMA_NODES)))
        numa_bitmask_clearall(seat->memory);
    mask_add_list(seat->spare_cpus, variable(SEAT_SPARE_CPUS));
    return true;
}

void own_seat_clear(struct own_seat *seat)
{
    numa_bitmask_free(seat->cpus);
    numa_bitmask_free(seat->spare_cpus);
    numa_bitmask_free(seat->memory);
}

static void replace(char **text, char *fresh)
{
    free(*text);
    *text = fresh;
}

static bool read_cpus(pid_t thread, struct bitmask *cpus)
{
    numa_bitmask_clearall(cpus);
    return numa_sched_getaffinity(thread, cpus) >= 0;
}

/* Leaves in cpus what the kernel then reports. */
static bool bind_cpus(const struct own_seat *seat, pid_t thread, struct bitmask *cpus,
                      struct observation *observation)
{
    int refusal = numa_sched_setaffinity(thread, seat->cpus) < 0 ? errno : 0;
    bool read = read_cpus(thread, cpus);
    if ((read && numa_bitmask_equal(cpus, seat->cpus)) || (!read && errno == ESRCH))
        return true;
    if (refusal || !read)
        observation_note(observation, VERDICT_DRIFT, "the kernel refused the CPU mask: %s",
                         strerror(refusal ? refusal : errno));
    else
        observation_note(observation, VERDICT_DRIFT,
                         "the kernel granted only part of the CPU mask");
    return false;
}

/* Returns the policy, or -1 where the kernel does not tell. */
static int read_memory(struct bitmask *nodes, struct observation *observation)
{
    int policy;
    numa_bitmask_clearall(nodes);
    if (get_mempolicy(&policy, nodes->maskp, nodes->size + 1, NULL, 0) < 0)
        return -1;
    policy &= POLICY_MODE_BITS;
    if (numa_bitmask_weight(nodes) == 0)
        get_mempolicy(NULL, nodes->maskp, nodes->size + 1, NULL, MPOL_F_MEMS_ALLOWED);
    replace(&observation->policy, strdup(policy < POLICY_COUNT ? policy_names[policy] : "other"));
    replace(&observation->nodes, mask_list(nodes));
    return policy;
}

static bool bind_memory(const struct own_seat *seat, struct bitmask *nodes,
                        struct observation *observation)
{
    int refusal =
        set_mempolicy(seat->policy, seat->memory->maskp, seat->memory->size + 1) < 0 ? errno : 0;
    if (read_memory(nodes, observation) == seat->policy && numa_bitmask_equal(nodes, seat->memory))
        return true;
    observation_note(observation, VERDICT_DRIFT, "the kernel refused the memory policy: %s",
                     refusal ? strerror(refusal) : "it reports another");
    return false;
}

void own_seat_take(const struct own_seat *seat, struct observation *observation)
{
    struct bitmask *cpus = numa_allocate_cpumask(), *nodes = numa_allocate_nodemask();
    bind_cpus(seat, 0, cpus, observation);
    replace(&observation->cpus, mask_list(cpus));
    observation->threads = 1;
    if (seat->policy == MPOL_DEFAULT)
        read_memory(nodes, observation);
    else
        bind_memory(seat, nodes, observation);
    numa_bitmask_free(cpus);
    numa_bitmask_free(nodes);
}

/* A helper thread may straddle the seat and its spare CPUs; a main thread that does has merely
 * lost its binding. */
static bool seated(const struct own_seat *seat, pid_t thread, const struct bitmask *cpus,
                   const struct bitmask *reach)
{
    if (thread != getpid())
        return mask_within(cpus, reach);
    return mask_within(cpus, seat->cpus) || mask_within(cpus, seat->spare_cpus);
}

static void restore_thread(const struct own_seat *seat, pid_t thread, const struct bitmask *reach,
                           struct bitmask *all, struct observation *observation)
{
    struct bitmask *cpus = numa_allocate_cpumask();
    if (!read_cpus(thread, cpus) || !seated(seat, thread, cpus, reach)) {
        char *found = mask_list(cpus);
        if (bind_cpus(seat, thread, cpus, observation) && found && *found)
            observation_note(observation, VERDICT_CORRECTED, "a thread was on CPUs %s", found);
        free(found);
    }
    mask_add(all, cpus);
    observation->threads += numa_bitmask_weight(cpus) > 0;
    numa_bitmask_free(cpus);
}

static void restore_threads(const struct own_seat *seat, struct observation *observation)
{
    struct bitmask *reach = numa_allocate_cpumask(), *all = numa_allocate_cpumask();
    mask_add(reach, seat->cpus);
    mask_add(reach, seat->spare_cpus);

    observation->threads = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *task; tasks && (task = readdir(tasks));)
        if (task->d_name[0] != '.')
            restore_thread(seat, (pid_t)strtol(task->d_name, NULL, 10), reach, all, observation);
    if (tasks)
        closedir(tasks);
    if (observation->threads == 0)
        restore_thread(seat, gettid(), reach, all, observation);

    if (!numa_bitmask_equal(all, seat->cpus))
        observation_note(observation, VERDICT_OK, "the program's own choice of CPUs stands");
    replace(&observation->cpus, mask_list(all));
    numa_bitmask_free(reach);
    numa_bitmask_free(all);
}

/* The kernel lets a thread set no policy but its own. */
static void restore_memory(const struct own_seat *seat, struct observation *observation)
{
    struct bitmask *nodes = numa_allocate_nodemask();
    int policy = read_memory(nodes, observation);
    if (seat->policy != MPOL_DEFAULT) {
        if (policy > MPOL_DEFAULT && mask_within(nodes, seat->memory)) {
            if (policy != seat->policy || !numa_bitmask_equal(nodes, seat->memory))
                observation_note(observation, VERDICT_OK, "the program's own memory policy stands");
        } else if (bind_memory(seat, nodes, observation)) {
            observation_note(observation, VERDICT_CORRECTED, "the memory policy had been changed");
        }
    }
    numa_bitmask_free(nodes);
}

void own_seat_restore(const struct own_seat *seat, struct observation *observation)
{
    restore_threads(seat, observation);
    restore_memory(seat, observation);
    gpu_visibility_restore(variable(SEAT_GPU_VISIBILITY), observation);
}
