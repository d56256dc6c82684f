#include "launcher/ledger/vigil.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/process.h"

enum { LONGEST_NAP_MS = 200, LOOK_AHEAD_EVERY_MS = 1000 };

/* A shell has background commands ignore the first two. Running launches act on them all the same,
 * and those in the queue must not then start in their place. */
static const int caught[] = {SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
static struct sigaction actions_before[LENGTH(caught)];
static bool catching;
static volatile sig_atomic_t arrived;

/* How long to sleep when some bell cannot be heard. */
static long long nap_ms;

static void on_signal(int signal)
{
    if (!arrived || arrived == SIGTSTP)
        arrived = signal;
}

void vigil_begin(void)
{
    for (int i = 0; i < LENGTH(caught) && !catching; i++)
        sigaction(caught[i], &(struct sigaction){.sa_handler = on_signal}, &actions_before[i]);
    catching = true;
}

void vigil_end(void)
{
    for (int i = 0; i < LENGTH(caught) && catching; i++)
        sigaction(caught[i], &actions_before[i], NULL);
    catching = false;
}

/* True when the time has passed in silence. */
static bool listen_to(struct pollfd *bells, int count, long long ms)
{
    sigset_t all, usual;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &usual);
    struct timespec time = {.tv_sec = ms / 1000, .tv_nsec = ms % 1000 * 1000000};
    bool silent = !arrived && ppoll(bells, count, &time, &usual) == 0;
    sigprocmask(SIG_SETMASK, &usual, NULL);
    return silent;
}

static bool any_lets_pass(const struct records *records)
{
    for (int i = 0; i < records->count; i++)
        if (record_lets_pass(records->list[i]))
            return true;
    return false;
}

void vigil_sleep(const struct folder *ledger, const struct records *awaited, long long most_ms)
{
    struct pollfd *bells = NEW(struct pollfd, awaited->count);
    int count = 0;
    for (int i = 0; i < awaited->count; i++) {
        bells[count].fd = entry_open_bell(ledger, awaited->list[i]->name);
        count += bells[count].fd >= 0;
    }
    /* As a rule, its launch has just left. If not, there are more than this process may open. */
    bool deaf = count < awaited->count || count == 0;
    nap_ms = deaf ? MIN(2 * nap_ms + 1, LONGEST_NAP_MS) : 0;
    long long start = monotonic_ms(), limit = deaf ? MIN(nap_ms, most_ms) : most_ms;
    for (long long left = limit; left > 0; left = limit - (monotonic_ms() - start))
        if (!listen_to(bells, count, MIN(left, LOOK_AHEAD_EVERY_MS)) || any_lets_pass(awaited))
            break;
    for (int i = 0; i < count; i++)
        close(bells[i].fd);
    free(bells);
}

int vigil_take_signal(void)
{
    int signal = arrived;
    if (signal)
        arrived = 0;
    return signal;
}
