/* The wait for the reader to take a job's last output, once the ranks are gone. */
#ifndef JOB_DRAIN_H
#define JOB_DRAIN_H

#include <event2/event.h>

#include "launcher/io/relay.h"

/* Starts zeroed, which waits for as long as the reader takes. */
struct drain {
    bool limited;
    long long limit_ms;
    int signal; /* the first that has asked the launcher to end; or 0 */

    struct event **catchers;
    int catcher_count;
};

/* Until drain_wait returns, the signal cuts the wait short or is ignored. Its default action would
 * lose output without a word. */
void drain_catch(struct drain *drain, struct event_base *base, int signal, bool ends_wait);
/* Closes the relay. False when output was dropped, which has then been said. */
bool drain_wait(struct drain *drain, struct event_base *base, struct relay *relay);

#endif
