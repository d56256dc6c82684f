#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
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
#include "launcher/backends/engine/signals.h"
#include "launcher/rank/start.h"
#include "launcher/report/listener.h"

enum { ROLL_CALL_SECONDS = 10, CHUNK = 1 << 16 };

struct watch {
    struct agent *agent;
    pid_t parent;
    int signals;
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

static void pass_observations(struct watch *watch)
{
    for (struct observation seen; listener_receive(watch->agent->listener, &seen, NULL);
         observation_clear(&seen)) {
        if (seen.stage == STAGE_JOINING || seen.stage == STAGE_MPI_FINALIZE)
            watch->in_mpi = seen.stage == STAGE_JOINING;
        if (seen.stage == STAGE_ABORT)
            drain_outputs(watch);
        char *text = alloc_checked(observation_format(&seen));
        frame_send_text(watch->agent->rank, FRAME_OBSERVATION, text);
        free(text);
    }
}

/* If an agent ended after a failure, PRRTE would kill the other ranks without their grace. */
static void pass_clearance(struct watch *watch)
{
    if (watch->cleared)
        return;
    drain_outputs(watch);
    watch->cleared = true;
    watch->held = !watch->agent->under_slurm && (watch->failed || watch->ending);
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
    for (int status; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
        of_rank = pid == watch->agent->child ? status : of_rank;
    if (of_rank >= 0)
        pass_ending(watch, of_rank, pid < 0);
    else if (pid < 0)
        pass_clearance(watch);
}

static void signal_step(const char *step, int signal)
{
    char *option = alloc_printf("--signal=%d", signal),
         *words[] = {"scancel", "--quiet", option, (char *)step, NULL};
    pid_t pid;
    if (posix_spawnp(&pid, words[0], NULL, NULL, words, environ) == 0)
        waitpid(pid, NULL, 0);
    free(option);
}

/* srun waits for ever for a slurmstepd that has died. The launcher learns of it from the other
 * nodes, by who does not answer; or, if there are none, from the end of the step. One agent
 * speaks for the node. */
static void raise_alarm(const struct agent *agent)
{
    char *name = alloc_printf("rankseat-alarm-%s-%s", agent->step, getenv("SLURMD_NODENAME"));
    struct error taken;
    bool speaks = listener_open(name, &taken) >= 0;
    free(name);
    if (!speaks)
        return;
    int nothing = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nothing, STDOUT_FILENO);
    dup2(nothing, STDERR_FILENO);
    signal_step(agent->step, SIGNAL_ROLL_CALL);
    sleep(ROLL_CALL_SECONDS);
    signal_step(agent->step, SIGKILL);
}

/* PRRTE follows its own SIGTERM with SIGKILL a quarter of a second later. */
static int obey_prrte(struct watch *watch, int signal)
{
    int meant = signal == SIGTERM ? SIGKILL : signal_from_carrier(signal);
    if (meant == SIGKILL)
        descendants_kill();
    else if (meant)
        descendants_signal(meant);
    watch->dismissed |= signal == SIGTERM;
    watch->ending |= meant == SIGKILL;
    if (watch->dismissed) {
        drain_outputs(watch);
        frame_send_text(watch->agent->rank, FRAME_DISMISSED, "");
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
    else if (!watch->agent->under_slurm)
        signal = obey_prrte(watch, signal);
    else if (signal == SIGNAL_ROLL_CALL)
        frame_send_text(watch->agent->rank, FRAME_PRESENT, "");
    watch->ending |= signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGQUIT;
}

static void watch_rank(struct watch *watch)
{
    struct agent *agent = watch->agent;
    while (!is_abandoned(watch) && (!watch->cleared || watch->held)) {
        struct pollfd watched[] = {{agent->outputs[0], POLLIN},
                                   {agent->outputs[1], POLLIN},
                                   {agent->listener, POLLIN},
                                   {watch->signals, POLLIN}};
        poll(watched, LENGTH(watched), -1);
        for (int stream = 0; stream < 2; stream++)
            if (watched[stream].revents)
                pass_output(watch, stream);
        if (watched[2].revents)
            pass_observations(watch);
        if (watched[3].revents)
            take_signal(watch);
    }
}

int agent_main(char **argv)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    struct agent agent = {argv, .rank = on_node_rank(argv[1]), .listener = -1, .outputs = {-1, -1}};
    if (agent.rank < 0 || !argv[2])
        return EXIT_REFUSED;
    struct watch watch = {&agent, getppid(), signalfd(-1, &all, SFD_CLOEXEC)};
    if (watch.signals < 0)
        return EXIT_REFUSED;
    agent.under_slurm = strcmp(argv[1], "srun") == 0;
    agent.step = agent.under_slurm
                     ? alloc_printf("%s.%s", getenv("SLURM_JOB_ID"), getenv("SLURM_STEP_ID"))
                     : alloc_string("");
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGCHLD);

    struct error error;
    frame_send_text(agent.rank, FRAME_STARTED, agent.step);
    enum frame_kind start = agent_start_rank(&agent, &error);
    if (start != FRAME_STARTED) {
        frame_send_text(agent.rank, start, error.text);
        pass_ending(&watch, W_EXITCODE(EXIT_REFUSED, 0), true);
    }
    rank_let_go();
    watch_rank(&watch);

    descendants_kill();
    if (agent.under_slurm && is_abandoned(&watch))
        raise_alarm(&agent);
    free(agent.step);
    return 0;
}
