#include "moab/run/supervisor.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/bounds.h"
#include "launcher/job/supervisor.h"
#include "moab/links.h"
#include "moab/run/rpcs.h"

enum { WAKEUP = STDIN_FILENO, PINGS_BEFORE_LOSS = 5, STORE_TIMEOUT_S = 3600 };

struct contact {
    int answers_owed;
    long long last_heard;
};

struct run {
    struct moab *moab;
    struct batch_job job; /* as last read */
    struct words nodes, lost_nodes;
    struct contact *contacts;
    struct links *links;
    bool woken;

    /* Times of monotonic_ms. The wall clock stands still while the job is suspended. */
    long long next_ping, launched_at, suspended_at, suspended_for;

    /* The first cause to end the run decides. */
    bool over;
    enum job_state outcome;
    int exit_code;
    char *reason;
};

static void conclude(struct run *run, enum job_state outcome, int exit_code, const char *reason)
{
    if (run->over)
        return;
    run->over = true;
    run->outcome = outcome;
    run->exit_code = exit_code;
    run->reason = reason ? alloc_string(reason) : NULL;
}

/* A script that has not started may be tried elsewhere. */
static void lose_node(struct run *run, int node)
{
    struct error silence;
    links_explain(run->links, node, &silence);
    links_drop(run->links, node);
    run->contacts[node].answers_owed = 0;
    words_add(&run->lost_nodes, alloc_string(run->nodes.list[node]));
    conclude(run, run->job.launched ? JOB_REMOVED : JOB_IDLE, EXIT_REMOVED, silence.text);
}

static void take_message(struct run *run, int node, const struct words *message)
{
    run->contacts[node].last_heard = monotonic_ms();
    if (message_is(message, "done")) {
        run->contacts[node].answers_owed--;
    } else if (message_is(message, "exited")) {
        conclude(run, JOB_COMPLETED, (int)message_number(message, "code", EXIT_REMOVED), NULL);
    } else if (message_is(message, "failed")) {
        char *reason =
            alloc_printf("%s: %s", run->nodes.list[node], message_text(message, "reason"));
        conclude(run, JOB_REMOVED, EXIT_REFUSED, reason);
        free(reason);
    }
}

/* A node that loses power closes no connection. */
static void ping_nodes(struct run *run)
{
    long long now = monotonic_ms(), limit = 1000LL * run->moab->site.moab.lost_after;
    run->next_ping = now + limit / PINGS_BEFORE_LOSS;
    for (int node = 0; node < run->nodes.count; node++) {
        if (!links_is_open(run->links, node))
            continue;
        if (now - run->contacts[node].last_heard > limit && !run->over)
            lose_node(run, node);
        else
            links_send(run->links, node, message_create("ping"));
    }
}

/* Handles one event. Returns false if the deadline passes first. */
static bool listen_until(struct run *run, long long deadline)
{
    long long until = deadline < run->next_ping ? deadline : run->next_ping;
    struct link_event event = links_wait(run->links, until, WAKEUP);
    char bytes[256];
    if (event.kind == LINK_MESSAGE)
        take_message(run, event.node, &event.message);
    else if (event.kind == LINK_CLOSED)
        lose_node(run, event.node);
    else if (event.kind == LINK_WAKEUP)
        run->woken |= read(WAKEUP, bytes, sizeof bytes) > 0;
    else if (until < deadline)
        ping_nodes(run);
    words_clear(&event.message);
    return event.kind != LINK_TIMEOUT || until < deadline;
}

static void call_node(struct run *run, int node, struct words rpc)
{
    run->contacts[node].answers_owed += links_is_open(run->links, node);
    links_send(run->links, node, rpc);
}

/* Sends an RPC to every node and clears it. Waits for the answers for NodeTimeout + more_s seconds.
 */
static void call_all(struct run *run, struct words rpc, int more_s)
{
    long long deadline = monotonic_ms() + 1000LL * (run->moab->site.moab.node_timeout + more_s);
    for (int node = 0; node < run->nodes.count; node++) {
        struct words copy = {0};
        words_add_copies(&copy, rpc.list);
        call_node(run, node, copy);
    }
    words_clear(&rpc);
    for (int node = 0; node < run->nodes.count; node++)
        while (run->contacts[node].answers_owed > 0 && listen_until(run, deadline))
            ;
}

static void lose_silent_nodes(struct run *run)
{
    for (int node = 0; node < run->nodes.count; node++)
        if (run->contacts[node].answers_owed > 0)
            lose_node(run, node);
}

/* Begins a transaction, and reads the job afresh. */
static void reload_job(struct run *run)
{
    struct batch_job job = {0};
    store_begin(run->moab->store);
    if (jobs_load(run->moab, run->job.serial, &job) < 0) {
        conclude(run, JOB_REMOVED, EXIT_REMOVED, "the job store has failed");
        return;
    }
    batch_job_clear(&run->job);
    run->job = job;
    if (job.action == ACTION_CANCEL)
        conclude(run, JOB_REMOVED, EXIT_REMOVED, "it was cancelled");
    else if (job.action == ACTION_REQUEUE)
        conclude(run, JOB_IDLE, EXIT_REMOVED, "it was requeued");
}

static void commit(struct run *run)
{
    if (store_commit(run->moab->store, &run->moab->error) < 0)
        conclude(run, JOB_REMOVED, EXIT_REMOVED, run->moab->error.text);
}

static void launch(struct run *run)
{
    reload_job(run);
    struct words rpc = {0};
    if (!run->over) {
        rpc = rpc_run(run->moab, &run->job);
        store_run(run->moab->store, "UPDATE jobs SET launched = 1 WHERE serial = ?", "l",
                  run->job.serial);
    }
    commit(run);
    run->job.launched = !run->over;
    run->launched_at = monotonic_ms();
    if (run->job.launched)
        call_node(run, 0, rpc);
    else
        words_clear(&rpc);
}

static void take_action(struct run *run)
{
    run->woken = false;
    reload_job(run);
    commit(run);
    bool suspend = run->job.action == ACTION_SUSPEND;
    if (run->over || suspend == (run->job.state == JOB_SUSPENDED))
        return;

    if (suspend)
        run->suspended_at = monotonic_ms();
    else
        run->suspended_for += monotonic_ms() - run->suspended_at;
    call_all(run, message_create(suspend ? "suspend" : "resume"), 0);
    run->job.state = suspend ? JOB_SUSPENDED : JOB_RUNNING;
    store_begin(run->moab->store);
    store_run(run->moab->store, "UPDATE jobs SET state = ?, suspended_for = ? WHERE serial = ?",
              "tll", job_state_name(run->job.state), run->suspended_for / 1000, run->job.serial);
    commit(run);
}

static void watch(struct run *run)
{
    while (!run->over) {
        long long limit = run->job.wall_limit > 0 && run->job.state == JOB_RUNNING
                              ? run->launched_at + run->suspended_for + 1000LL * run->job.wall_limit
                              : LLONG_MAX;
        if (run->woken)
            take_action(run);
        else if (!listen_until(run, limit))
            conclude(run, JOB_REMOVED, EXIT_TIME_LIMIT, "its wall-clock limit has passed");
    }
}

/* Starts new agents to end the job's processes and remove its folder, since the old ones may have
 * died. Nodes that do not answer are skipped. */
static void clean_up_nodes(const struct moab *moab, const struct batch_job *job,
                           const struct words *nodes)
{
    const struct moab_settings *settings = &moab->site.moab;
    long long deadline = monotonic_ms() + 1000LL * (settings->node_timeout + settings->grace);
    struct links *links = links_open(moab, nodes);
    for (int node = 0; node < nodes->count; node++) {
        links_send(links, node, rpc_attach(moab, job, nodes->list[node]));
        links_send(links, node, message_create("end"));
        links_send(links, node, message_create("ping"));
    }
    for (int awaited = nodes->count; awaited > 0;) {
        struct link_event event = links_wait(links, deadline, -1);
        if (event.kind == LINK_TIMEOUT)
            break;
        if (event.kind == LINK_CLOSED || message_is(&event.message, "alive")) {
            links_drop(links, event.node);
            awaited--;
        }
        words_clear(&event.message);
    }
    links_close(links);
}

int clean_up_main(struct moab *moab, char **arguments)
{
    struct words nodes = {0};
    words_add_copies(&nodes, arguments + 2);
    clean_up_nodes(moab, &(struct batch_job){.cookie = arguments[0], .user = arguments[1]}, &nodes);
    words_clear(&nodes);
    return 0;
}

static void finish_run(struct run *run)
{
    struct words rpc = message_create("end");
    message_add(&rpc, "reason", run->reason);
    call_all(run, rpc, run->moab->site.moab.grace);
    lose_silent_nodes(run);
    links_close(run->links);
    if (run->job.launched)
        clean_up_nodes(run->moab, &run->job, &run->lost_nodes);

    /* If the FIFO is gone, the store was removed, and a new store must not be changed. */
    reload_job(run);
    if (wakeup_is_current(WAKEUP))
        jobs_settle(run->moab, &run->job, run->outcome, run->exit_code, run->reason);
    commit(run);
}

static void supervise_run(struct run *run, struct words preparation)
{
    run->contacts = NEW(struct contact, run->nodes.count);
    run->links = links_open(run->moab, &run->nodes);
    for (int node = 0; node < run->nodes.count; node++) {
        run->contacts[node].last_heard = monotonic_ms();
        call_node(run, node, rpc_attach(run->moab, &run->job, run->nodes.list[node]));
    }
    call_all(run, preparation, 0);
    lose_silent_nodes(run);
    launch(run);
    watch(run);
    finish_run(run);
}

int supervisor_main(struct moab *moab, char **arguments)
{
    if (!wakeup_is_current(WAKEUP))
        return error_set(&moab->error, "only job-start starts a supervisor");
    if (!(moab->store = store_open(STORE_TIMEOUT_S, &moab->error)))
        return -1;

    struct run run = {.moab = moab};
    struct words preparation = {0};
    store_begin(moab->store);
    bool started = jobs_find(moab, arguments[0], &run.job) == 0 && batch_job_is_active(&run.job) &&
                   wakeup_is_current(WAKEUP);
    if (started) {
        jobs_nodes(moab, &run.job, &run.nodes);
        preparation = rpc_prepare(moab, &run.job);
    }
    if (store_commit(moab->store, &moab->error) == 0 && started)
        supervise_run(&run, preparation);
    else
        words_clear(&preparation);

    batch_job_clear(&run.job);
    words_clear(&run.nodes);
    words_clear(&run.lost_nodes);
    free(run.contacts);
    free(run.reason);
    return store_check(moab->store, &moab->error);
}
