#include "launcher/backends/engine/topology_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "shim/gpu_visibility.h"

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
        if (strncmp(entry->d_name, "nodes-", strlen("nodes-")) == 0 &&
            fstatat(dirfd(folder), entry->d_name, &file, 0) == 0 &&
            time(NULL) - file.st_mtime > SECONDS_IN_A_JOB)
            unlinkat(dirfd(folder), entry->d_name, 0);
    if (folder)
        closedir(folder);
}

static char *name_file(const char *folder, const struct engine *engine, enum machine_detail detail)
{
    const char *cluster = getenv("SLURM_CLUSTER_NAME");
    char *gpus = gpu_visibility_in_force();
    char *path = alloc_printf("%s/nodes-%s-%.40s-%.80s%s%.80s.json", folder, engine_name(engine),
                              cluster ? cluster : "", job_id() ? job_id() : "",
                              detail == MACHINE_WITH_GPUS ? "-gpus" : "",
                              detail == MACHINE_WITH_GPUS && gpus ? gpus : "");
    free(gpus);
    for (char *slash = path + strlen(folder) + 1; (slash = strchr(slash, '/'));)
        *slash = '_';
    return path;
}

int topology_cache_read(struct topology_query *topology_query, const struct engine *engine,
                        enum machine_detail detail)
{
    char *folder = make_folder();
    int lock = -1;
    if (folder) {
        remove_old_files(folder);
        topology_query->path = name_file(folder, engine, detail);
        lock = open(topology_query->path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    }
    free(folder);

    /* The launches of one job have the same hosts. Without the lock, each would merely ask too. */
    if (job_id())
        TEMP_FAILURE_RETRY(flock(lock, LOCK_EX));
    topology_query->answers = lock >= 0 ? json_load_file(topology_query->path, 0, NULL) : NULL;
    json_int_t asked_at = json_integer_value(json_object_get(topology_query->answers, "asked_at"));
    if (time(NULL) - asked_at > (job_id() ? SECONDS_IN_A_JOB : SECONDS_WITHOUT)) {
        json_decref(topology_query->answers);
        topology_query->answers = alloc_checked(
            json_pack("{sI s{} s[]}", "asked_at", (json_int_t)time(NULL), "hosts", "descriptions"));
    }
    return lock;
}

void topology_cache_write(const struct topology_query *topology_query, int lock)
{
    if (lock >= 0)
        json_dump_file(topology_query->answers, topology_query->path, JSON_COMPACT);
}

void topology_query_forget(const struct topology_query *topology_query)
{
    if (topology_query->path)
        unlink(topology_query->path);
}
