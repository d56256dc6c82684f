#include "launcher/backends/engine/slurm_facts.h"

#include <stdlib.h>
#include <string.h>

/* What follows `start` in a line that begins with it after any blanks; or NULL. */
static const char *after(const char *line, const char *start)
{
    line += strspn(line, " ");
    return strncmp(line, start, strlen(start)) == 0 ? line + strlen(start) : NULL;
}

static bool names_gpus(const char *resource)
{
    return after(resource, "gpu") && strchr(":=(,", resource[strlen("gpu")]);
}

/* The line reads "Nodes=n[1-2] CPU_IDs=0-15 Mem=0 GRES=nic:1,gpu:a100:2(IDX:0,2)". */
static bool has_gpus(const char *line)
{
    for (const char *at = strstr(line, " GRES="); at; at = strpbrk(at + 1, "=,"))
        if (names_gpus(at + 1))
            return true;
    return false;
}

/* "nic:1" from "gres/gpu:2,gres/nic:1". Before 23.02, Slurm wrote "gres:" for "gres/". */
static json_t *without_gpus(const char *list)
{
    struct words resources = {0};
    words_split(&resources, list, ',');
    char *kept = alloc_string("");
    for (int i = 0; i < resources.count; i++) {
        const char *name = after(resources.list[i], "gres");
        if (!name || !*name || names_gpus(name + 1))
            continue;
        char *longer = alloc_printf("%s%s%s", kept, *kept ? "," : "", name + 1);
        free(kept);
        kept = longer;
    }
    json_t *text = json_string(kept);
    free(kept);
    words_clear(&resources);
    return text;
}

/* The output has other jobs too, if this one is part of an array or heterogeneous. */
static void read_job(json_t *facts, char *output, const char *id)
{
    int groups = 0, with_gpus = 0;
    bool ours = false;
    for (char *line; (line = strsep(&output, "\n"));) {
        const char *job = after(line, "JobId="), *per_node = after(line, "TresPerNode=");
        if (job)
            ours = after(job, id) && job[strlen(id)] == ' ';
        if (ours && per_node)
            json_object_set_new(facts, "other_gres", without_gpus(per_node));
        if (ours && after(line, "Nodes=")) {
            groups++;
            with_gpus += has_gpus(line);
        }
    }
    json_object_set_new(facts, "gpus_on_all_nodes",
                        json_boolean(groups > 0 && with_gpus == groups));
}

/* The line reads "MpiDefault              = pmix". */
static const char *value_of(const char *line, const char *key)
{
    const char *rest = after(line, key);
    return rest ? after(rest, "= ") : NULL;
}

static void read_config(json_t *facts, char *output)
{
    for (char *line; (line = strsep(&output, "\n"));) {
        const char *type = value_of(line, "MpiDefault"), *tracker = value_of(line, "ProctrackType");
        if (type)
            json_object_set_new(facts, "mpi_default",
                                json_string(strcmp(type, "(null)") == 0 ? "none" : type));
        if (tracker)
            json_object_set_new(facts, "signals_only_tasks",
                                json_boolean(strstr(tracker, "cgroup")));
    }
}

static struct engine_capture start(const struct engine *engine, const char *const *words)
{
    struct engine_command command = engine_tool(engine, words);
    return engine_capture(engine, &command, -1);
}

/* The three commands run side by side. Returns whether all have answered. */
static bool ask(const struct engine *engine, const char *id, json_t *facts)
{
    struct engine_capture of_job = start(engine, (const char *[]){"scontrol", "--details", "show",
                                                                  "job", id, NULL}),
                          of_config =
                              start(engine, (const char *[]){"scontrol", "show", "config", NULL}),
                          of_types = start(engine, (const char *[]){"srun", "--mpi=list", NULL});
    char *job = engine_capture_wait(of_job, stderr),
         *config = engine_capture_wait(of_config, stderr),
         *types = engine_capture_wait(of_types, stderr);
    read_job(facts, job, id);
    read_config(facts, config);
    json_object_set_new(facts, "mpi_types", json_string(types));
    bool answered = job && config && types;
    free(job);
    free(config);
    free(types);
    return answered;
}

struct slurm_facts slurm_facts_ask(const struct engine *engine)
{
    struct slurm_facts facts = {0};
    const char *id = getenv("SLURM_JOB_ID");
    if (!id)
        return facts;
    bool known = cache_open(&facts.cache, "slurm");
    json_t *content = facts.cache.content;
    cache_release(&facts.cache, !known && ask(engine, id, content));
    facts.gpus_on_all_nodes = json_is_true(json_object_get(content, "gpus_on_all_nodes"));
    facts.signals_only_tasks = json_is_true(json_object_get(content, "signals_only_tasks"));
    facts.other_gres = json_string_value(json_object_get(content, "other_gres"));
    facts.mpi_default = json_string_value(json_object_get(content, "mpi_default"));
    facts.mpi_types = json_string_value(json_object_get(content, "mpi_types"));
    return facts;
}
