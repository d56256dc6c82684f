#include "shim/seat.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shim/gpu_visibility.h"
#include "shim/masks.h"
#include "shim/threads.h"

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
                              .local_rank = (int)strtol(variable(SEAT_LOCAL_RANK), NULL, 10),
                              .cpus = mask_for_cpus(),
                              .spare_cpus = mask_for_cpus(),
                              .memory = mask_for_nodes()};
    for (int policy = MPOL_PREFERRED; policy <= MPOL_INTERLEAVE; policy++)
        if (strcmp(variable(SEAT_MEMORY_POLICY), policy_names[policy]) == 0)
            seat->policy = policy;

    /* An empty mask is one that the kernel refuses, which is then reported. */
    if (!mask_add_list(seat->cpus, variable(SEAT_CPUS)))
        mask_clear(seat->cpus);
    if (!mask_add_list(seat->memory, variable(SEAT_NUMA_NODES)))
        mask_clear(seat->memory);
    mask_add_list(seat->spare_cpus, variable(SEAT_SPARE_CPUS));
    return true;
}

void own_seat_clear(struct own_seat *seat)
{
    free(seat->cpus);
    free(seat->spare_cpus);
    free(seat->memory);
}

bool shim_has_flag(enum shim_flag flag)
{
    return strtol(variable(SEAT_SHIM_FLAGS), NULL, 10) & flag;
}

static void replace(char **text, char *fresh)
{
    free(*text);
    *text = fresh;
}

/* Leaves in cpus what the kernel then reports. */
static bool bind_cpus(const struct own_seat *seat, pid_t thread, struct mask *cpus,
                      struct observation *observation)
{
    int refusal = mask_set_affinity(thread, seat->cpus) < 0 ? errno : 0;
    bool read = mask_get_affinity(thread, cpus) == 0;
    if ((read && mask_equal(cpus, seat->cpus)) || (!read && errno == ESRCH))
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
static int read_memory(struct mask *nodes, struct observation *observation)
{
    int policy;
    if (mask_get_policy(&policy, nodes) < 0)
        return -1;
    policy &= POLICY_MODE_BITS;
    if (mask_weight(nodes) == 0)
        mask_get_allowed_nodes(nodes);
    replace(&observation->policy, strdup(policy < POLICY_COUNT ? policy_names[policy] : "other"));
    replace(&observation->nodes, mask_list(nodes));
    return policy;
}

static bool bind_memory(const struct own_seat *seat, struct mask *nodes,
                        struct observation *observation)
{
    int refusal = mask_set_policy(seat->policy, seat->memory) < 0 ? errno : 0;
    if (read_memory(nodes, observation) == seat->policy && mask_equal(nodes, seat->memory))
        return true;
    observation_note(observation, VERDICT_DRIFT, "the kernel refused the memory policy: %s",
                     refusal ? strerror(refusal) : "it reports another");
    return false;
}

void own_seat_take(const struct own_seat *seat, struct observation *observation)
{
    struct mask *cpus = mask_for_cpus(), *nodes = mask_for_nodes();
    bind_cpus(seat, 0, cpus, observation);
    replace(&observation->cpus, mask_list(cpus));
    observation->threads = 1;
    if (seat->policy == MPOL_DEFAULT)
        read_memory(nodes, observation);
    else
        bind_memory(seat, nodes, observation);
    free(cpus);
    free(nodes);
}

/* A helper thread may use the seat and its spare CPUs together. A main thread on both has lost its
 * binding. */
static bool seated(const struct own_seat *seat, pid_t thread, const struct mask *cpus,
                   const struct mask *reach)
{
    if (thread != getpid())
        return mask_within(cpus, reach);
    return mask_within(cpus, seat->cpus) || mask_within(cpus, seat->spare_cpus);
}

/* Moves back or counts a thread that is on `cpus`, outside the seat. */
static void handle_stray(const struct own_seat *seat, bool moves, pid_t thread, struct mask *cpus,
                         struct observation *observation)
{
    char *found = mask_list(cpus);
    if (moves) {
        if (bind_cpus(seat, thread, cpus, observation) && found && *found)
            observation_note(observation, VERDICT_CORRECTED, "a thread was on CPUs %s", found);
    } else if (found && *found) {
        observation->strays++;
        observation_note(observation, VERDICT_DRIFT, "at MPI_Finalize a thread was on CPUs %s",
                         found);
    }
    free(found);
}

static void visit_threads(const struct own_seat *seat, bool moves, struct observation *observation)
{
    struct mask *reach = mask_for_cpus(), *all = mask_for_cpus(), *cpus = mask_for_cpus();
    if (seat) {
        mask_add(reach, seat->cpus);
        mask_add(reach, seat->spare_cpus);
    }
    observation->threads = 0;
    struct threads threads = {0};
    for (pid_t thread; (thread = threads_next(&threads));) {
        bool read = mask_get_affinity(thread, cpus) == 0;
        if (seat && (!read || !seated(seat, thread, cpus, reach)))
            handle_stray(seat, moves, thread, cpus, observation);
        mask_add(all, cpus);
        observation->threads += mask_weight(cpus) > 0;
    }

    if (seat && moves && !mask_equal(all, seat->cpus))
        observation_note(observation, VERDICT_OK, "the program's own choice of CPUs stands");
    replace(&observation->cpus, mask_list(all));
    free(reach);
    free(all);
    free(cpus);
}

/* The kernel lets a thread set no policy but its own. */
static void restore_memory(const struct own_seat *seat, struct observation *observation)
{
    struct mask *nodes = mask_for_nodes();
    int policy = read_memory(nodes, observation);
    if (seat->policy != MPOL_DEFAULT) {
        if (policy > MPOL_DEFAULT && mask_within(nodes, seat->memory)) {
            if (policy != seat->policy || !mask_equal(nodes, seat->memory))
                observation_note(observation, VERDICT_OK, "the program's own memory policy stands");
        } else if (bind_memory(seat, nodes, observation)) {
            observation_note(observation, VERDICT_CORRECTED, "the memory policy had been changed");
        }
    }
    free(nodes);
}

void own_seat_restore(const struct own_seat *seat, struct observation *observation)
{
    visit_threads(seat, true, observation);
    restore_memory(seat, observation);
    gpu_visibility_restore(variable(SEAT_GPU_VISIBILITY), observation);
}

void own_seat_inspect(const struct own_seat *seat, struct observation *observation)
{
    struct mask *nodes = mask_for_nodes();
    visit_threads(seat, false, observation);
    if (!seat)
        replace(&observation->gpus, gpu_visibility_in_force());
    read_memory(nodes, observation);
    free(nodes);
}
