#include "launcher/job/report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "launcher/complain.h"
#include "placement/base/bounds.h"
#include "placement/base/sets.h"
#include "placement/output/json.h"
#include "placement/output/table.h"

struct report {
    const struct launch *launch;
    const struct plan *plan;
    const struct job_options *options;
    const struct confinement *confinement;
    struct observation *observations;
    int socket, file;
    bool rewritable; /* a regular file that takes no other output */
    bool table_written, file_current;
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

struct report *report_create(const struct launch *launch, const struct confinement *confinement,
                             const char *name, struct error *error)
{
    struct report *report = NEW(struct report, 1);
    *report =
        (struct report){.launch = launch,
                        .plan = launch->plan,
                        .options = &launch->invocation->job,
                        .confinement = confinement,
                        .observations = NEW(struct observation, plan_size(launch->plan)),
                        .socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                        .file = -1};
    struct sockaddr_un address;
    socklen_t size = observation_address(&address, name);
    const char *path = report->options->report_path;
    if (report->socket < 0 ||
        setsockopt(report->socket, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) < 0 ||
        bind(report->socket, (struct sockaddr *)&address, size) < 0)
        error_set(error, "cannot listen for the ranks' reports: %s", strerror(errno));
    else if (path && open_file(report, path) < 0)
        error_set(error, "cannot write %s: %s", path, strerror(errno));
    else
        return report;
    report_destroy(report);
    return NULL;
}

void report_destroy(struct report *report)
{
    if (!report)
        return;
    for (int rank = 0; rank < plan_size(report->plan); rank++)
        observation_clear(&report->observations[rank]);
    free(report->observations);
    close(report->socket);
    close(report->file);
    free(report);
}

int report_fd(const struct report *report)
{
    return report->socket;
}

/* Any user can write to an abstract socket; a stranger's message comes back empty. */
static bool receive_message(const struct report *report, char *text, size_t room)
{
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof(struct ucred))];
    } control;
    struct iovec part = {text, room - 1};
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t size = recvmsg(report->socket, &message, MSG_CMSG_CLOEXEC);
    if (size < 0)
        return false;

    struct ucred sender = {.uid = (uid_t)-1};
    if (CMSG_FIRSTHDR(&message) && control.header.cmsg_type == SCM_CREDENTIALS)
        memcpy(&sender, CMSG_DATA(&control.header), sizeof sender);
    text[sender.uid == getuid() ? size : 0] = '\0';
    return true;
}

const struct observation *report_receive(struct report *report)
{
    char text[MAX_CPUS];
    while (receive_message(report, text, sizeof text)) {
        struct observation fresh;
        if (observation_parse(&fresh, text) < 0)
            continue;
        if (fresh.rank >= plan_size(report->plan)) {
            observation_clear(&fresh);
            continue;
        }
        /* A rank may run several MPI programs. The latest facts count, and the worst verdict. */
        struct observation *known = &report->observations[fresh.rank];
        if (known->verdict > fresh.verdict)
            observation_note(&fresh, known->verdict, "%s", known->remark ? known->remark : "");
        observation_clear(known);
        *known = fresh;
        report->file_current = false;
        return known;
    }
    return NULL;
}

static const char *verdict_name(const struct observation *observation)
{
    if (observation->verdict == VERDICT_DRIFT)
        return "drift";
    if (observation->stage != STAGE_MPI_INIT)
        return "unchecked";
    return observation->verdict == VERDICT_CORRECTED ? "corrected" : "ok";
}

static const char *remark(const struct observation *observation)
{
    if (observation->remark || observation->stage == STAGE_MPI_INIT)
        return observation->remark;
    return observation->stage == STAGE_EXEC ? "read before exec; no MPI_Init was seen"
                                            : "never started";
}

static const char *or_unknown(const char *text)
{
    return text ? text : "?";
}

static void table_row_of(const void *context, int rank, struct words *cells)
{
    const struct report *report = context;
    plan_table_row(report->plan, rank, cells);
    if (rank < 0) {
        words_split(cells, "|,CPUS,MEMORY,THREADS,VERDICT", ',');
        return;
    }
    const struct observation *seen = &report->observations[rank];
    bool has_nodes = seen->policy && strcmp(seen->policy, "default") != 0;
    words_add(cells, alloc_string("|"));
    words_add(cells, alloc_string(or_unknown(seen->cpus)));
    words_add(cells, alloc_printf(has_nodes ? "%s:%s" : "%s", or_unknown(seen->policy),
                                  or_unknown(seen->nodes)));
    words_add(cells, alloc_printf("%d", seen->threads));
    words_add(cells,
              alloc_printf(remark(seen) ? "%s (%s)" : "%s", verdict_name(seen), remark(seen)));
}

static void write_table(const struct report *report, FILE *out)
{
    const struct node *node = plan_node(report->plan, 0);
    fputs("rankseat: the plan | what the kernel reports\n", out);
    table_write(table_row_of, report, plan_size(report->plan), out);
    if (!hwloc_bitmap_iszero(node->reserved))
        fprintf(out, "reserved CPUs %s are kept free by %s\n", set_brief(node->reserved).text,
                report->confinement->cpus_confined ? "a cpuset cgroup"
                                                   : "affinity alone, which a rank can undo");
    if (launch_memory_limit(report->launch) > 0)
        fprintf(out, "the memory limit is %s\n",
                report->confinement->memory_confined
                    ? "enforced by a cgroup"
                    : "not enforced, for want of a delegated cgroup");
    fflush(out);
}

static json_t *rank_members(const void *context, int rank)
{
    static const char *const stages[] = {[STAGE_EXEC] = "exec", [STAGE_MPI_INIT] = "MPI_Init"};
    const struct observation *seen = &((const struct report *)context)->observations[rank];
    return json_pack("{s{ss? s{ss? ss?} si} ss ss? ss*}", "actual", "cpus", seen->cpus, "memory",
                     "policy", seen->policy, "nodes", seen->nodes, "threads", seen->threads,
                     "verdict", verdict_name(seen), "checked_at", stages[seen->stage], "remark",
                     remark(seen));
}

static int write_file(struct report *report, struct error *error)
{
    const char *path = report->options->report_path;
    bool ready = !report->rewritable || ftruncate(report->file, 0) == 0;
    FILE *out = ready ? fdopen(fcntl(report->file, F_DUPFD_CLOEXEC, 0), "w") : NULL;
    if (!out)
        return error_set(error, "cannot write %s: %s", path, strerror(errno));

    const struct confinement *confinement = report->confinement;
    struct json_additions additions = {
        .format = "rankseat-report",
        .members =
            json_pack("{ss sb}", "confinement", confinement->cpus_confined ? "cgroup" : "affinity",
                      "memory_limit_enforced", confinement->memory_confined),
        .rank_members = rank_members,
        .context = report};
    plan_write_json(report->plan, &additions, out);
    json_decref(additions.members);
    return close_written(out, path, error);
}

int report_publish(struct report *report, FILE *table, struct error *error)
{
    if (report->options->report_table && !report->table_written)
        write_table(report, table);
    report->table_written = true;
    if (!report->rewritable || report->file_current)
        return 0;
    report->file_current = true;
    return write_file(report, error);
}

int report_finish(struct report *report, struct error *error)
{
    return report->file >= 0 && !report->rewritable ? write_file(report, error) : 0;
}
