#include "launcher/backends/engine/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"

#define PREFIX "nodes-"

/* What a job is allowed stays the same for its life; without a job anything may change. */
enum { SECONDS_IN_A_JOB = 24 * 60 * 60, SECONDS_WITHOUT = 10 * 60 };

static const char *job_id(void)
{
    static const char *const names[] = {"SLURM_JOB_ID", "LSB_JOBID", "PBS_JOBID"};
    for (int i = 0; i < LENGTH(names); i++)
        if (getenv(names[i]))
            return getenv(names[i]);
    return NULL;
}

/* NULL for a user without a home. */
static char *make_folder(void)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    bool named = cache && *cache;
    if (!named && !(home && *home))
        return NULL;
    char *parent = named ? alloc_string(cache) : alloc_printf("%s/.cache", home),
         *folder = alloc_printf("%s/rankseat", parent);
    mkdir(parent, 0700);
    mkdir(folder, 0700);
    free(parent);
    return folder;
}

static void remove_old_files(const char *path)
{
    DIR *folder = opendir(path);
    struct stat file;
    for (struct dirent *entry; folder && (entry = readdir(folder));)
        if (strncmp(entry->d_name, PREFIX, strlen(PREFIX)) == 0 &&
            fstatat(dirfd(folder), entry->d_name, &file, 0) == 0 &&
            time(NULL) - file.st_mtime > SECONDS_IN_A_JOB)
            unlinkat(dirfd(folder), entry->d_name, 0);
    if (folder)
        closedir(folder);
}

/* A requeued job keeps its ID, but not its resources. */
static char *name_file(const char *folder, const char *name)
{
    const char *cluster = getenv("SLURM_CLUSTER_NAME"), *restarts = getenv("SLURM_RESTART_COUNT");
    char *path =
        alloc_printf("%s/" PREFIX "%.40s-%.80s-%.8s-%.100s.json", folder, cluster ? cluster : "",
                     job_id() ? job_id() : "", restarts ? restarts : "", name);
    for (char *slash = path + strlen(folder) + 1; (slash = strchr(slash, '/'));)
        *slash = '_';
    return path;
}

bool cache_open(struct cache *cache, const char *name)
{
    *cache = (struct cache){.lock = -1};
    char *folder = make_folder();
    if (folder) {
        remove_old_files(folder);
        cache->path = name_file(folder, name);
        cache->lock = open(cache->path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    }
    free(folder);

    /* The launches of one job have the same questions, so only the first need ask. */
    if (job_id())
        TEMP_FAILURE_RETRY(flock(cache->lock, LOCK_EX));
    cache->content = cache->lock >= 0 ? json_load_file(cache->path, 0, NULL) : NULL;
    json_int_t asked_at = json_integer_value(json_object_get(cache->content, "asked_at"));
    if (time(NULL) - asked_at <= (job_id() ? SECONDS_IN_A_JOB : SECONDS_WITHOUT))
        return true;
    json_decref(cache->content);
    cache->content = alloc_checked(json_pack("{sI}", "asked_at", (json_int_t)time(NULL)));
    return false;
}

void cache_release(const struct cache *cache, bool save)
{
    if (cache->lock < 0)
        return;
    if (save)
        json_dump_file(cache->content, cache->path, JSON_COMPACT);
    close(cache->lock);
}

void cache_forget(const struct cache *cache)
{
    if (cache->path)
        unlink(cache->path);
}

void cache_clear(struct cache *cache)
{
    json_decref(cache->content);
    free(cache->path);
}
