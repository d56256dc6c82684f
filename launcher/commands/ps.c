/* rankseat ps: which launches hold which seats. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "base/sets.h"
#include "base/text.h"
#include "launcher/commands/commands.h"
#include "launcher/ledger/record.h"
#include "launcher/usage/diagnosis.h"
#include "launcher/usage/running.h"
#include "placement/output/json.h"

static const char USAGE[] =
    "Usage: rankseat ps [--ranks] [--format table|json]\n"
    "\n"
    "Prints which launches of this host hold which seats, and then those that wait, in order.\n"
    "--ranks adds what your ranks on this host have used so far, and where they lose time.\n";

enum { PID, USER, STATE, PRIORITY, TIME, RANKS, HOST, CPUS, SPARE, GPUS, PROGRAM, COLUMN_COUNT };

static int compare_records(const void *a, const void *b)
{
    const struct record *left = *(const struct record *const *)a,
                        *right = *(const struct record *const *)b;
    if (left->place.waiting != right->place.waiting)
        return left->place.waiting - right->place.waiting;
    return left->place.waiting ? place_compare(&left->place, &right->place)
                               : left->place.pid - right->place.pid;
}

static int read_ledger(struct records *records, struct error *error)
{
    struct folder ledger;
    struct words names = {0};
    int status =
        folder_open_ledger(&ledger, error) < 0 ? -1 : folder_lock(&ledger, IMPATIENT, error);
    if (status == 0)
        entry_list(&ledger, &names);
    for (int i = 0; i < names.count; i++) {
        struct record *record = record_read(&ledger, names.list[i]);
        if (record)
            records_add(records, record);
    }
    if (status == 0)
        folder_unlock(&ledger);
    folder_close(&ledger);
    words_clear(&names);
    if (records->list)
        qsort(records->list, records->count, sizeof(const struct record *), compare_records);
    return status;
}

static const char *state_of(const struct record *record)
{
    return record->place.waiting ? "waiting" : "running";
}

static json_t *describe_job(const struct running_job *job)
{
    json_t *ranks = json_array(), *faults = json_array();
    for (int i = 0; i < job->count; i++)
        json_array_append_new(ranks, json_pack("{si si so ss? so}", "rank", job->usages[i].rank,
                                               "pid", job->ranks[i].pid, "cpus",
                                               json_set_list(job->ranks[i].cpus), "drifted_to",
                                               job->ranks[i].drift, "usage",
                                               usage_json(&job->usages[i].usage)));
    diagnosis_add_faults(job->usages, job->count, faults);
    char *program = record_printable(job->program);
    json_t *described = json_pack("{si ss so so}", "pid", job->pid, "program", program, "ranks",
                                  ranks, "faults", faults);
    free(program);
    return described;
}

static json_t *describe_jobs(const struct running_jobs *jobs)
{
    json_t *list = json_array();
    for (int i = 0; i < jobs->count; i++)
        json_array_append_new(list, describe_job(&jobs->list[i]));
    return list;
}

/* jobs is NULL without --ranks. */
static void print_json(const struct records *records, const struct running_jobs *jobs)
{
    json_t *launches = json_array();
    for (int i = 0; i < records->count; i++) {
        const struct record *record = records->list[i];
        char *user = record_user(record);
        json_array_append_new(
            launches,
            json_pack("{si ss ss ss si sI si ss sb sb so}", "pid", record->place.pid, "user", user,
                      "state", state_of(record), "queue", record->queue, "priority",
                      record->place.priority + 1, "since", (json_int_t)record->since, "ranks",
                      record->ranks, "program", record->program, "shares_gpus", record->shares_gpus,
                      "preemptible", record->preemptible, "hosts",
                      record->place.waiting ? json_array() : record_hosts(record)));
        free(user);
    }
    json_t *json = json_pack("{ss si so so*}", "format", "rankseat-ps", "version", 1, "launches",
                             launches, "jobs", jobs ? describe_jobs(jobs) : NULL);
    json_dumpf(json, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(7));
    putchar('\n');
    json_decref(json);
}

/* holding is NULL for a launch that waits. */
static void add_row(struct words *cells, const struct record *record, const struct holding *holding)
{
    long long seconds = MAX(time(NULL) - record->since, 0);
    char *gpus = holding ? holding_list_gpus(holding) : NULL;
    char *row[COLUMN_COUNT] = {
        [PID] = alloc_printf("%d", record->place.pid),
        [USER] = record_user(record),
        [STATE] = alloc_string(state_of(record)),
        [PRIORITY] = alloc_printf("%d", record->place.priority + 1),
        [TIME] =
            alloc_printf("%lld:%02lld:%02lld", seconds / 3600, seconds / 60 % 60, seconds % 60),
        [RANKS] = alloc_printf("%d", record->ranks),
        [HOST] = alloc_string(holding ? holding->host : ""),
        [CPUS] = holding ? set_list(holding->cpus) : alloc_string(""),
        [SPARE] = holding ? set_list(holding->spare) : alloc_string(""),
        [GPUS] = alloc_printf("%s%s", gpus ? gpus : "",
                              gpus && *gpus && record->shares_gpus ? "(shared)" : ""),
        [PROGRAM] = alloc_string(record->program)};
    for (int column = 0; column < COLUMN_COUNT; column++)
        words_add(cells, row[column]);
    free(gpus);
}

static void print_table(const struct records *records)
{
    struct words cells = {0};
    words_split(&cells, "PID USER STATE PRIORITY TIME RANKS HOST CPUS SPARE GPUS PROGRAM", ' ');
    for (int i = 0; i < records->count; i++) {
        const struct record *record = records->list[i];
        if (record->place.waiting)
            add_row(&cells, record, NULL);
        for (int host = 0; host < record->claim.count && !record->place.waiting; host++)
            add_row(&cells, record, &record->claim.hosts[host]);
    }
    int widths[COLUMN_COUNT] = {0};
    for (int i = 0; i < cells.count; i++)
        widths[i % COLUMN_COUNT] = MAX(widths[i % COLUMN_COUNT], (int)strlen(cells.list[i]));
    for (int i = 0; i < cells.count; i++) {
        const char *cell = *cells.list[i] ? cells.list[i] : "-";
        if (i % COLUMN_COUNT == PROGRAM)
            puts(cell);
        else
            printf("%-*s  ", widths[i % COLUMN_COUNT], cell);
    }
    words_clear(&cells);
}

static void print_job(const struct running_job *job)
{
    char *program = record_printable(job->program);
    printf("\nThe ranks of PID %d (%s) so far, with their child processes:\n", job->pid, program);
    free(program);
    usage_write_table(job->usages, job->count, stdout);
    for (int i = 0; i < job->count; i++)
        if (job->ranks[i].drift)
            printf("rankseat: rank %d has a thread on CPUs %s, outside its seat of %s\n",
                   job->usages[i].rank, job->ranks[i].drift, set_brief(job->ranks[i].cpus).text);
    diagnosis_write(job->usages, job->count, stdout);
}

static void print(const struct records *records, bool with_ranks, bool as_json)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    struct running_jobs jobs =
        with_ranks ? running_jobs_measure(text_force_utf8(host)) : (struct running_jobs){0};
    if (as_json) {
        print_json(records, with_ranks ? &jobs : NULL);
    } else {
        print_table(records);
        for (int i = 0; i < jobs.count; i++)
            print_job(&jobs.list[i]);
        if (with_ranks && jobs.count == 0)
            puts("\nNo rank of yours runs on this host.");
    }
    running_jobs_clear(&jobs);
}

int ps_command(struct command *command, char **argv)
{
    struct error *error = &command->error;
    const char *format = "table";
    bool with_ranks = false;
    for (char **word = argv + 1; *word; word++) {
        if (strcmp(*word, "--help") == 0 || strcmp(*word, "-h") == 0) {
            fputs(USAGE, stdout);
            return command_finish_output(command);
        }
        if (strcmp(*word, "--ranks") == 0)
            with_ranks = true;
        else if (strcmp(*word, "--format") == 0)
            format = word[1] ? *++word : "";
        else if (strncmp(*word, "--format=", strlen("--format=")) == 0)
            format = *word + strlen("--format=");
        else
            return error_set(error, "ps takes --ranks, --format and --help, not \"%s\"", *word);
    }
    bool as_json = strcasecmp(format, "json") == 0;
    if (!as_json && strcasecmp(format, "table") != 0)
        return error_set(error, "--format: expected table or json, not \"%s\"", format);

    struct records records = {0};
    int status = read_ledger(&records, error);
    if (status == 0)
        print(&records, with_ranks, as_json);
    records_destroy(&records);
    return status < 0 ? -1 : command_finish_output(command);
}
