#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "moab/account.h"
#include "moab/directives.h"
#include "moab/store/jobs.h"
#include "moab/verbs/changes.h"
#include "moab/verbs/verbs.h"

enum { LONGEST_ID = 100 };

enum key { NAME, UNAME, EXEC, GNAME, JNAME, IWD, WCLIMIT, TASKS, COMMENT, TEMPLATE, RMFLAGS, KEYS };
static const char *const KEY_NAMES[KEYS] = {"NAME",    "UNAME",    "EXEC",    "GNAME",
                                            "JNAME",   "IWD",      "WCLIMIT", "TASKS",
                                            "COMMENT", "TEMPLATE", "RMFLAGS"};

struct submission {
    const char *said[KEYS];
    int wall_limit, tasks; /* 0 when not said */
    struct account account;
    struct words directives;
    char *script;
};

static int sort_arguments(struct submission *job, const struct changes *pairs, struct moab *moab)
{
    for (const struct change *pair = pairs->list; pair < pairs->list + pairs->count; pair++) {
        int key = 0;
        while (key < KEYS && strcasecmp(pair->name, KEY_NAMES[key]) != 0)
            key++;
        if (pair->kind != CHANGE_SET)
            return error_set(&moab->error, "expected %s=VALUE with no option", pair->name);
        if (key == KEYS)
            error_set(warnings_add(&moab->warnings), "%s has no effect", pair->name);
        else if (job->said[key])
            return error_set(&moab->error, "%s is given twice", KEY_NAMES[key]);
        else
            job->said[key] = pair->value;
    }
    return 0;
}

/* An ID starts a record of a reply, where nothing can be escaped. */
static bool is_id(const char *id)
{
    for (const char *at = id; *at; at++)
        if (!isalnum((unsigned char)*at) && (at == id || !strchr("._-@[]", *at)))
            return false;
    return *id && strlen(id) <= LONGEST_ID;
}

static int check_arguments(struct submission *job, struct moab *moab)
{
    const char *const *said = job->said;
    struct error *error = &moab->error;
    if (!said[NAME] || !said[UNAME] || !said[EXEC]) {
        error_set(error, "NAME=ID, UNAME=USER and EXEC=FILE are all needed");
        return -1;
    }
    if (!is_id(said[NAME]))
        return error_set(error,
                         "NAME: expected an ID such as Moab.1, of at most %d letters, digits and "
                         "._-@[], not \"%s\"",
                         LONGEST_ID, said[NAME]);
    if (said[IWD] && *said[IWD] != '/')
        return error_set(error, "IWD: expected a path from /, not \"%s\"", said[IWD]);
    if (said[WCLIMIT] && duration_parse(said[WCLIMIT], &job->wall_limit, error) < 0)
        return error_prefix(error, "WCLIMIT");
    if (said[TASKS] && number_parse(said[TASKS], 1, MAX_RANKS, &job->tasks, error) < 0)
        return error_prefix(error, "TASKS");
    return account_find(&job->account, said[UNAME], said[GNAME], moab->site.moab.allow_root, error);
}

enum { MAX_SCRIPT_BYTES = MAX_SCRIPT_MIB << 20 };

struct copy {
    const char *path;
    char *bytes; /* zeroed, shared with the caller, and longer than the limit */
};

static int copy_as_user(const void *context, struct error *error)
{
    const struct copy *copy = context;
    struct stat status;
    int fd = open(copy->path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    FILE *file = fd < 0 || fstat(fd, &status) < 0 ? NULL : fdopen(fd, "r");
    if (!file)
        return error_set(error, "cannot read %s: %s", copy->path, strerror(errno));

    bool regular = S_ISREG(status.st_mode);
    size_t length = regular ? fread(copy->bytes, 1, MAX_SCRIPT_BYTES + 1, file) : 0;
    bool failed = ferror(file);
    fclose(file);
    if (failed || !regular)
        return error_set(error, "cannot read %s as a plain file", copy->path);
    if (length > MAX_SCRIPT_BYTES)
        return error_set(error, "%s is larger than the limit of %d MiB", copy->path,
                         MAX_SCRIPT_MIB);
    if (strlen(copy->bytes) < length)
        return error_set(
            error,
            "%s holds NUL bytes, so it is UTF-16 or a compiled program; submit a script in plain "
            "text",
            copy->path);
    return 0;
}

/* A script from Windows runs as its clean form. In any other, a carriage return is meant. */
static char *runnable_text(const char *bytes, const struct source *clean)
{
    bool use_clean = strstr(bytes, "\r\n") || !strchr(bytes, '\n') || !strchr(bytes, '\r');
    return alloc_string(use_clean ? clean->text : bytes);
}

/* Reads Moab's spool file with the account's rights, and adds its #PBS lines to directives. Returns
 * the text to run, for the caller to free, or NULL. */
static char *spool_read(const struct account *account, const char *path, struct words *directives,
                        struct error *error)
{
    const size_t room = MAX_SCRIPT_BYTES + 2;
    char *bytes = mmap(NULL, room, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    bytes = alloc_checked(bytes == MAP_FAILED ? NULL : bytes);

    struct source source = {0};
    char *script = NULL;
    if (account_run(account, copy_as_user, &(struct copy){path, bytes}, error) == 0 &&
        source_from_text(&source, path, bytes, error) == 0 &&
        directives_read(directives, &source, error) == 0)
        script = runnable_text(bytes, &source);
    source_clear(&source);
    munmap(bytes, room);
    return script;
}

static void insert(const struct submission *job, struct store *store)
{
    const char *const *said = job->said;
    const struct words *directives = &job->directives;
    store_run(store,
              "INSERT INTO jobs (id, user, user_group, name, folder, spool_file, comment, template,"
              " account, queue, hold, wall_limit, tasks, queued)"
              " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?, ?)",
              "tttttttttttlll", said[NAME], said[UNAME], job->account.group,
              said[JNAME] && *said[JNAME] ? said[JNAME] : message_text(directives, "name"),
              said[IWD] ? said[IWD] : job->account.home, said[EXEC], said[COMMENT], said[TEMPLATE],
              message_text(directives, "account"), message_text(directives, "queue"),
              message_text(directives, "hold") ? "User" : NULL,
              said[WCLIMIT] ? job->wall_limit : message_number(directives, "walltime", 0),
              said[TASKS] ? job->tasks : message_number(directives, "tasks", 1),
              (long long)time(NULL));
    char *line = message_encode(directives);
    store_run(store, "INSERT INTO scripts VALUES (last_insert_rowid(), ?, ?)", "tt", line,
              job->script);
    free(line);
}

static int submit(struct submission *job, struct moab *moab)
{
    /* A repeated submit may find the spool file gone, so failing to read it decides nothing yet. */
    struct error unread;
    char *path = absolute_path(job->said[EXEC]);
    job->directives = message_create("directives");
    job->script = spool_read(&job->account, path, &job->directives, &unread);
    free(path);
    if (jobs_begin(moab) < 0)
        return -1;

    struct batch_job known = {0};
    bool taken = jobs_find(moab, job->said[NAME], &known) == 0;
    bool repeated = taken && strcmp(known.user, job->said[UNAME]) == 0 &&
                    strcmp(known.spool_file, job->said[EXEC]) == 0;
    batch_job_clear(&known);
    if (taken && !repeated)
        return error_set(&moab->error, "there is another job \"%s\"", job->said[NAME]);
    if (!taken && !job->script) {
        moab->error = unread;
        return -1;
    }
    if (!taken)
        insert(job, moab->store);
    return store_commit(moab->store, &moab->error);
}

int verb_job_submit(struct moab *moab, char **arguments)
{
    struct changes pairs;
    struct submission job = {0};
    int status = -1;
    if (changes_parse(&pairs, arguments, &moab->error) == 0 &&
        sort_arguments(&job, &pairs, moab) == 0 && check_arguments(&job, moab) == 0)
        status = submit(&job, moab);
    account_clear(&job.account);
    words_clear(&job.directives);
    free(job.script);
    changes_clear(&pairs);
    return status;
}
