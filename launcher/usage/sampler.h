/* Samples ranks in their parent, which is a subreaper: the local reaper, or a rank's agent. Only
 * ranks of a job with --report are sampled. For all others, these are the bare calls. */
#ifndef USAGE_SAMPLER_H
#define USAGE_SAMPLER_H

#include "launcher/rank/command.h"
#include "launcher/usage/meters.h"

/* The caller fills in `send` and `meters.of_one_rank`, and zeroes the rest. */
struct sampler {
    /* Gets one observation of STAGE_USAGE for each rank, as that ends. */
    void (*send)(const struct observation *observation, const char *socket);

    struct meters meters;
    long long due_ms, interval_ms;
};

/* As rank_command_start. */
pid_t sampler_start_rank(struct sampler *sampler, struct rank_command *command,
                         const struct rank_child *child);
/* Takes a sample if one is due. Returns the timeout for poll. */
int sampler_tick(struct sampler *sampler);
/* As waitpid(-1, status, WNOHANG). */
pid_t sampler_reap(struct sampler *sampler, int *status);
/* Sends the usage of all that still run, before they are killed and reaped in another way. */
void sampler_flush(struct sampler *sampler);

#endif
