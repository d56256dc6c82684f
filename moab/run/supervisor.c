#include "moab/run/supervisor.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/bounds.h"
#include "launcher/job/supervisor.h"
#include "moab/links.h"
#include "moab/run/orders.h"
#include "moab/run/sweep.h"

enum { BELL = STDIN_FILENO, PINGS_BEFORE_LOSS = 5, STORE_PATIENCE_S = 3600 };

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
    bool rung;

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
static void keep_in_touch(struct run *run)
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

/* Deals with one piece of news. False once the deadline has passed without any. */
static bool listen_until(struct run *run, long long deadline)
{
    long long until = deadline < run->next_ping ? deadline : run->next_ping;
    struct link_news news = links_hear(run->links, until, BELL);
    char rings[256];
    if (news.kind == LINK_MESSAGE)
        take_message(run, news.node, &news.message);
    else if (news.kind == LINK_CLOSED)
        lose_node(run, news.node);
    else if (news.kind == LINK_BELL)
        run->rung |= read(BELL, rings, sizeof rings) > 0;
    else if (until < deadline)
        keep_in_touch(run);
    words_clear(&news.message);
    return news.kind != LINK_SILENCE || until < deadline;
}

static void order_node(struct run *run, int node, struct words order)
{
    run->contacts[node].answers_owed += links_is_open(run->links, node);
    links_send(run->links, node, order);
}

/* Clears order. Waits for the nodes' answers, for NodeTimeout and so many seconds more. */
static void order_all(struct run *run, struct words order, int more_s)
{
    long long deadline = monotonic_ms() + 1000LL * (run->moab->site.moab.node_timeout + more_s);
    for (int node = 0; node < run->nodes.count; node++) {
        struct words copy = {0};
        words_add_copies(&copy, order.list);
        order_node(run, node, copy);
    }
    words_clear(&order);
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
static void consult_store(struct run *run)
{
    struct batch_job job = {0};
    store_begin(run->moab->store);
    if (jobs_load(run->moab, run->job.serial, &job) < 0) {
        conclude(run, JOB_REMOVED, EXIT_REMOVED, "the job store has failed");
        return;
    }
    batch_job_clear(&run->job);
    run->job = job;
    if (job.wish == WISH_CANCEL)
        conclude(run, JOB_REMOVED, EXIT_REMOVED, "it was cancelled");
    else if (job.wish == WISH_REQUEUE)
        conclude(run, JOB_IDLE, EXIT_REMOVED, "it was requeued");
}

static void commit(struct run *run)
{
    if (store_commit(run->moab->store, &run->moab->error) < 0)
        conclude(run, JOB_REMOVED, EXIT_REMOVED, run->moab->error.text);
}

static void launch(struct run *run)
{
    consult_store(run);
    struct words order = {0};
    if (!run->over) {
        order = order_to_run(run->moab, &run->job);
        store_run(run->moab->store, "UPDATE jobs SET launched = 1 WHERE serial = ?", "l",
                  run->job.serial);
    }
    commit(run);
    run->job.launched = !run->over;
    run->launched_at = monotonic_ms();
    if (run->job.launched)
        order_node(run, 0, order);
    else
        words_clear(&order);
}

static void follow_wish(struct run *run)
{
    run->rung = false;
    consult_store(run);
    commit(run);
    bool suspend = run->job.wish == WISH_SUSPEND;
    if (run->over || suspend == (run->job.state == JOB_SUSPENDED))
        return;

    if (suspend)
        run->suspended_at = monotonic_ms();
    else
        run->suspended_for += monotonic_ms() - run->suspended_at;
    order_all(run, message_create(suspend ? "suspend" : "resume"), 0);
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
        if (run->rung)
            follow_wish(run);
        else if (!listen_until(run, limit))
            conclude(run, JOB_REMOVED, EXIT_TIME_LIMIT, "its wall-clock limit has passed");
    }
}

static void wind_up(struct run *run)
{
    struct words order = message_create("end");
    message_add(&order, "reason", run->reason);
    order_all(run, order, run->moab->site.moab.grace);
    lose_silent_nodes(run);
    links_close(run->links);
    if (run->job.launched)
        sweep_nodes(run->moab, &run->job, &run->lost_nodes);

    /* Without its bell, the store has been removed. */
    consult_store(run);
    if (bell_is_current(BELL))
        jobs_settle(run->moab, &run->job, run->outcome, run->exit_code, run->reason);
    commit(run);
}

static void see_through(struct run *run, struct words preparation)
{
    run->contacts = NEW(struct contact, run->nodes.count);
    run->links = links_open(run->moab, &run->nodes);
    for (int node = 0; node < run->nodes.count; node++) {
        run->contacts[node].last_heard = monotonic_ms();
        order_node(run, node, order_to_adopt(run->moab, &run->job, run->nodes.list[node]));
    }
    order_all(run, preparation, 0);
    lose_silent_nodes(run);
    launch(run);
    watch(run);
    wind_up(run);
}

int supervisor_main(struct moab *moab, char **arguments)
{
    if (!bell_is_current(BELL))
        return error_set(&moab->error, "only job-start starts a supervisor");
    if (!(moab->store = store_open(STORE_PATIENCE_S, &moab->error)))
        return -1;

    struct run run = {.moab = moab};
    struct words preparation = {0};
    store_begin(moab->store);
    bool started = jobs_find(moab, arguments[0], &run.job) == 0 && batch_job_is_active(&run.job) &&
                   bell_is_current(BELL);
    if (started) {
        jobs_nodes(moab, &run.job, &run.nodes);
        preparation = order_to_prepare(moab, &run.job);
    }
    if (store_commit(moab->store, &moab->error) == 0 && started)
        see_through(&run, preparation);
    else
        words_clear(&preparation);

    batch_job_clear(&run.job);
    words_clear(&run.nodes);
    words_clear(&run.lost_nodes);
    free(run.contacts);
    free(run.reason);
    return store_check(moab->store, &moab->error);
}
