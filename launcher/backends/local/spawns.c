#include "launcher/backends/local/spawns.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/complain.h"
#include "base/sets.h"
#include "base/system.h"
#include "launcher/backends/local/spawn_apps.h"
#include "launcher/job/scratch.h"
#include "launcher/rank/edits.h"
#include "launcher/rank/seat_map_writer.h"
#include "launcher/report/listener.h"
#include "placement/model/universe.h"
#include "placement/planner.h"
#include "pmix-server/node/leftovers.h"

enum {
    /* A program that spawns in a loop asks again while the last children are still finalizing. */
    SEAT_WAIT_MS = 500,
    MOST_SPAWNS = UINT16_MAX, /* Open MPI 5 has 16 bits for a job's number */
};

struct spawned_rank {
    int seat; /* in the universe; NO_SEAT once it has ended */
    int gpu_holder;
};

struct spawn {
    struct local_world world;
    struct spawns *spawns;
    int number;
    int ancestor;                  /* the rank of the launch that it descends from */
    struct spawn_request *request; /* until it is answered */
    struct spawn_apps apps;
    struct plan *plan;
    struct spawned_rank *ranks;
    int ended;
    bool outlasted_wait; /* so no other request waits for its seats */

    struct server_job served;
    char *name, *folder, *parent;
    struct world *supervised;
    struct event *listening;
};

struct spawns {
    struct local_backend *local;
    const struct launch *launch;
    const struct server_job *served;
    struct universe *universe;
    hwloc_cpuset_t no_cpus;
    int count;
    struct spawn_request *waiting; /* for seats; or NULL */
    struct event *seat_wait;
    struct words warned;
};

static hwloc_const_cpuset_t busy_cpus(const struct spawns *spawns)
{
    return spawns->launch->ledger ? spawns->launch->ledger->busy : spawns->no_cpus;
}

static void lock_ledger(const struct spawns *spawns)
{
    if (spawns->launch->ledger)
        spawns->launch->ledger->lock(spawns->launch->ledger);
}

/* Records the spare seats that are now taken. */
static void unlock_ledger(const struct spawns *spawns)
{
    struct spawn_ledger *ledger = spawns->launch->ledger;
    if (!ledger)
        return;
    const struct local_world *newest = &spawns->local->own;
    while (newest->next)
        newest = newest->next;
    hwloc_cpuset_t cpus = set_new();
    struct spawned_claim claim = {universe_spare_in_use(spawns->universe, cpus), cpus,
                                  basename(newest->programs.list[plan_seat(newest->plan, 0)->app])};
    ledger->unlock(ledger, &claim);
    hwloc_bitmap_free(cpus);
}

/* Each is given once in a launch, however often it spawns. */
static void warn(struct spawns *spawns, const struct warnings *warnings)
{
    for (int i = 0; i < warnings->count && !spawns->launch->options->quiet; i++) {
        const char *text = warnings->list[i].text;
        if (words_contain(&spawns->warned, text))
            continue;
        words_add(&spawns->warned, alloc_string(text));
        supervisor_say(spawns->local->backend.supervisor, "warning: %s", text);
    }
}

static void release_seat(struct spawn *spawn, int rank)
{
    universe_release(spawn->spawns->universe, spawn->ranks[rank].seat);
    spawn->ranks[rank].seat = NO_SEAT;
}

static void spawn_destroy(struct spawn *spawn)
{
    for (int rank = 0; spawn->ranks && rank < spawn->apps.size; rank++)
        release_seat(spawn, rank);
    if (spawn->listening)
        event_free(spawn->listening);
    close(spawn->world.listener);
    plan_destroy(spawn->plan);
    spawn_apps_clear(&spawn->apps);
    free(spawn->world.seat_map_file);
    free(spawn->ranks);
    free(spawn->name);
    free(spawn->folder);
    free(spawn->parent);
    free(spawn);
}

static int plan_spawn(struct spawn *spawn, const struct local_world *parent,
                      struct warnings *warnings, struct error *error)
{
    struct spawns *spawns = spawn->spawns;
    int spawner = spawn->request->rank, size = spawn->apps.size;
    const struct seat *spawners = plan_seat(parent->plan, spawner);
    struct seat *seats = NEW(struct seat, size);
    struct binding *bindings = NEW(struct binding, size);
    hwloc_cpuset_t all_cpus = universe_cpus(spawns->universe, busy_cpus(spawns));
    spawn->ranks = NEW(struct spawned_rank, size);
    for (int rank = 0; rank < size; rank++) {
        int seat = universe_take(spawns->universe, busy_cpus(spawns)),
            held = universe_held_rank(spawns->universe, seat);
        int inherited = parent->spawn ? spawn_gpu_holder(parent->spawn, spawner) : spawner;
        spawn->ranks[rank] = (struct spawned_rank){seat, held < 0 ? inherited : held};
        spawn->served.crowded |= seat == NO_SEAT;
        bindings[rank] = universe_binding(spawns->universe, seat, spawners->binding);
        if (seat == NO_SEAT || spawn->apps.unbound)
            bindings[rank].cpus = bindings[rank].set_cpus = all_cpus;
        seats[rank] = (struct seat){&bindings[rank], spawners->host, .resource_set = rank,
                                    .app = spawn_apps_app_of(&spawn->apps, rank)};
    }
    spawn->plan = plan_of_seats(&spawn->apps.request, plan_cluster(parent->plan), seats, size,
                                warnings, error);
    free(seats);
    free(bindings);
    hwloc_bitmap_free(all_cpus);
    if (spawn->served.crowded)
        error_set(warnings_add(warnings),
                  "spawned ranks that find no vacant seat share the job's CPUs; "
                  "--universe N holds seats for them");
    return spawn->plan ? 0 : -1;
}

static int write_seat_map(struct spawn *spawn, struct error *error)
{
    /* The port of --framework belongs to the launch's own ranks. */
    struct rank_options options = spawn->spawns->launch->options->rank;
    options.framework = FRAMEWORK_NONE;
    spawn->world.seat_map_file = alloc_printf("%s/seat-map", spawn->folder);
    struct words edits = {0};
    edits_set(&edits, SEAT_MAP_VARIABLE, spawn->world.seat_map_file);
    edits_set(&edits, OBSERVATION_SOCKET, spawn->name);
    edits_number(&edits, "RANKSEAT_SPAWN", spawn->number);
    struct seat_map_terms terms = {&options, spawn->plan, .edits = &edits, .folder = options.folder,
                                   .shim_flags =
                                       SHIM_LOCAL_JOB | launch_shim_flags(spawn->spawns->launch)};
    struct seat_map *seat_map = seat_map_create(&terms, error);
    int status = seat_map ? seat_map_save(seat_map, spawn->world.seat_map_file, error) : -1;
    free(seat_map);
    words_clear(&edits);
    return status;
}

static int serve(struct spawn *spawn, struct error *error)
{
    const struct spawns *spawns = spawn->spawns;
    struct server_job *served = &spawn->served;
    /* Open MPI 5 takes what follows the "@" for the job's number. */
    served->name = spawn->name = alloc_printf("%s@%d", spawns->served->name, spawn->number);
    served->folder = spawn->folder =
        alloc_printf("%s/" SPAWN_FOLDER "%d", spawns->served->folder, spawn->number);
    served->parent = spawn->parent = alloc_string(spawn->request->nspace);
    served->parent_rank = spawn->request->rank;
    served->plan = spawn->world.plan = spawn->plan;
    served->programs = &spawn->apps.programs;
    served->preput = &spawn->request->preput;
    spawn->world.programs = spawn->apps.programs;
    if (mkdir(spawn->folder, S_IRWXU) < 0)
        return error_set(error, "cannot make %s: %s", spawn->folder, strerror(errno));
    if (write_seat_map(spawn, error) == 0 &&
        (spawn->world.listener = listener_open(spawn->name, error)) >= 0 &&
        (spawn->world.nspace = server_add_nspace(spawns->local->server, served, error)))
        return 0;
    scratch_remove_tree(spawn->folder);
    return -1;
}

static void add_world(struct spawn *spawn)
{
    struct local_backend *local = spawn->spawns->local;
    struct supervisor *supervisor = local->backend.supervisor;
    spawn->supervised = supervisor_add_world(supervisor, spawn->plan, spawn->number);
    spawn->world.first = spawn->supervised->first;
    spawn->listening =
        alloc_checked(event_new(supervisor->base, spawn->world.listener, EV_READ | EV_PERSIST,
                                local_backend_on_observation, &spawn->world));
    event_add(spawn->listening, NULL);
    struct local_world *last = &local->own;
    while (last->next)
        last = last->next;
    last->next = &spawn->world;
}

static void remove_world(struct spawn *spawn)
{
    struct local_backend *local = spawn->spawns->local;
    struct local_world *before = &local->own;
    while (before->next != &spawn->world)
        before = before->next;
    before->next = spawn->world.next;
    supervisor_remove_world(local->backend.supervisor, spawn->supervised);
    server_remove_nspace(local->server, spawn->world.nspace);
    leftovers_remove(spawn->folder);
    scratch_remove_tree(spawn->folder);
}

/* Whether the seats that the request lacks are those of spawned ranks that may be about to end. */
static bool should_wait(const struct spawns *spawns, const struct local_world *parent, int size)
{
    int vacant = universe_vacancies(spawns->universe, busy_cpus(spawns)), taken = 0;
    for (const struct local_world *world = spawns->local->own.next; world; world = world->next)
        for (int rank = 0; rank < plan_size(world->plan); rank++)
            taken += world != parent && !world->spawn->outlasted_wait &&
                     world->spawn->ranks[rank].seat != NO_SEAT;
    return vacant < size && vacant + taken >= size;
}

static CALLBACK(on_seat_wait)
{
    struct spawns *spawns = argument;
    for (struct local_world *world = spawns->local->own.next; world; world = world->next)
        world->spawn->outlasted_wait = true;
    local_backend_notify(spawns->local, NULL);
}

static void wait_for_seats(struct spawns *spawns, struct spawn_request *request)
{
    spawns->waiting = request;
    if (!spawns->seat_wait)
        spawns->seat_wait =
            supervisor_watch(spawns->local->backend.supervisor, -1, 0, on_seat_wait, spawns);
    if (!evtimer_pending(spawns->seat_wait, NULL))
        timer_start(spawns->seat_wait, SEAT_WAIT_MS);
}

static int check_limits(const struct spawn *spawn, struct error *error)
{
    const struct supervisor *supervisor = spawn->spawns->local->backend.supervisor;
    if (spawn->number > MOST_SPAWNS)
        return error_set(error, "a launch may spawn at most %d times", MOST_SPAWNS);
    return local_check_size(supervisor->options,
                            supervisor->size - supervisor->ended + spawn->apps.size, error);
}

static void fail(struct spawn *spawn, struct error *error)
{
    error_prefix(error, "spawn %d fails", spawn->number);
    complain(spawn->spawns->local->backend.supervisor->messages, error);
    spawn_request_finish(spawn->request, NULL);
    spawn->request = NULL;
}

/* Takes over request. */
static void admit(struct spawns *spawns, const struct local_world *parent,
                  struct spawn_request *request)
{
    struct spawn *spawn = NEW(struct spawn, 1);
    *spawn = (struct spawn){.world = {.local = spawns->local, .listener = -1, .spawn = spawn},
                            .spawns = spawns,
                            .number = spawns->count + 1,
                            .ancestor = parent->spawn ? parent->spawn->ancestor : request->rank,
                            .request = request,
                            .served = *spawns->served};
    spawn->served.crowded = false;
    struct warnings warnings = {0};
    struct error error;
    bool valid = spawn_apps_read(&spawn->apps, request, parent->plan,
                                 &spawns->launch->options->rank, &warnings, &error) == 0 &&
                 check_limits(spawn, &error) == 0;
    lock_ledger(spawns);
    if (valid && should_wait(spawns, parent, spawn->apps.size)) {
        wait_for_seats(spawns, request);
        spawn_destroy(spawn);
    } else if (valid && plan_spawn(spawn, parent, &warnings, &error) == 0 &&
               serve(spawn, &error) == 0) {
        add_world(spawn);
        warn(spawns, &warnings);
    } else {
        fail(spawn, &error);
        spawn_destroy(spawn);
    }
    unlock_ledger(spawns);
    spawns->count += !spawns->waiting;
    if (spawns->seat_wait && !spawns->waiting)
        evtimer_del(spawns->seat_wait);
    warnings_clear(&warnings);
}

static struct spawn_request *next_request(struct spawns *spawns)
{
    struct spawn_request *request = spawns->waiting;
    spawns->waiting = NULL;
    return request ? request : server_take_spawn(spawns->local->server);
}

static bool has_arrived(const struct spawn *spawn, int rank)
{
    const struct client *client = &spawn->world.nspace->clients[rank];
    return spawn->request->expects_mpi ? client->joins > 0 : client->pid > 0;
}

static void answer_if_all_arrived(struct spawn *spawn)
{
    for (int rank = plan_size(spawn->plan) - 1; rank >= 0; rank--)
        if (!has_arrived(spawn, rank))
            return;
    spawn_request_finish(spawn->request, spawn->name);
    spawn->request = NULL;
}

void spawns_advance(struct spawns *spawns)
{
    struct local_backend *local = spawns->local;
    for (struct local_world *world = local->own.next; world; world = world->next)
        if (world->spawn->request)
            answer_if_all_arrived(world->spawn);
    for (struct spawn_request *request; (request = next_request(spawns));) {
        const struct local_world *parent = &local->own;
        while (parent && strcmp(parent->nspace->job->name, request->nspace) != 0)
            parent = parent->next;
        if (parent && !local->backend.supervisor->ending)
            admit(spawns, parent, request);
        else
            spawn_request_finish(request, NULL);
        if (spawns->waiting)
            break;
    }
}

/* Fails the spawn and not the job, since the parent may handle the error. */
static void withdraw(struct spawn *spawn, int rank, int wait_status)
{
    const char *program = plan_app(spawn->plan, plan_seat(spawn->plan, rank)->app)->list[0];
    struct error error;
    if (WIFSIGNALED(wait_status))
        error_set(&error, "its rank %d (%s) was killed by SIG%s before MPI_Init", rank, program,
                  system_signal_name(WTERMSIG(wait_status)));
    else
        error_set(&error, "its rank %d (%s) exited with status %d before MPI_Init", rank, program,
                  WEXITSTATUS(wait_status));
    fail(spawn, &error);
    spawn->supervised->withdrawn = true;
    for (int other = 0; other < plan_size(spawn->plan); other++)
        reaper_kill(&spawn->spawns->local->reaper, spawn->world.first + other);
}

void spawn_rank_ended(struct spawn *spawn, int rank, int wait_status)
{
    struct spawns *spawns = spawn->spawns;
    struct supervisor *supervisor = spawns->local->backend.supervisor;
    if (spawn->request && !has_arrived(spawn, rank) && !supervisor->ending)
        withdraw(spawn, rank, wait_status);
    supervisor_rank_ended(supervisor, spawn->world.first + rank, wait_status);

    int seat = spawn->ranks[rank].seat;
    release_seat(spawn, rank);
    if (seat != NO_SEAT && universe_held_rank(spawns->universe, seat) < 0) {
        lock_ledger(spawns);
        unlock_ledger(spawns);
    }
    if (++spawn->ended < plan_size(spawn->plan))
        return;
    spawn_request_finish(spawn->request, NULL);
    remove_world(spawn);
    spawn_destroy(spawn);
}

void spawn_rank_started(struct spawn *spawn, int rank)
{
    if (spawn->supervised->withdrawn)
        reaper_kill(&spawn->spawns->local->reaper, spawn->world.first + rank);
    else if (spawn->request)
        answer_if_all_arrived(spawn);
}

int spawn_open_streams(const struct spawn *spawn, int rank, int fds[3], struct error *error)
{
    return streams_open_spawned(spawn->spawns->local->backend.supervisor->parts->streams,
                                spawn->ancestor, spawn->number, rank, fds, error);
}

int spawn_gpu_holder(const struct spawn *spawn, int rank)
{
    return spawn->ranks[rank].gpu_holder;
}

struct spawns *spawns_create(struct local_backend *local, const struct launch *launch,
                             const struct server_job *served)
{
    struct spawns *spawns = NEW(struct spawns, 1);
    *spawns =
        (struct spawns){local, launch, served,
                        universe_create(launch->plan, launch->machine->allowed_cpus), set_new()};
    return spawns;
}

int spawns_universe_size(const struct spawns *spawns)
{
    int stated = spawns->launch->options->universe_size;
    return stated ? stated : universe_size(spawns->universe, busy_cpus(spawns));
}

void spawns_stop(struct spawns *spawns)
{
    if (!spawns)
        return;
    spawn_request_finish(spawns->waiting, NULL);
    for (struct local_world *world = spawns->local->own.next; world; world = world->next)
        spawn_request_finish(world->spawn->request, NULL);
}

void spawns_destroy(struct spawns *spawns)
{
    if (!spawns)
        return;
    for (struct local_world *own = &spawns->local->own, *world; (world = own->next);) {
        own->next = world->next;
        spawn_destroy(world->spawn);
        lock_ledger(spawns);
        unlock_ledger(spawns);
    }
    universe_destroy(spawns->universe);
    hwloc_bitmap_free(spawns->no_cpus);
    words_clear(&spawns->warned);
    free(spawns);
}
