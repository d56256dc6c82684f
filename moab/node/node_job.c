#include "moab/node/node_job.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/complain.h"
#include "launcher/job/scratch.h"

int node_job_init(struct node_job *job, struct moab *moab, const struct words *rpc)
{
    const char *cookie = message_text(rpc, "cookie");
    if (account_find(&job->account, message_text(rpc, "user"), message_text(rpc, "group"),
                     moab->site.moab.allow_root, &moab->error) < 0) {
        node_job_clear(job);
        return -1;
    }
    job->node = alloc_string(message_text(rpc, "node"));
    job->folder = alloc_printf("%s/rankseat-job.%s", moab->site.moab.job_folder, cookie);
    job->mark = alloc_printf("PBS_JOBCOOKIE=%s", cookie);
    return 0;
}

void node_job_clear(struct node_job *job)
{
    account_clear(&job->account);
    free(job->node);
    free(job->folder);
    free(job->mark);
    *job = (struct node_job){0};
}

char *node_job_write(const struct node_job *job, const char *name, const char *text, mode_t mode,
                     struct error *error)
{
    char *path = alloc_printf("%s/%s", job->folder, name);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, mode);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    if (file)
        fputs(text, file);
    else
        error_set(error, "cannot write %s: %s", path, strerror(errno));
    if (file && close_written(file, path, error) == 0)
        return path;
    free(path);
    return NULL;
}

static bool is_own_folder(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

struct folder_contents {
    const struct node_job *job;
    const struct words *rpc;
};

/* Nodes may share the JobFolder. Then each of them writes the same. */
static int fill_folder(const void *context, struct error *error)
{
    static const char *const files[] = {"nodes", "gpus", "seats"};
    const struct folder_contents *work = context;
    const char *folder = work->job->folder;
    if ((mkdir(folder, 0700) < 0 && (errno != EEXIST || !is_own_folder(folder))) ||
        chdir(folder) < 0 || (mkdir("tmp", 0700) < 0 && errno != EEXIST))
        return error_set(error, "cannot make %s: %s", folder, strerror(errno));
    for (int i = 0; i < LENGTH(files); i++) {
        char *path =
            node_job_write(work->job, files[i], message_text(work->rpc, files[i]), 0600, error);
        if (!path)
            return -1;
        free(path);
    }
    return 0;
}

int node_job_make_folder(const struct node_job *job, const struct words *rpc, struct error *error)
{
    return account_run(&job->account, fill_folder, &(struct folder_contents){job, rpc}, error);
}

static int remove_folder(const void *folder, struct error *error)
{
    (void)error;
    if (is_own_folder(folder))
        scratch_remove_tree(folder);
    return 0;
}

void node_job_remove_folder(const struct node_job *job)
{
    struct error unused;
    account_run(&job->account, remove_folder, job->folder, &unused);
}
