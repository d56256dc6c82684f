#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/descendants.h"
#include "launcher/backends/engine/agent.h"
#include "launcher/backends/engine/on_node.h"
#include "launcher/backends/engine/pmi_relay.h"
#include "launcher/rank/command.h"
#include "launcher/report/listener.h"

enum { CHUNK = 1 << 16 };

struct watch {
    struct agent *agent;
    pid_t parent;
    int signals;
    struct pmi_relay pmi;
    bool in_mpi, failed, ending;
    bool cleared, held, dismissed;
};

/* False when there was nothing to read. */
static bool pass_output(struct watch *watch, int stream)
{
    int *fd = &watch->agent->outputs[stream];
    char chunk[CHUNK];
    ssize_t size = *fd < 0 ? -1 : read(*fd, chunk, sizeof chunk);
    if (*fd < 0 || (size < 0 && errno == EAGAIN))
        return false;
    frame_send(watch->agent->rank, stream == 0 ? FRAME_STDOUT : FRAME_STDERR, chunk,
               size > 0 ? size : 0);
    if (size <= 0) {
        close(*fd);
        *fd = -1;
    }
    return size > 0;
}

static void drain_outputs(struct watch *watch)
{
    for (int stream = 0; stream < 2; stream++)
        for (int chunks = 0; chunks < 16 && pass_output(watch, stream);)
            chunks++;
}

static void send_observation(const struct observation *seen, const char *socket)
{
    (void)socket;
    char *text = alloc_checked(observation_format(seen));
    frame_send_text(seen->rank, FRAME_OBSERVATION, text);
    free(text);
}

static void pass_observation(struct watch *watch, const struct observation *seen)
{
    if (seen->stage == STAGE_JOINING || seen->stage == STAGE_MPI_FINALIZE)
        watch->in_mpi = seen->stage == STAGE_JOINING;
    if (seen->stage == STAGE_ABORT)
        drain_outputs(watch);
    send_observation(seen, NULL);
}

static void pass_observations(struct watch *watch)
{
    for (struct observation seen; listener_receive(watch->agent->listener, &seen, NULL);
         observation_clear(&seen))
        pass_observation(watch, &seen);
}

static void pass_pmi(struct watch *watch, int from)
{
    struct observation seen = {.rank = watch->agent->rank, .stage = STAGE_ABORT};
    if (from >= 0 && pmi_relay_pass(&watch->pmi, from, &seen.abort_code))
        pass_observation(watch, &seen);
}

/* If an agent ended after a failure, PRRTE would kill the other ranks without their grace. */
static void pass_clearance(struct watch *watch)
{
    if (watch->cleared)
        return;
    drain_outputs(watch);
    watch->cleared = true;
    watch->held = watch->agent->engine->signal_for_rank && (watch->failed || watch->ending);
    frame_send_text(watch->agent->rank, FRAME_CLEARED, watch->held ? "held" : "");
}

static void pass_ending(struct watch *watch, int wait_status, bool childless)
{
    pass_observations(watch);
    drain_outputs(watch);
    watch->agent->child = 0;
    watch->failed = wait_status != 0 || watch->in_mpi;
    if (childless)
        pass_clearance(watch);
    char *text = alloc_printf("%d", wait_status);
    frame_send_text(watch->agent->rank, FRAME_ENDED, text);
    free(text);
}

static void reap(struct watch *watch)
{
    pid_t pid;
    int of_rank = -1;
    for (int status; (pid = sampler_reap(&watch->agent->sampler, &status)) > 0;)
        of_rank = pid == watch->agent->child ? status : of_rank;
    if (of_rank >= 0)
        pass_ending(watch, of_rank, pid < 0);
    else if (pid < 0)
        pass_clearance(watch);
}

static int forward_signal(struct watch *watch, int signal)
{
    int meant = watch->agent->engine->signal_for_rank(signal);
    if (meant == SIGKILL) {
        sampler_flush(&watch->agent->sampler);
        descendants_kill();
    } else if (meant) {
        descendants_signal(meant);
    }
    watch->dismissed |= signal == SIGTERM;
    watch->ending |= meant == SIGKILL;
    if (watch->dismissed) {
        drain_outputs(watch);
        frame_send_text(watch->agent->rank, FRAME_ENGINE_ENDING, "");
    } else if (meant == SIGKILL && watch->agent->child)
        pass_ending(watch, SIGKILL, true);
    return meant;
}

static bool is_abandoned(const struct watch *watch)
{
    return watch->dismissed || getppid() != watch->parent;
}

static void take_signal(struct watch *watch)
{
    struct signalfd_siginfo caught;
    if (read(watch->signals, &caught, sizeof caught) != sizeof caught)
        return;
    int signal = (int)caught.ssi_signo;
    if (signal == SIGCHLD && !is_abandoned(watch))
        reap(watch);
    else if (watch->agent->engine->signal_for_rank)
        signal = forward_signal(watch, signal);
    else if (signal == SIGNAL_PING)
        frame_send_text(watch->agent->rank, FRAME_ALIVE, "");
    else if (caught.ssi_code == SI_USER && (pid_t)caught.ssi_pid != getpid() &&
             getenv(FORWARD_SIGNALS_VARIABLE))
        descendants_signal(signal);
    watch->ending |= signal_asks_to_end(signal);
}

static void watch_rank(struct watch *watch)
{
    struct agent *agent = watch->agent;
    while (!is_abandoned(watch) && (!watch->cleared || watch->held)) {
        struct pollfd watched[] = {{agent->outputs[0], POLLIN}, {agent->outputs[1], POLLIN},
                                   {agent->listener, POLLIN},   {watch->pmi.rank, POLLIN},
                                   {watch->pmi.server, POLLIN}, {watch->signals, POLLIN}};
        poll(watched, LENGTH(watched), sampler_tick(&agent->sampler));
        for (int stream = 0; stream < 2; stream++)
            if (watched[stream].revents)
                pass_output(watch, stream);
        if (watched[2].revents)
            pass_observations(watch);
        if (watched[3].revents)
            pass_pmi(watch, watch->pmi.rank);
        if (watched[4].revents)
            pass_pmi(watch, watch->pmi.server);
        if (watched[5].revents)
            take_signal(watch);
    }
}

/* Leaves a process for the engine to kill, so that the agent lives to end the rank's descendants.
 * That process passes signals on. It also keeps the PMI socket open, whose closing would make Hydra
 * kill the other ranks without their grace. Returns its pid in the agent, or -1. */
static pid_t leave_process_group(const sigset_t *all)
{
    pid_t first = getpid(), agent = fork();
    if (agent <= 0)
        return agent < 0 || setpgid(0, 0) < 0 ? -1 : first;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (waitpid(agent, NULL, WNOHANG) == 0) {
        int signal = sigwaitinfo(all, NULL);
        if (signal > 0 && signal != SIGCHLD)
            kill(agent, signal);
    }
    _exit(0);
}

int agent_main(char **argv)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    const struct engine_ops *engine = argv[1] ? engine_ops_find(argv[1]) : NULL;
    struct agent agent = {argv,
                          engine,
                          .rank = on_node_rank(engine),
                          .listener = -1,
                          .outputs = {-1, -1},
                          .sampler = {send_observation, .meters.of_one_rank = true}};
    if (agent.rank < 0 || !engine || !argv[2])
        return EXIT_REFUSED;
    signal(SIGCHLD, SIG_DFL);
    pid_t parent = engine->ends_abruptly ? leave_process_group(&all) : getppid();
    struct watch watch = {&agent, parent, signalfd(-1, &all, SFD_CLOEXEC)};
    if (parent < 0 || watch.signals < 0 ||
        (engine->feeds_first_alone && agent.rank > 0 && !freopen("/dev/null", "r", stdin)))
        return EXIT_REFUSED;
    watch.pmi = engine->ends_abruptly ? pmi_relay_open() : (struct pmi_relay){-1, -1};
    agent.step = engine->step_name ? engine->step_name() : alloc_string("");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGCHLD);

    struct error error;
    frame_send_text(agent.rank, FRAME_STARTED, agent.step);
    enum frame_kind start = agent_start_rank(&agent, &error);
    if (start != FRAME_STARTED) {
        frame_send_text(agent.rank, start, error.text);
        pass_ending(&watch, W_EXITCODE(EXIT_REFUSED, 0), true);
    }
    rank_close_inherited();
    watch_rank(&watch);

    meters_clear(&agent.sampler.meters);
    descendants_kill();
    if (engine->report_dead_daemon && is_abandoned(&watch))
        engine->report_dead_daemon(agent.step);
    free(agent.step);
    return 0;
}
