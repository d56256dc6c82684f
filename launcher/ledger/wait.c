#include "launcher/ledger/wait.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/process.h"

enum { MAX_RETRY_MS = 200, CHECK_STOPPED_MS = 1000 };

/* A shell makes background commands ignore SIGINT and SIGQUIT. Running launches end on them anyway,
 * so queued ones must too, or they would start on the freed seats. */
static const int caught[] = {SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
static struct sigaction actions_before[LENGTH(caught)];
static bool catching;
static volatile sig_atomic_t arrived;

/* How long to sleep when some wakeup FIFO cannot be opened. */
static long long retry_ms;

static void on_signal(int signal)
{
    if (!arrived || arrived == SIGTSTP)
        arrived = signal;
}

void wait_catch_signals(void)
{
    for (int i = 0; i < LENGTH(caught) && !catching; i++)
        sigaction(caught[i], &(struct sigaction){.sa_handler = on_signal}, &actions_before[i]);
    catching = true;
}

void wait_restore_signals(void)
{
    for (int i = 0; i < LENGTH(caught) && catching; i++)
        sigaction(caught[i], &actions_before[i], NULL);
    catching = false;
}

/* True when the time ran out with no wakeup and no signal. */
static bool poll_wakeups(struct pollfd *wakeups, int count, long long ms)
{
    sigset_t all, usual;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &usual);
    struct timespec time = {.tv_sec = ms / 1000, .tv_nsec = ms % 1000 * 1000000};
    bool timed_out = !arrived && ppoll(wakeups, count, &time, &usual) == 0;
    sigprocmask(SIG_SETMASK, &usual, NULL);
    return timed_out;
}

static bool any_is_stopped_waiter(const struct records *records)
{
    for (int i = 0; i < records->count; i++)
        if (record_is_stopped_waiter(records->list[i]))
            return true;
    return false;
}

void wait_for_records(const struct folder *ledger, const struct records *awaited, long long most_ms)
{
    struct pollfd *wakeups = NEW(struct pollfd, awaited->count);
    int count = 0;
    for (int i = 0; i < awaited->count; i++) {
        wakeups[count].fd = entry_open_wakeup(ledger, awaited->list[i]->name);
        count += wakeups[count].fd >= 0;
    }
    /* A FIFO fails to open when its launch has just ended, or when descriptors have run out. */
    bool must_poll = count < awaited->count || count == 0;
    retry_ms = must_poll ? MIN(2 * retry_ms + 1, MAX_RETRY_MS) : 0;
    long long start = monotonic_ms(), limit = must_poll ? MIN(retry_ms, most_ms) : most_ms;
    for (long long left = limit; left > 0; left = limit - (monotonic_ms() - start))
        if (!poll_wakeups(wakeups, count, MIN(left, CHECK_STOPPED_MS)) ||
            any_is_stopped_waiter(awaited))
            break;
    for (int i = 0; i < count; i++)
        close(wakeups[i].fd);
    free(wakeups);
}

int wait_take_signal(void)
{
    int signal = arrived;
    if (signal)
        arrived = 0;
    return signal;
}
