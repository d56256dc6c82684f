#include "launcher/usage/meter.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "base/sets.h"
#include "launcher/hosts/cpu_quota.h"
#include "shim/kernel_file.h"
#include "shim/masks.h"
#include "shim/seat.h"

/* A thread is busy when it has work for this share of an interval. */
static const double BUSY_SHARE = 0.25;
/* CPU time in threads that no sample found. Past this and half of all, the wait is unknown. */
static const double NEGLIGIBLE_SECONDS = 0.05;

struct thread {
    pid_t id;
    double run, wait; /* in seconds, since its start */
    char *outside;    /* its CPUs, if some are not the rank's */
};

/* What one sample finds. Times are since the last. */
struct sample {
    double seconds, run, wait, resident_mib;
    struct thread *threads;
    int thread_count, busy_threads;
    struct mask *cpus, *busy_cpus; /* of the present thread, and of all the busy ones */
};

double meter_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Of a file with lines of "NAME NUMBER". Leaves the numbers that it does not find. Frees path. */
static void read_two_numbers(char *path, const char *const names[2], long long numbers[2])
{
    FILE *file = fopen(path, "re");
    free(path);
    for (char line[256]; file && fgets(line, sizeof line, file);)
        for (int i = 0; i < 2; i++)
            if (strncmp(line, names[i], strlen(names[i])) == 0)
                numbers[i] = strtoll(line + strlen(names[i]), NULL, 10);
    if (file)
        fclose(file);
}

static struct periods read_periods(const char *cgroup)
{
    long long counts[2] = {0};
    if (cgroup)
        read_two_numbers(alloc_printf("%s/cpu.stat", cgroup),
                         (const char *[]){"nr_periods ", "nr_throttled "}, counts);
    return (struct periods){counts[0], counts[1]};
}

/* On the real machine, whatever topology the plan was made for. */
static int count_cores(const char *seat)
{
    hwloc_bitmap_t left = set_new(), core = set_new();
    hwloc_bitmap_list_sscanf(left, seat);
    int cores = 0;
    for (int cpu; hwloc_bitmap_weight(left) > 0; cores++) {
        hwloc_bitmap_clr(left, cpu = hwloc_bitmap_first(left));
        char *siblings =
            kernel_file_line("/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu);
        if (siblings && hwloc_bitmap_list_sscanf(core, siblings) == 0)
            hwloc_bitmap_andnot(left, left, core);
        free(siblings);
    }
    hwloc_bitmap_free(left);
    hwloc_bitmap_free(core);
    return cores;
}

static const char *variable(const struct environment *environment, const char *name)
{
    const char *value = environment_get(environment, name);
    return value ? value : "";
}

struct meter *meter_create(pid_t pid, double start, const struct environment *environment)
{
    struct meter *meter = NEW(struct meter, 1);
    *meter =
        (struct meter){.rank = (int)strtol(variable(environment, SEAT_RANK), NULL, 10),
                       .local_rank = (int)strtol(variable(environment, SEAT_LOCAL_RANK), NULL, 10),
                       .pid = pid,
                       .socket = alloc_string(variable(environment, OBSERVATION_SOCKET)),
                       .usage = {.peak_mib = USAGE_UNKNOWN},
                       .start = start,
                       .reach = mask_for_cpus()};
    if (mask_add_list(meter->reach, variable(environment, SEAT_CPUS)))
        meter->usage.cores = count_cores(variable(environment, SEAT_CPUS));
    mask_add_list(meter->reach, variable(environment, SEAT_SPARE_CPUS));
    meter_add_process(meter, process_read(pid));
    meter->usage.quota_cpus = cpu_quota_of_process(pid, &meter->cgroup);
    meter->periods = read_periods(meter->cgroup);
    return meter;
}

static void free_threads(struct meter *meter)
{
    for (int i = 0; i < meter->thread_count; i++)
        free(meter->threads[i].outside);
    free(meter->threads);
}

void meter_destroy(struct meter *meter)
{
    free_threads(meter);
    free(meter->processes);
    free(meter->socket);
    free(meter->drift);
    free(meter->reach);
    free(meter->cgroup);
    free(meter);
}

void meter_add_process(struct meter *meter, struct process process)
{
    APPEND(meter->processes, meter->process_count, process);
}

static int compare_threads(const void *a, const void *b)
{
    return ((const struct thread *)a)->id - ((const struct thread *)b)->id;
}

/* Zero for one that is new, or has taken the ID of another. */
static struct thread find_before(const struct meter *meter, const struct thread *thread)
{
    const struct thread *before =
        meter->threads
            ? bsearch(thread, meter->threads, meter->thread_count, sizeof *thread, compare_threads)
            : NULL;
    return before && before->run <= thread->run && before->wait <= thread->wait
               ? *before
               : (struct thread){0};
}

/* "RUN WAIT SLICES", in nanoseconds. A kernel that keeps no such account has no file, or zeros. */
static bool read_times(pid_t pid, struct thread *thread)
{
    char *line = kernel_file_line("/proc/%d/task/%d/schedstat", pid, thread->id), *at = line;
    bool kept = false;
    if (line) {
        thread->run = (double)strtoll(at, &at, 10) / 1e9;
        thread->wait = (double)strtoll(at, &at, 10) / 1e9;
        kept = strtoll(at, NULL, 10) > 0;
    }
    free(line);
    return kept;
}

static void sample_thread(struct meter *meter, struct sample *sample, struct process process,
                          pid_t id)
{
    struct thread thread = {id};
    meter->has_waits |= read_times(process.pid, &thread);
    struct thread before = find_before(meter, &thread);
    double run = thread.run - before.run, wait = thread.wait - before.wait;
    sample->run += run;
    sample->wait += wait;

    mask_get_affinity(id, sample->cpus);
    if (run + wait >= BUSY_SHARE * sample->seconds) {
        sample->busy_threads++;
        mask_add(sample->busy_cpus, sample->cpus);
    }
    /* hwloc and OpenMP runtimes visit each CPU for a moment as they start. That is no drift. */
    if (!mask_within(sample->cpus, meter->reach))
        thread.outside = alloc_checked(mask_list(sample->cpus));
    if (thread.outside && !meter->drift &&
        (process.dead || (before.outside && strcmp(before.outside, thread.outside) == 0)))
        meter->drift = alloc_string(thread.outside);
    APPEND(sample->threads, sample->thread_count, thread);
}

static void sample_process(struct meter *meter, struct sample *sample, struct process process)
{
    char *path = alloc_printf("/proc/%d/task", process.pid);
    DIR *tasks = opendir(path);
    free(path);
    for (struct dirent *task; tasks && (task = readdir(tasks));)
        if (task->d_name[0] != '.')
            sample_thread(meter, sample, process, (pid_t)strtol(task->d_name, NULL, 10));
    if (tasks)
        closedir(tasks);

    long long kib[2] = {0};
    read_two_numbers(alloc_printf("/proc/%d/status", process.pid),
                     (const char *[]){"VmRSS:", "VmHWM:"}, kib);
    sample->resident_mib += (double)kib[0] / 1024;
    double peak = MAX(sample->resident_mib, (double)kib[1] / 1024);
    if (peak > 0)
        meter->usage.peak_mib = MAX(meter->usage.peak_mib, peak);
}

static void note_crowding(struct meter *meter, const struct sample *sample)
{
    int cpus = mask_weight(sample->busy_cpus);
    double excess = MIN(sample->run + sample->wait - cpus * sample->seconds, sample->wait);
    if (cpus == 0 || sample->busy_threads <= cpus || excess <= 0)
        return;
    meter->usage.crowded_seconds += excess;
    if (excess > meter->worst_excess) {
        meter->worst_excess = excess;
        meter->usage.busy_threads = sample->busy_threads;
        meter->usage.busy_cpus = cpus;
    }
}

/* A process's time includes that of the children that it has reaped, so none is lost between
 * samples. Parents are read first, so none is counted twice. */
static void add_up_cpu_time(struct meter *meter)
{
    double seconds = meter->reaped_seconds;
    for (int i = 0; i < meter->process_count; i++)
        seconds += (double)meter->processes[i].cpu_ticks / (double)sysconf(_SC_CLK_TCK);
    meter->usage.cpu_seconds = MAX(meter->usage.cpu_seconds, MAX(seconds, meter->threads_seconds));
}

void meter_sample(struct meter *meter)
{
    double seconds = meter_clock() - meter->start;
    struct sample sample = {.seconds = seconds - meter->usage.seconds,
                            .cpus = mask_for_cpus(),
                            .busy_cpus = mask_for_cpus()};
    int left = 0;
    for (int i = 0; i < meter->process_count; i++) {
        struct process process = process_read(meter->processes[i].pid);
        if (!process.pid || process.start_time != meter->processes[i].start_time)
            continue;
        meter->processes[left++] = process;
        sample_process(meter, &sample, process);
    }
    meter->process_count = left;

    meter->usage.seconds = seconds;
    meter->usage.wait_seconds += sample.wait;
    meter->threads_seconds += sample.run;
    add_up_cpu_time(meter);
    note_crowding(meter, &sample);

    if (sample.threads)
        qsort(sample.threads, sample.thread_count, sizeof *sample.threads, compare_threads);
    free_threads(meter);
    meter->threads = sample.threads;
    meter->thread_count = sample.thread_count;
    free(sample.cpus);
    free(sample.busy_cpus);
}

void meter_note_reaped(struct meter *meter, pid_t pid, const struct rusage *used)
{
    for (int i = 0; i < meter->process_count; i++)
        if (meter->processes[i].pid == pid)
            meter->processes[i].cpu_ticks = 0;
    meter->reaped_seconds += (double)(used->ru_utime.tv_sec + used->ru_stime.tv_sec) +
                             (double)(used->ru_utime.tv_usec + used->ru_stime.tv_usec) / 1e6;
    if (pid == meter->pid)
        add_up_cpu_time(meter);

    /* A child's peak starts at that of the parent which it was until exec. */
    struct rusage own;
    if (getrusage(RUSAGE_SELF, &own) == 0 && used->ru_maxrss > own.ru_maxrss)
        meter->usage.peak_mib = MAX(meter->usage.peak_mib, (double)used->ru_maxrss / 1024);
}

struct usage meter_usage(const struct meter *meter)
{
    struct usage usage = meter->usage;
    double unseen = usage.cpu_seconds - meter->threads_seconds;
    if (!meter->has_waits || unseen > MAX(usage.cpu_seconds / 2, NEGLIGIBLE_SECONDS))
        usage.wait_seconds = USAGE_UNKNOWN;

    struct periods now = read_periods(meter->cgroup);
    if (now.all > meter->periods.all)
        usage.throttled_share = (double)(now.throttled - meter->periods.throttled) /
                                (double)(now.all - meter->periods.all);
    return usage;
}
