#include "moab/run/rpcs.h"

#include <stdlib.h>
#include <string.h>

#include "base/sets.h"
#include "base/text.h"
#include "moab/links.h"
#include "moab/run/task_list.h"

struct words rpc_attach(const struct moab *moab, const struct batch_job *job, const char *node)
{
    struct words rpc = links_first_rpc("adopt", node);
    message_add(&rpc, "cookie", job->cookie);
    message_add(&rpc, "user", job->user);
    message_add(&rpc, "group", job->group);
    message_printf(&rpc, "lost_after", "%d", moab->site.moab.lost_after);
    return rpc;
}

static struct task_list tasks_of(const struct batch_job *job)
{
    struct task_list list = {0};
    struct words names = {0};
    words_split(&names, job->task_list, ',');
    for (int i = 0; i < names.count; i++)
        task_list_add(&list, names.list[i]);
    words_clear(&names);
    return list;
}

static void add_and_free(struct words *rpc, const char *key, char *value)
{
    message_add(rpc, key, value);
    free(value);
}

struct words rpc_prepare(struct moab *moab, const struct batch_job *job)
{
    struct text seats, gpu_lines;
    text_open(&seats);
    text_open(&gpu_lines);
    hwloc_bitmap_t gpus = set_new();
    sqlite3_stmt *rows = store_select(
        moab->store, "SELECT node, cpus, gpus FROM seats WHERE job = ? ORDER BY position", "l",
        job->serial);
    while (store_next(moab->store, rows)) {
        const char *node = store_text(rows, 0), *list = store_text(rows, 2);
        fprintf(seats.out, "%s %s %s\n", node, store_text(rows, 1), *list ? list : "-");
        hwloc_bitmap_list_sscanf(gpus, list);
        FOR_EACH_ID (gpu, gpus)
            fprintf(gpu_lines.out, "%s-gpu%d\n", node, gpu);
    }
    hwloc_bitmap_free(gpus);

    struct words rpc = message_create("prepare");
    struct task_list tasks = tasks_of(job);
    char *nodes = task_list_spell(&tasks, '\n');
    message_printf(&rpc, "nodes", "%s\n", nodes);
    add_and_free(&rpc, "seats", text_close(&seats));
    add_and_free(&rpc, "gpus", text_close(&gpu_lines));
    free(nodes);
    task_list_clear(&tasks);
    return rpc;
}

static void add_settings(struct words *rpc, const struct moab *moab, const struct batch_job *job)
{
    const char *queue = job->queue ? job->queue : "batch", *workdir = message_text(rpc, "workdir");
    const char *const texts[][2] = {
        {"PBS_ENVIRONMENT", "PBS_BATCH"},
        {"PBS_JOBID", job->id},
        {"PBS_JOBNAME", job->name ? job->name : job->id},
        {"PBS_QUEUE", queue},
        {"PBS_O_QUEUE", queue},
        {"PBS_O_HOST", moab->own_name},
        {"PBS_O_WORKDIR", workdir ? workdir : job->folder},
        {"PBS_NODENUM", "0"},
        {"PBS_VNODENUM", "0"},
        {"PBS_TASKNUM", "1"},
        /* Launches on a node must agree on where its seat ledger is. */
        {"RANKSEAT_RUNTIME_DIR", getenv("RANKSEAT_RUNTIME_DIR")},
    };
    for (int i = 0; i < LENGTH(texts); i++)
        if (texts[i][1])
            message_printf(rpc, "setting", "%s=%s", texts[i][0], texts[i][1]);

    struct task_list tasks = tasks_of(job);
    message_printf(rpc, "setting", "PBS_NP=%d", tasks.task_count);
    message_printf(rpc, "setting", "PBS_NUM_NODES=%d", tasks.nodes.count);
    message_printf(rpc, "setting", "PBS_NUM_PPN=%d", tasks.tasks ? tasks.tasks[0] : 0);
    if (job->wall_limit > 0)
        message_printf(rpc, "setting", "PBS_WALLTIME=%d", job->wall_limit);
    task_list_clear(&tasks);
}

struct words rpc_run(struct moab *moab, const struct batch_job *job)
{
    struct words rpc = message_create("run"), directives = jobs_directives(moab, job);
    words_add_copies(&rpc, directives.list);
    words_clear(&directives);

    sqlite3_stmt *rows = store_select(moab->store,
                                      "SELECT script, cpus, gpus FROM scripts JOIN seats USING "
                                      "(job) WHERE job = ? AND position = 0",
                                      "l", job->serial);
    while (store_next(moab->store, rows))
        for (int column = 0; column < sqlite3_column_count(rows); column++)
            message_add(&rpc, sqlite3_column_name(rows, column), store_text(rows, column));
    message_add(&rpc, "iwd", job->folder);
    message_printf(&rpc, "earlier_runs", "%d", job->earlier_runs);
    add_settings(&rpc, moab, job);
    return rpc;
}
