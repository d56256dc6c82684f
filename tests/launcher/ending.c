/* The rules for ending a job of three ranks, with a stand-in for the backend. */
#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/system.h"
#include "launcher/job/supervisor.h"
#include "tests/planning.h"

struct step_of_job {
    enum { END, JOINS, FINALIZES, EXITS, DIES, ABORTS, IGNORES_SIGNALS, LAUNCHER_GETS } what;
    int rank, value;
};

static struct {
    struct backend backend;
    const struct step_of_job *script;
    struct client_status clients[3];
    bool ignores_signals;
    char signals[64], messages[1024];
} job;

static CALLBACK(play)
{
    struct supervisor *supervisor = argument;
    for (const struct step_of_job *step = job.script; step->what != END; step++) {
        if (step->what == JOINS || step->what == FINALIZES)
            job.clients[step->rank] =
                (struct client_status){step->what == JOINS ? CLIENT_JOINED : CLIENT_FINALIZED, 1};
        else if (step->what == EXITS || step->what == DIES)
            supervisor_rank_ended(supervisor, step->rank,
                                  step->what == DIES ? step->value : W_EXITCODE(step->value, 0));
        else if (step->what == ABORTS)
            supervisor_rank_aborted(supervisor, step->rank, step->value);
        else if (step->what == LAUNCHER_GETS)
            raise(step->value);
        else
            job.ignores_signals = true;
    }
    if (supervisor->ended == supervisor->size)
        event_base_loopbreak(supervisor->base);
}

static void start(struct backend *backend)
{
    timer_start(supervisor_watch(backend->supervisor, -1, 0, play, backend->supervisor), 0);
    event_base_loopexit(backend->supervisor->base, &(struct timeval){.tv_sec = 30});
}

static void signal_ranks(struct backend *backend, int signal, bool ends_job)
{
    size_t used = strlen(job.signals);
    snprintf(job.signals + used, sizeof job.signals - used, "%s ", system_signal_name(signal));
    if (ends_job && (!job.ignores_signals || signal == SIGKILL))
        event_base_loopbreak(backend->supervisor->base);
}

static struct client_status client_status(const struct backend *backend, int rank)
{
    (void)backend;
    return job.clients[rank];
}

static int run(const char *options, const struct step_of_job *script)
{
    memset(&job, 0, sizeof job);
    job.backend =
        (struct backend){.start = start, .signal = signal_ranks, .client_status = client_status};
    job.script = script;
    const struct plan *plan = try_plan("run -n 3 --grace 0.01 %s" TWO_BY_FOUR "true", options);
    assert_non_null(plan);
    int saved = dup(STDERR_FILENO), log = open("messages", O_RDWR | O_CREAT | O_TRUNC, 0600);
    dup2(log, STDERR_FILENO);
    struct job_parts parts = {&(struct launch){&last_invocation()->job, plan}, &job.backend};
    struct error error;
    int status = job_begin(&parts, &error) < 0 ? -1 : job_end(&parts, supervise(&parts));
    dup2(saved, STDERR_FILENO);
    assert_true(pread(log, job.messages, sizeof job.messages - 1, 0) >= 0);
    close(log);
    close(saved);
    return status;
}

TEST(ranks_that_all_succeed_are_never_signalled)
{
    assert_int_equal(run("", (struct step_of_job[]){{EXITS, 0}, {EXITS, 1}, {EXITS, 2}, {0}}), 0);
    assert_string_equal(job.signals, "");
}

TEST(the_first_failure_sets_the_status_and_ends_the_others)
{
    assert_int_equal(run("", (struct step_of_job[]){{EXITS, 1, 7}, {EXITS, 0, 9}, {0}}), 7);
    assert_string_equal(job.signals, "TERM ");
    assert_non_null(strstr(job.messages, "rank 1 on n1 exited with status 7"));
}

TEST(a_killed_rank_gives_128_and_its_signal)
{
    assert_int_equal(run("", (struct step_of_job[]){{DIES, 2, SIGSEGV}, {0}}), 139);
    assert_string_equal(job.signals, "TERM ");
    assert_non_null(strstr(job.messages, "rank 2 on n1 was killed by signal 11"));
}

TEST(ranks_that_outlast_the_grace_are_killed)
{
    assert_int_equal(run("", (struct step_of_job[]){{IGNORES_SIGNALS}, {EXITS, 0, 3}, {0}}), 3);
    assert_string_equal(job.signals, "TERM KILL ");
}

TEST(an_abort_code_of_256_is_no_success)
{
    assert_int_equal(run("", (struct step_of_job[]){{ABORTS, 1, 256}, {0}}), 1);
    assert_string_equal(job.signals, "TERM ");
    assert_non_null(strstr(job.messages, "rank 1 on n1 called MPI_Abort with code 256"));
}

TEST(a_rank_that_leaves_without_finalize_ends_the_job)
{
    assert_int_equal(run("", (struct step_of_job[]){{JOINS, 0}, {EXITS, 0}, {0}}), 1);
    assert_string_equal(job.signals, "TERM ");
    assert_non_null(strstr(job.messages, "without calling MPI_Finalize"));
}

TEST(a_failure_after_finalize_lets_the_others_finish)
{
    assert_int_equal(
        run("",
            (struct step_of_job[]){
                {JOINS, 0}, {FINALIZES, 0}, {EXITS, 0, 4}, {EXITS, 1}, {EXITS, 2}, {0}}),
        4);
    assert_string_equal(job.signals, "");
}

TEST(a_rank_that_never_joins_is_blamed_while_others_wait)
{
    assert_int_equal(run("", (struct step_of_job[]){{JOINS, 0}, {JOINS, 1}, {EXITS, 2}, {0}}), 1);
    assert_string_equal(job.signals, "TERM ");
    assert_non_null(strstr(job.messages, "rank 2 on n1 ended without calling MPI_Init"));
}

TEST(the_time_limit_gives_124)
{
    assert_int_equal(run("--time-limit 0.01", (struct step_of_job[]){{0}}), 124);
    assert_string_equal(job.signals, "TERM ");
    assert_non_null(strstr(job.messages, "time limit"));
}

TEST(an_interrupt_is_passed_on_and_gives_130)
{
    assert_int_equal(run("", (struct step_of_job[]){{LAUNCHER_GETS, 0, SIGINT}, {0}}),
                     STATUS_INTERRUPTED);
    assert_int_equal(STATUS_INTERRUPTED & 0xff, 130);
    assert_string_equal(job.signals, "INT ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_that_all_succeed_are_never_signalled),
        cmocka_unit_test(the_first_failure_sets_the_status_and_ends_the_others),
        cmocka_unit_test(a_killed_rank_gives_128_and_its_signal),
        cmocka_unit_test(ranks_that_outlast_the_grace_are_killed),
        cmocka_unit_test(an_abort_code_of_256_is_no_success),
        cmocka_unit_test(a_rank_that_leaves_without_finalize_ends_the_job),
        cmocka_unit_test(a_failure_after_finalize_lets_the_others_finish),
        cmocka_unit_test(a_rank_that_never_joins_is_blamed_while_others_wait),
        cmocka_unit_test(the_time_limit_gives_124),
        cmocka_unit_test(an_interrupt_is_passed_on_and_gives_130),
    };
    return RUN_TESTS(tests);
}
