#include "launcher/usage/meters.h"

#include <stdlib.h>
#include <unistd.h>

void meters_ignore_present(struct meters *meters)
{
    free(meters->seen);
    meters->seen = process_list(&meters->seen_count);
}

void meters_add(struct meters *meters, struct meter *meter)
{
    APPEND(meters->list, meters->count, meter);
}

void meters_remove(struct meters *meters, struct meter *meter)
{
    int place = 0;
    while (meters->list[place] != meter)
        place++;
    meters->list[place] = meters->list[--meters->count];
    meter_destroy(meter);
}

void meters_clear(struct meters *meters)
{
    for (int i = 0; i < meters->count; i++)
        meter_destroy(meters->list[i]);
    free(meters->list);
    free(meters->seen);
    *meters = (struct meters){0};
}

static struct meter *find_member(const struct meters *meters, pid_t pid)
{
    for (int i = 0; i < meters->count; i++)
        for (int member = 0; member < meters->list[i]->process_count; member++)
            if (meters->list[i]->processes[member].pid == pid)
                return meters->list[i];
    return NULL;
}

/* An orphan has gone to the subreaper, but as a rule stays in the process group that its rank
 * leads. */
static struct meter *find_ancestor(const struct meters *meters, struct process process)
{
    struct meter *meter = find_member(meters, process.parent);
    for (int i = 0; i < meters->count && !meter; i++)
        if (meters->list[i]->pid == process.group)
            meter = meters->list[i];
    return !meter && meters->of_one_rank && process.parent == getpid() ? meters->list[0] : meter;
}

struct meter *meters_find(const struct meters *meters, struct process process)
{
    struct meter *meter = find_member(meters, process.pid);
    return meter ? meter : find_ancestor(meters, process);
}

/* Listing /proc is cheap, and reading each process is not. So only the new ones are read. */
static struct process *read_new_processes(struct meters *meters, int *count)
{
    int present_count, old = 0;
    pid_t *present = process_list(&present_count);
    struct process *fresh = NULL;
    for (int i = 0; i < present_count; i++) {
        while (old < meters->seen_count && meters->seen[old] < present[i])
            old++;
        bool is_new = old == meters->seen_count || meters->seen[old] != present[i];
        if (is_new && !find_member(meters, present[i]))
            APPEND(fresh, *count, process_read(present[i]));
    }
    free(meters->seen);
    meters->seen = present;
    meters->seen_count = present_count;
    return fresh;
}

void meters_sample(struct meters *meters)
{
    int count = 0;
    struct process *fresh = read_new_processes(meters, &count);
    /* Once pids have wrapped round, a child may come before its parent. */
    for (bool again = true; again;) {
        again = false;
        for (int i = 0; i < count; i++) {
            struct meter *meter = fresh[i].pid ? find_ancestor(meters, fresh[i]) : NULL;
            if (!meter)
                continue;
            meter_add_process(meter, fresh[i]);
            fresh[i].pid = 0;
            again = true;
        }
    }
    free(fresh);
    for (int i = 0; i < meters->count; i++)
        meter_sample(meters->list[i]);
}
