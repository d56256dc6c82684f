/* The options for sharing hosts with other launches. */
#include "launcher/options/values.h"

static int take_when_busy(const struct use *use)
{
    static const char *const names[] = {"share", "wait", "fail", NULL};
    static const enum when_busy modes[] = {BUSY_SHARE, BUSY_WAIT, BUSY_FAIL};
    int choice = choose(use, names);
    if (choice < 0)
        return -1;
    use->invocation->sharing.when_busy = modes[choice];
    return 0;
}

static int take_wait_limit(const struct use *use)
{
    use->invocation->sharing.time_limit_spares_wait = true;
    return take_seconds(use);
}

/* clang-format off */
const struct option_row sharing_options[] = {
    {0, "when-busy", "share|wait|fail", "what to do when other launches hold the seats; jsrun and srun --exact "
     "wait by default, and the rest share with a warning", take_when_busy},
    {0, "wait-limit", "SECONDS", "give up waiting for seats after this time, or never for 0; by default after --time-limit",
     take_wait_limit, FIELD(sharing.wait_limit_ms)},
    {0},
};
/* clang-format on */
