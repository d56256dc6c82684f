#include "launcher/usage/sampler.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <time.h>

/* The interval doubles from the first to the usual, so that short jobs are seen too. It grows
 * further where sampling would take more than 1/200 of a CPU. */
enum { FIRST_INTERVAL_MS = 50, USUAL_INTERVAL_MS = 1000, REST_FACTOR = 200 };

pid_t sampler_start_rank(struct sampler *sampler, struct rank_command *command,
                         const struct rank_child *child)
{
    const char *flags = environment_get(&command->environment, SEAT_SHIM_FLAGS);
    if (!flags || !(strtol(flags, NULL, 10) & SHIM_SAMPLED))
        return rank_command_start(command, child);

    if (sampler->meters.count == 0)
        meters_ignore_present(&sampler->meters);
    double start = meter_clock();
    pid_t pid = rank_command_start(command, child);
    if (pid < 0)
        return pid;
    meters_add(&sampler->meters, meter_create(pid, start, &command->environment));
    sampler->interval_ms = FIRST_INTERVAL_MS;
    if (sampler->meters.count == 1)
        sampler->due_ms = monotonic_ms() + FIRST_INTERVAL_MS;
    return pid;
}

static long long own_cpu_us(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000000LL + used.tv_nsec / 1000;
}

int sampler_tick(struct sampler *sampler)
{
    if (sampler->meters.count == 0)
        return -1;
    if (monotonic_ms() >= sampler->due_ms) {
        long long before = own_cpu_us();
        meters_sample(&sampler->meters);
        long long rest_ms = (own_cpu_us() - before) * REST_FACTOR / 1000;
        sampler->interval_ms = MIN(2 * sampler->interval_ms, USUAL_INTERVAL_MS);
        sampler->due_ms = monotonic_ms() + MAX(sampler->interval_ms, rest_ms);
    }
    long long left_ms = sampler->due_ms - monotonic_ms();
    return (int)MAX(left_ms, 0);
}

static void send_and_remove(struct sampler *sampler, struct meter *meter)
{
    struct usage usage = meter_usage(meter);
    struct observation seen = {meter->rank, meter->local_rank, STAGE_USAGE,
                               .usage = usage_format(&usage)};
    if (meter->drift)
        observation_note(&seen, VERDICT_DRIFT, "a thread was on CPUs %s", meter->drift);
    sampler->send(&seen, meter->socket);
    observation_clear(&seen);
    meters_remove(&sampler->meters, meter);
}

pid_t sampler_reap(struct sampler *sampler, int *status)
{
    if (sampler->meters.count == 0)
        return waitpid(-1, status, WNOHANG);

    /* Until it is reaped, a process still shows its first thread's wait and CPUs. */
    siginfo_t ended = {0};
    if (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) < 0)
        return -1;
    if (ended.si_pid == 0)
        return 0;
    struct meter *meter = meters_find(&sampler->meters, process_read(ended.si_pid));
    bool is_rank = meter && meter->pid == ended.si_pid;
    if (is_rank)
        meter_sample(meter);

    struct rusage used;
    pid_t pid = wait4(ended.si_pid, status, 0, &used);
    if (meter && pid > 0)
        meter_note_reaped(meter, pid, &used);
    if (is_rank)
        send_and_remove(sampler, meter);
    return pid;
}

void sampler_flush(struct sampler *sampler)
{
    if (sampler->meters.count > 0)
        meters_sample(&sampler->meters);
    while (sampler->meters.count > 0)
        send_and_remove(sampler, sampler->meters.list[0]);
    meters_clear(&sampler->meters);
}
