#include "launcher/usage/running.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "base/sets.h"
#include "launcher/usage/meters.h"
#include "shim/kernel_file.h"
#include "shim/seat.h"
#include "shim/seat_map.h"

/* Between the two samples, which show a quota at work and a thread that stays outside its seat. */
enum { PAUSE_NS = 500000000 };

struct found {
    struct process process;
    struct environment environment;
    int rank;
    pid_t job;
    struct meter *meter; /* for the first process of a rank */
};

static struct environment read_environment(pid_t pid)
{
    struct environment environment = {0};
    char *path = alloc_printf("/proc/%d/environ", pid), *variable = NULL;
    FILE *file = fopen(path, "re");
    for (size_t room = 0; file && getdelim(&variable, &room, '\0', file) > 0;)
        if (strncmp(variable, "RANKSEAT_", strlen("RANKSEAT_")) == 0)
            words_add(&environment.variables, alloc_string(variable));
    if (file)
        fclose(file);
    free(variable);
    free(path);
    return environment;
}

static int compare_seats(const struct found *left, const struct found *right)
{
    int order = strcmp(environment_get(&left->environment, SEAT_MAP_VARIABLE),
                       environment_get(&right->environment, SEAT_MAP_VARIABLE));
    return order ? order : left->rank - right->rank;
}

/* Of the processes with one seat, the oldest is the rank itself. */
static int compare_seats_and_ages(const void *a, const void *b)
{
    const struct found *left = a, *right = b;
    int order = compare_seats(left, right);
    long long younger = left->process.start_time - right->process.start_time;
    return order     ? order
           : younger ? (younger > 0) - (younger < 0)
                     : left->process.pid - right->process.pid;
}

static int compare_jobs_and_ranks(const void *a, const void *b)
{
    const struct found *left = a, *right = b;
    return left->job != right->job ? left->job - right->job : left->rank - right->rank;
}

static struct found *find_seated_processes(int *count)
{
    struct found *list = NULL;
    int pid_count;
    pid_t *pids = process_list(&pid_count);
    for (int i = 0; i < pid_count; i++) {
        struct found found = {.environment = read_environment(pids[i])};
        const char *rank = environment_get(&found.environment, SEAT_RANK);
        struct error ignored;
        if (rank && number_parse(rank, 0, MAX_RANKS, &found.rank, &ignored) == 0 &&
            environment_get(&found.environment, SEAT_CPUS) &&
            environment_get(&found.environment, SEAT_MAP_VARIABLE) &&
            (found.process = process_read(pids[i])).pid)
            APPEND(list, *count, found);
        else
            environment_clear(&found.environment);
    }
    free(pids);
    return list;
}

/* A rank's parent is our reaper or agent, unless another launcher has started it. */
static pid_t find_job(struct process rank)
{
    char *name = kernel_file_line("/proc/%d/comm", rank.parent);
    bool ours = name && (strcmp(name, "seat-reaper") == 0 || strcmp(name, "rankseat") == 0);
    free(name);
    return ours ? process_read(rank.parent).parent : rank.parent;
}

static void add_rank(struct running_jobs *jobs, const struct found *found, const char *host)
{
    if (jobs->count == 0 || jobs->list[jobs->count - 1].pid != found->job) {
        char *program = kernel_file_line("/proc/%d/comm", found->process.pid);
        APPEND(jobs->list, jobs->count,
               (struct running_job){found->job, program ? program : alloc_string("?")});
    }
    struct running_job *job = &jobs->list[jobs->count - 1];
    const struct meter *meter = found->meter;
    const char *gpus = environment_get(&found->environment, "RANKSEAT_GPUS");
    hwloc_cpuset_t cpus = set_new();
    struct error ignored;
    number_parse_set(environment_get(&found->environment, SEAT_CPUS), cpus, &ignored);
    int count = job->count;
    APPEND(
        job->ranks, count,
        (struct running_rank){meter->pid, cpus, meter->drift ? alloc_string(meter->drift) : NULL});
    APPEND(job->usages, job->count,
           (struct rank_usage){found->rank, host, cpus, gpus && *gpus, meter_usage(meter)});
}

struct running_jobs running_jobs_measure(const char *host)
{
    struct running_jobs jobs = {0};
    int count = 0;
    struct found *list = find_seated_processes(&count);
    if (!list)
        return jobs;

    struct meters meters = {0};
    qsort(list, count, sizeof *list, compare_seats_and_ages);
    for (struct found *found = list; found != list + count; found++) {
        if (found != list && compare_seats(found - 1, found) == 0)
            continue;
        double start = (double)found->process.start_time / (double)sysconf(_SC_CLK_TCK);
        found->job = find_job(found->process);
        found->meter = meter_create(found->process.pid, start, &found->environment);
        meters_add(&meters, found->meter);
    }
    meters_sample(&meters);
    nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    meters_sample(&meters);

    qsort(list, count, sizeof *list, compare_jobs_and_ranks);
    for (struct found *found = list; found != list + count; found++) {
        if (found->meter && found->meter->process_count > 0)
            add_rank(&jobs, found, host);
        environment_clear(&found->environment);
    }
    meters_clear(&meters);
    free(list);
    return jobs;
}

void running_jobs_clear(struct running_jobs *jobs)
{
    while (jobs->count > 0) {
        struct running_job *job = &jobs->list[--jobs->count];
        for (int i = 0; i < job->count; i++) {
            hwloc_bitmap_free(job->ranks[i].cpus);
            free(job->ranks[i].drift);
        }
        free(job->ranks);
        free(job->usages);
        free(job->program);
    }
    free(jobs->list);
}
