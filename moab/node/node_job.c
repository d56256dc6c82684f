#include "moab/node/tenant.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/complain.h"
#include "launcher/job/scratch.h"

int tenant_adopt(struct tenant *tenant, struct moab *moab, const struct words *order)
{
    const char *cookie = message_text(order, "cookie");
    if (account_find(&tenant->account, message_text(order, "user"), message_text(order, "group"),
                     moab->site.moab.allow_root, &moab->error) < 0) {
        tenant_clear(tenant);
        return -1;
    }
    tenant->node = alloc_string(message_text(order, "node"));
    tenant->folder = alloc_printf("%s/rankseat-job.%s", moab->site.moab.job_folder, cookie);
    tenant->mark = alloc_printf("PBS_JOBCOOKIE=%s", cookie);
    return 0;
}

void tenant_clear(struct tenant *tenant)
{
    account_clear(&tenant->account);
    free(tenant->node);
    free(tenant->folder);
    free(tenant->mark);
    *tenant = (struct tenant){0};
}

char *tenant_write(const struct tenant *tenant, const char *name, const char *text, mode_t mode,
                   struct error *error)
{
    char *path = alloc_printf("%s/%s", tenant->folder, name);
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

struct furnishing {
    const struct tenant *tenant;
    const struct words *order;
};

/* Nodes may share the JobFolder. Then each of them writes the same. */
static int furnish(const void *context, struct error *error)
{
    static const char *const files[] = {"nodes", "gpus", "seats"};
    const struct furnishing *work = context;
    const char *folder = work->tenant->folder;
    if ((mkdir(folder, 0700) < 0 && (errno != EEXIST || !is_own_folder(folder))) ||
        chdir(folder) < 0 || (mkdir("tmp", 0700) < 0 && errno != EEXIST))
        return error_set(error, "cannot make %s: %s", folder, strerror(errno));
    for (int i = 0; i < LENGTH(files); i++) {
        char *path =
            tenant_write(work->tenant, files[i], message_text(work->order, files[i]), 0600, error);
        if (!path)
            return -1;
        free(path);
    }
    return 0;
}

int tenant_make_folder(const struct tenant *tenant, const struct words *order, struct error *error)
{
    return account_run(&tenant->account, furnish, &(struct furnishing){tenant, order}, error);
}

static int remove_folder(const void *folder, struct error *error)
{
    (void)error;
    if (is_own_folder(folder))
        scratch_remove_tree(folder);
    return 0;
}

void tenant_remove_folder(const struct tenant *tenant)
{
    struct error unheard;
    account_run(&tenant->account, remove_folder, tenant->folder, &unheard);
}
