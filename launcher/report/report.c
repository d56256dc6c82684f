#include "launcher/report/report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/complain.h"
#include "base/sets.h"
#include "base/text.h"
#include "launcher/report/findings.h"
#include "launcher/usage/diagnosis.h"
#include "placement/output/json.h"
#include "placement/output/table.h"

struct report {
    struct report_terms terms;
    struct finding *findings;
    int file;
    bool rewritable; /* a regular file that takes no other output */
    bool cpus_confined, memory_confined;
    bool table_written, file_current, finalize_seen, usage_seen;

    json_t *spawns;        /* in the launch's report: the JSON of the others; or NULL */
    struct report *launch; /* in those others */
    int number;
    size_t place; /* among the spawns, from 1 */
    char heading[sizeof "spawn 2147483647: "];
};

/* A file that is also one of the launcher's streams is written through that stream. */
static int open_file(struct report *report, const char *path)
{
    struct stat file, stream;
    bool exists = stat(path, &file) == 0;
    for (int fd = STDOUT_FILENO; exists && fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &stream) == 0 && stream.st_dev == file.st_dev && stream.st_ino == file.st_ino)
            return report->file = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    report->rewritable = !exists || S_ISREG(file.st_mode);
    return report->file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
}

struct report *report_create(const struct report_terms *terms, struct error *error)
{
    struct report *report = NEW(struct report, 1);
    *report = (struct report){
        .terms = *terms, .findings = NEW(struct finding, plan_size(terms->plan)), .file = -1};
    static const struct faults none;
    if (!terms->faults)
        report->terms.faults = &none;
    if (!terms->options.path || open_file(report, terms->options.path) >= 0)
        return report;
    error_set(error, "cannot write %s: %s", terms->options.path, strerror(errno));
    report_destroy(report);
    return NULL;
}

struct report *report_create_spawned(struct report *launch, const struct plan *plan, int number)
{
    struct report_terms terms = {plan, launch->terms.options};
    terms.options.path = NULL;
    /* Without a file to open, it cannot fail. */
    struct report *report = alloc_checked(report_create(&terms, &(struct error){0}));
    report->terms.options = launch->terms.options;
    report_note_cgroup(report, launch->cpus_confined, launch->memory_confined);
    report->launch = launch;
    report->number = number;
    snprintf(report->heading, sizeof report->heading, "spawn %d: ", number);
    return report;
}

void report_destroy(struct report *report)
{
    if (!report)
        return;
    for (int rank = 0; rank < plan_size(report->terms.plan); rank++)
        finding_clear(&report->findings[rank]);
    free(report->findings);
    json_decref(report->spawns);
    close(report->file);
    free(report);
}

void report_note_cgroup(struct report *report, bool cpus, bool memory)
{
    report->cpus_confined = cpus;
    report->memory_confined = memory;
}

void report_take(struct report *report, int rank, struct observation *observation)
{
    report->finalize_seen |= observation->stage == STAGE_MPI_FINALIZE;
    report->usage_seen |= observation->stage == STAGE_USAGE;
    report->file_current = false;
    if (report_is_wanted(&report->terms.options))
        finding_add(&report->findings[rank], observation);
}

bool report_saw_init(const struct report *report, int rank)
{
    return report->findings[rank].inits > 0;
}

/* For the caller to free. */
static struct rank_usage *list_usages(const struct report *report)
{
    const struct plan *plan = report->terms.plan;
    struct rank_usage *list = NEW(struct rank_usage, plan_size(plan));
    for (int rank = 0; rank < plan_size(plan); rank++) {
        const struct binding *binding = plan_seat(plan, rank)->binding;
        list[rank] = (struct rank_usage){rank, plan_host_name(plan, rank), binding->cpus,
                                         binding->gpus && !hwloc_bitmap_iszero(binding->gpus),
                                         usage_parse(report->findings[rank].sampled.usage)};
    }
    return list;
}

static char *name_rank(const struct report *report, int rank)
{
    int number = report->terms.rank_numbers ? report->terms.rank_numbers[rank] : rank;
    return number < 0 ? alloc_string("?") : alloc_printf("%d", number);
}

static void start_row(const void *context, int rank, struct words *cells)
{
    const struct report *report = context;
    plan_table_row(report->terms.plan, rank, cells);
    if (rank < 0) {
        words_split(cells, "|,CPUS,MEMORY,THREADS,VERDICT", ',');
        return;
    }
    free(cells->list[0]);
    cells->list[0] = name_rank(report, rank);
    const struct finding *finding = &report->findings[rank];
    const char *remark = finding_remark(finding);
    words_add(cells, alloc_string("|"));
    finding_add_cells(finding, cells);
    words_add(cells, alloc_printf(remark ? "%s (%s)" : "%s", finding_verdict(finding), remark));
}

static void write_table(const struct report *report, FILE *out)
{
    const struct report_terms *terms = &report->terms;
    const struct node *node = plan_node(terms->plan, 0);
    fprintf(out, "rankseat: %sthe plan | what the kernel reports\n", report->heading);
    table_write(start_row, report, plan_size(terms->plan), out);
    if (!hwloc_bitmap_iszero(node->reserved))
        fprintf(out, "reserved CPUs %s are kept free by %s\n", set_brief(node->reserved).text,
                report->cpus_confined ? "a cpuset cgroup"
                                      : "affinity alone, which a rank can undo");
    if (terms->memory_limited)
        fprintf(out, "the memory limit is %s\n",
                report->memory_confined ? "enforced by a cgroup"
                                        : "not enforced, for want of a delegated cgroup");
    faults_write_notes(terms->faults, out);
    fflush(out);
}

static void end_row(const void *context, int rank, struct words *cells)
{
    const struct report *report = context;
    if (rank < 0) {
        words_split(cells, "RANK,HOST,CPUS,THREADS,STRAY THREADS,PAGES ON OWN NUMA NODES", ',');
        return;
    }
    const struct observation *end = &report->findings[rank].end;
    words_add(cells, name_rank(report, rank));
    words_add(cells, alloc_string(plan_host_name(report->terms.plan, rank)));
    if (end->stage == STAGE_NONE) {
        words_split(cells, "? ? ? ?", ' ');
        return;
    }
    words_add(cells, alloc_string(end->cpus ? end->cpus : "?"));
    words_add(cells, alloc_printf("%d", end->threads));
    words_add(cells, alloc_printf("%d", end->strays));
    words_add(cells,
              end->near_share < 0 ? alloc_string("?") : alloc_printf("%d%%", end->near_share / 10));
}

void report_conclude(const struct report *report, FILE *table)
{
    int size = plan_size(report->terms.plan);
    if (!report->terms.options.table)
        return;
    if (report->finalize_seen) {
        fprintf(table, "rankseat: %sat MPI_Finalize\n", report->heading);
        table_write(end_row, report, size, table);
    }
    if (report->usage_seen) {
        struct rank_usage *usages = list_usages(report);
        fprintf(table, "rankseat: %swhat the ranks and their child processes used\n",
                report->heading);
        usage_write_table(usages, size, table);
        diagnosis_write(usages, size, table);
        free(usages);
    }
    fflush(table);
}

static json_t *rank_members(const void *context, int rank)
{
    const struct finding *finding = &((const struct report *)context)->findings[rank];
    json_t *members = finding_json(finding);
    struct usage usage = usage_parse(finding->sampled.usage);
    json_object_update_new(members,
                           json_pack("{ss ss* so}", "verdict", finding_verdict(finding), "remark",
                                     finding_remark(finding), "usage", usage_json(&usage)));
    return members;
}

static json_t *list_faults(const struct report *report)
{
    json_t *faults = json_array();
    if (report->usage_seen) {
        struct rank_usage *usages = list_usages(report);
        diagnosis_add_faults(usages, plan_size(report->terms.plan), faults);
        free(usages);
    }
    return faults;
}

static void write_json(const struct report *report, FILE *out)
{
    struct json_additions additions = {
        .format = "rankseat-report",
        .members =
            json_pack("{ss sb sO*}", "confinement", report->cpus_confined ? "cgroup" : "affinity",
                      "memory_limit_enforced", report->memory_confined, "spawns", report->spawns),
        .faults = list_faults(report),
        .rank_members = rank_members,
        .rank_numbers = report->terms.rank_numbers,
        .context = report};
    if (report->launch)
        json_object_set_new(additions.members, "spawn", json_integer(report->number));
    plan_write_json(report->terms.plan, report->terms.faults, &additions, out);
    json_decref(additions.members);
    json_decref(additions.faults);
}

static int write_file(struct report *report, struct error *error)
{
    const char *path = report->terms.options.path;
    bool ready = !report->rewritable || ftruncate(report->file, 0) == 0;
    FILE *out = ready ? fdopen(fcntl(report->file, F_DUPFD_CLOEXEC, 0), "w") : NULL;
    if (!out)
        return error_set(error, "cannot write %s: %s", path, strerror(errno));
    write_json(report, out);
    return close_written(out, path, error);
}

/* Adds a spawn's JSON to the launch's, or replaces it there. */
static void hand_to_launch(struct report *report)
{
    struct report *launch = report->launch;
    struct text text;
    write_json(report, text_open(&text));
    char *written = text_close(&text);
    json_t *json = alloc_checked(json_loads(written, 0, NULL));
    free(written);
    if (!launch->spawns)
        launch->spawns = alloc_checked(json_array());
    if (report->place == 0 && json_array_append(launch->spawns, json_null()) == 0)
        report->place = json_array_size(launch->spawns);
    json_array_set_new(launch->spawns, report->place - 1, json);
    launch->file_current = false;
}

int report_publish(struct report *report, FILE *table, struct error *error)
{
    if (report->terms.options.table && !report->table_written)
        write_table(report, table);
    report->table_written = true;
    if (report->launch && report->terms.options.path) {
        hand_to_launch(report);
        report = report->launch;
    }
    if (!report->rewritable || report->file_current)
        return 0;
    report->file_current = true;
    return write_file(report, error);
}

int report_finish(struct report *report, struct error *error)
{
    return report->file >= 0 && !report->rewritable ? write_file(report, error) : 0;
}
