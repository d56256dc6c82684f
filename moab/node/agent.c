#include "moab/node/agent.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "moab/node/facts.h"
#include "moab/node/processes.h"
#include "moab/node/script.h"

enum { LOOK_AGAIN_US = 20000, SUSPEND_TIMEOUT_MS = 2000 };

struct agent {
    struct moab *moab;
    struct node_job job; /* once a job is adopted */
    struct words run;    /* the order, once it has come */
    pid_t script;        /* until it has ended */
    int silence_limit_s;
};

static void answer(struct words message)
{
    struct evbuffer *line = alloc_checked(evbuffer_new());
    message_put(line, &message);
    while (evbuffer_get_length(line) > 0 && evbuffer_write(line, STDOUT_FILENO) > 0)
        ;
    evbuffer_free(line);
    words_clear(&message);
}

static void reap(struct agent *agent)
{
    pid_t pid;
    for (int status; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (pid != agent->script)
            continue;
        agent->script = 0;
        struct words event = message_create("exited");
        message_printf(&event, "code", "%d",
                       WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
        answer(event);
    }
}

static int signal_job(const struct agent *agent, int signal)
{
    return processes_signal(agent->job.account.uid, agent->job.mark, signal);
}

/* Repeats, since a process may fork during the search. One that waits for a device stops when it
 * wakes. */
static void suspend_job(const struct agent *agent)
{
    long long deadline = monotonic_ms() + SUSPEND_TIMEOUT_MS;
    while (signal_job(agent, SIGSTOP) > 0 && monotonic_ms() < deadline)
        usleep(LOOK_AGAIN_US);
}

static void end_job(struct agent *agent, const char *reason)
{
    long long deadline = monotonic_ms() + 1000LL * agent->moab->site.moab.grace;
    if (signal_job(agent, SIGTERM) > 0) {
        signal_job(agent, SIGCONT);
        do {
            usleep(LOOK_AGAIN_US);
            reap(agent);
        } while (signal_job(agent, monotonic_ms() < deadline ? 0 : SIGKILL) > 0);
    }
    reap(agent);
    if (reason && agent->run.count > 0)
        script_tell_user(&agent->job, &agent->run, reason);
    node_job_remove_folder(&agent->job);
    node_job_clear(&agent->job);
}

static int read_site(struct moab *moab, const struct words *rpc)
{
    const char *file = message_text(rpc, "site_file");
    if (file)
        setenv(SITE_FILE_VARIABLE, file, 1);
    else
        unsetenv(SITE_FILE_VARIABLE);
    int status = site_read(&moab->site, NULL, &moab->warnings, &moab->error);
    warnings_clear(&moab->warnings);
    return status;
}

static int describe(struct moab *moab, const struct words *rpc)
{
    struct words facts = message_create("facts");
    if (read_site(moab, rpc) < 0 ||
        facts_gather(&facts, &moab->site, message_text(rpc, "node"), &moab->error) < 0) {
        words_clear(&facts);
        return -1;
    }
    answer(facts);
    return 0;
}

/* If "adopt" has failed, later RPCs do nothing. The supervisor has been told why. */
static int act_on_job(struct agent *agent, const struct words *rpc)
{
    struct moab *moab = agent->moab;
    if (message_is(rpc, "adopt")) {
        agent->silence_limit_s = (int)message_number(rpc, "lost_after", 0);
        return read_site(moab, rpc) < 0 ? -1 : node_job_init(&agent->job, moab, rpc);
    }
    if (!agent->job.mark)
        return 0;
    if (message_is(rpc, "prepare"))
        return node_job_make_folder(&agent->job, rpc, &moab->error);
    if (message_is(rpc, "run")) {
        words_add_copies(&agent->run, rpc->list);
        agent->script = script_start(&agent->job, moab, rpc);
        return agent->script < 0 ? -1 : 0;
    }
    if (message_is(rpc, "suspend"))
        suspend_job(agent);
    else if (message_is(rpc, "resume"))
        signal_job(agent, SIGCONT);
    else if (message_is(rpc, "end"))
        end_job(agent, message_text(rpc, "reason"));
    return 0;
}

static void handle_rpc(struct agent *agent, const struct words *rpc)
{
    bool describes = message_is(rpc, "describe");
    if (message_is(rpc, "ping")) {
        answer(message_create("alive"));
        return;
    }
    if ((describes ? describe(agent->moab, rpc) : act_on_job(agent, rpc)) < 0) {
        struct words failure = message_create("failed");
        message_add(&failure, "reason", agent->moab->error.text);
        answer(failure);
    }
    if (!describes)
        answer(message_create("done"));
}

/* False when the agent is to end. */
static bool wait_for_rpcs(struct agent *agent, struct evbuffer *rpcs, int signals)
{
    long long deadline = monotonic_ms() + 1000LL * agent->silence_limit_s;
    for (;;) {
        struct pollfd watched[] = {{STDIN_FILENO, POLLIN}, {signals, POLLIN}};
        long long left = deadline - monotonic_ms();
        if (poll(watched, LENGTH(watched), left > 0 ? (int)left : 0) <= 0)
            return false;
        if (watched[0].revents)
            return evbuffer_read(rpcs, STDIN_FILENO, -1) > 0;
        struct signalfd_siginfo signal;
        if (read(signals, &signal, sizeof signal) < 0 || signal.ssi_signo != SIGCHLD)
            return false;
        reap(agent);
    }
}

int agent_main(struct moab *moab, char **arguments)
{
    (void)arguments;
    static const int heeded[] = {SIGCHLD, SIGHUP, SIGINT, SIGTERM};
    sigset_t set;
    sigemptyset(&set);
    for (int i = 0; i < LENGTH(heeded); i++)
        sigaddset(&set, heeded[i]);
    sigprocmask(SIG_BLOCK, &set, NULL);
    int signals = signalfd(-1, &set, SFD_CLOEXEC);
    if (signals < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        return error_set(&moab->error, "cannot watch over processes: %s", strerror(errno));

    struct agent agent = {.moab = moab, .silence_limit_s = 60};
    struct evbuffer *rpcs = alloc_checked(evbuffer_new());
    char *remark = NULL;
    while (wait_for_rpcs(&agent, rpcs, signals))
        for (struct words rpc; message_take(rpcs, &rpc, &remark); words_clear(&rpc))
            handle_rpc(&agent, &rpc);
    /* The script is about to be killed, so its exit status is not reported. */
    agent.script = 0;
    if (agent.job.mark)
        end_job(&agent, "its first node was shutting down, or lost touch with its supervisor");

    words_clear(&agent.run);
    evbuffer_free(rpcs);
    free(remark);
    return 0;
}
