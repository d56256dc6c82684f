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

void own_seat_parse(struct own_seat *seat, const char *cpus, const char *nodes, const char *policy)
{
    *seat = (struct own_seat){
        .cpus = mask_for_cpus(), .spare_cpus = mask_for_cpus(), .memory = mask_for_nodes()};
    for (int number = MPOL_PREFERRED; number <= MPOL_INTERLEAVE; number++)
        if (strcmp(policy, policy_names[number]) == 0)
            seat->policy = number;

    /* An empty mask is one that the kernel refuses, which is then reported. */
    if (!mask_add_list(seat->cpus, cpus))
        mask_clear(seat->cpus);
    if (!mask_add_list(seat->memory, nodes))
        mask_clear(seat->memory);
}

bool own_seat_load(struct own_seat *seat)
{
    if (!getenv(SEAT_RANK) || !getenv(SEAT_CPUS))
        return false;
    own_seat_parse(seat, variable(SEAT_CPUS), variable(SEAT_NUMA_NODES),
                   variable(SEAT_MEMORY_POLICY));
    seat->rank = (int)strtol(variable(SEAT_RANK), NULL, 10);
    seat->local_rank = (int)strtol(variable(SEAT_LOCAL_RANK), NULL, 10);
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

/* Returns a refusal, and leaves in cpus what the kernel then reports. */
static int bind_cpus(const struct own_seat *seat, pid_t thread, struct mask *cpus)
{
    int refusal = mask_set_affinity(thread, seat->cpus) < 0 ? errno : 0;
    bool read = mask_get_affinity(thread, cpus) == 0;
    if ((read && mask_equal(cpus, seat->cpus)) || (!read && errno == ESRCH))
        return 0;
    return refusal ? refusal : read ? -1 : errno;
}

static void note_cpus(int refusal, struct observation *observation)
{
    if (refusal > 0)
        observation_note(observation, VERDICT_DRIFT, "the kernel refused the CPU mask: %s",
                         strerror(refusal));
    else if (refusal)
        observation_note(observation, VERDICT_DRIFT,
                         "the kernel granted only part of the CPU mask");
}

/* The policy is -1 where the kernel does not tell. */
static void read_memory(struct seat_attempt *found)
{
    found->policy =
        mask_get_policy(&found->policy, found->nodes) < 0 ? -1 : found->policy & POLICY_MODE_BITS;
    if (found->policy >= 0 && mask_weight(found->nodes) == 0)
        mask_get_allowed_nodes(found->nodes);
}

static void bind_memory(const struct own_seat *seat, struct seat_attempt *attempt)
{
    int refusal = seat->policy && mask_set_policy(seat->policy, seat->memory) < 0 ? errno : -1;
    read_memory(attempt);
    bool bound = attempt->policy == seat->policy && mask_equal(attempt->nodes, seat->memory);
    attempt->memory_refusal = bound || seat->policy == MPOL_DEFAULT ? 0 : refusal;
}

static void note_memory(const struct seat_attempt *found, struct observation *observation)
{
    if (found->memory_refusal)
        observation_note(observation, VERDICT_DRIFT, "the kernel refused the memory policy: %s",
                         found->memory_refusal > 0 ? strerror(found->memory_refusal)
                                                   : "it reports another");
    if (found->policy < 0)
        return;
    replace(&observation->policy,
            strdup(found->policy < POLICY_COUNT ? policy_names[found->policy] : "other"));
    replace(&observation->nodes, mask_list(found->nodes));
}

void own_seat_take(const struct own_seat *seat, struct seat_attempt *attempt)
{
    attempt->cpu_refusal = bind_cpus(seat, 0, attempt->cpus);
    bind_memory(seat, attempt);
}

void own_seat_describe(const struct seat_attempt *attempt, struct observation *observation)
{
    note_cpus(attempt->cpu_refusal, observation);
    note_memory(attempt, observation);
    replace(&observation->cpus, mask_list(attempt->cpus));
    observation->threads = 1;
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
        int refusal = bind_cpus(seat, thread, cpus);
        note_cpus(refusal, observation);
        if (!refusal && found && *found)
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
        observation_note(observation, VERDICT_OK, "OpenMP or the program has pinned its threads");
    replace(&observation->cpus, mask_list(all));
    free(reach);
    free(all);
    free(cpus);
}

/* The kernel lets a thread set no policy but its own. */
static void restore_memory(const struct own_seat *seat, struct observation *observation)
{
    struct seat_attempt found = {.nodes = mask_for_nodes()};
    read_memory(&found);
    if (seat->policy != MPOL_DEFAULT) {
        if (found.policy > MPOL_DEFAULT && mask_within(found.nodes, seat->memory)) {
            if (found.policy != seat->policy || !mask_equal(found.nodes, seat->memory))
                observation_note(observation, VERDICT_OK, "the program's own memory policy stands");
        } else {
            bind_memory(seat, &found);
            /* After a refusal, note_memory's worse verdict replaces this one. */
            observation_note(observation, VERDICT_CORRECTED, "the memory policy had been changed");
        }
    }
    note_memory(&found, observation);
    free(found.nodes);
}

void own_seat_restore(const struct own_seat *seat, struct observation *observation)
{
    visit_threads(seat, true, observation);
    restore_memory(seat, observation);
    gpu_visibility_restore(variable(SEAT_GPU_VISIBILITY), observation);
}

void own_seat_inspect(const struct own_seat *seat, struct observation *observation)
{
    struct seat_attempt found = {.nodes = mask_for_nodes()};
    visit_threads(seat, false, observation);
    if (!seat)
        replace(&observation->gpus, gpu_visibility_in_force());
    read_memory(&found);
    note_memory(&found, observation);
    free(found.nodes);
}
