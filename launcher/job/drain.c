#include "launcher/job/drain.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "launcher/job/supervisor.h"

enum { LEAST_WAIT_MS = 1000 }; /* enough for any reader that has not stalled */

static CALLBACK(on_ending_signal)
{
    struct drain *drain = argument;
    if (!drain->signal)
        drain->signal = number;
}

static CALLBACK(on_other_signal)
{
    (void)argument;
}

static CALLBACK(set_flag)
{
    *(bool *)argument = true;
}

void drain_catch(struct drain *drain, struct event_base *base, int signal, bool ends_wait)
{
    struct event *catcher = alloc_checked(
        evsignal_new(base, signal, ends_wait ? on_ending_signal : on_other_signal, drain));
    event_add(catcher, NULL);
    APPEND(drain->catchers, drain->catcher_count, catcher);
}

/* Standard error may be the file that has stalled. */
static void say_dropped(const char *file)
{
    if (poll(&(struct pollfd){STDERR_FILENO, POLLOUT}, 1, LEAST_WAIT_MS) > 0)
        fprintf(stderr,
                "rankseat: the last output is dropped, since the reader of %s has not taken it\n",
                file);
}

bool drain_wait(struct drain *drain, struct event_base *base, struct relay *relay)
{
    bool written = false, late = false;
    struct event *done =
        alloc_checked(event_new(base, relay_close(relay), EV_READ, set_flag, &written));
    struct event *deadline = alloc_checked(evtimer_new(base, set_flag, &late));
    event_add(done, NULL);
    if (drain->limited)
        timer_start(deadline, drain->limit_ms > LEAST_WAIT_MS ? drain->limit_ms : LEAST_WAIT_MS);
    while (!written && !late && !drain->signal)
        event_base_loop(base, EVLOOP_ONCE);
    timer_start(deadline, LEAST_WAIT_MS);
    while (!written && !late)
        event_base_loop(base, EVLOOP_ONCE);

    event_free(done);
    event_free(deadline);
    for (int i = 0; i < drain->catcher_count; i++)
        event_free(drain->catchers[i]);
    free(drain->catchers);
    if (!written)
        say_dropped(relay_abandon(relay));
    return written;
}
