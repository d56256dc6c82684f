/* The apps of an mpirun command: separated by ":", or one on each line of a file. */
#include <stdlib.h>
#include <string.h>

#include "launcher/hosts/scheduler.h"
#include "launcher/options/mpirun.h"
#include "launcher/options/values.h"
#include "placement/mappers/mpirun/rank_file.h"
#include "placement/model/host_slots.h"

void mpirun_begin_app(struct request *request)
{
    int settings = request->app_count;
    APPEND(request->settings, settings, (struct app_setting){0});
    APPEND(request->apps, request->app_count, (struct words){0});
    APPEND(request->mapping.apps, request->mapping.app_count, (struct mapped_app){0});
}

/* The file is read after the last option. */
int mpirun_take_app_file(const struct use *use)
{
    if (use->invocation->app_file || use->invocation->request.app_count > 1)
        return error_set(use->error,
                         "one file names all the programs, and no others stand beside it");
    return take_text(use);
}

static bool is_colon(const char *word)
{
    return word && strcmp(word, ":") == 0;
}

/* From the program of the app that is open. */
static int read_programs(struct parse *parse, char **words)
{
    struct request *request = &parse->invocation->request;
    for (;;) {
        if (!*words || is_colon(*words))
            return error_set(parse->error, *words ? "expected a program before \":\""
                                                  : "expected a program after the options");
        for (; *words && !is_colon(*words); words++)
            words_add(&request->apps[request->app_count - 1], alloc_string(*words));
        if (!*words)
            return 0;
        if (!*++words)
            return error_set(parse->error, "expected a program after \":\"");
        mpirun_begin_app(request);
        if (!(words = parse_options(parse, words)))
            return -1;
    }
}

/* A backslash at the end of a line joins the next to it. Moves `line` to the last of them. */
static int read_joined_line(const struct source *source, const char **line, struct words *words,
                            struct error *error)
{
    for (;; *line = source_next_line(*line)) {
        int before = words->count;
        if (words_parse(words, source, *line, error) < 0)
            return -1;
        char *last = words->count > before ? words->list[words->count - 1] : NULL;
        if (!last || strchr(*line, '\n')[-1] != '\\' || !*last || last[strlen(last) - 1] != '\\')
            return 0;
        last[strlen(last) - 1] = '\0';
        if (!*last)
            words_truncate(words, words->count - 1);
        if (!*source_next_line(*line))
            return 0;
    }
}

static int read_app_line(struct parse *parse, const struct source *source, const char **line)
{
    struct request *request = &parse->invocation->request;
    struct words *kept = &parse->invocation->kept;
    const char *start = source_skip_blanks(*line);
    int first = kept->count;
    if (read_joined_line(source, line, kept, parse->error) < 0)
        return -1;
    if (kept->count == first)
        return 0;
    if (request->apps[request->app_count - 1].count > 0)
        mpirun_begin_app(request);
    char **words = parse_options(parse, kept->list + first);
    return words && read_programs(parse, words) == 0 ? 0
                                                     : source_locate(source, start, parse->error);
}

static int read_app_file(struct parse *parse, const char *path)
{
    struct source source;
    if (source_read(&source, path, parse->error) < 0)
        return -1;
    int status = 0;
    for (const char *line = source.text; *line && status == 0; line = source_next_line(line))
        status = read_app_line(parse, &source, &line);
    if (status == 0 && parse->invocation->request.apps[0].count == 0)
        status = source_error(&source, source.text, parse->error,
                              "expected lines such as \"-n 2 ./program\", but there is none");
    source_clear(&source);
    return status;
}

int mpirun_read_apps(struct parse *parse, char **words)
{
    const char *path = parse->invocation->app_file;
    if (!path)
        return *words ? read_programs(parse, words) : 0;
    if (*words)
        return error_set(parse->error, "%s names the programs; leave out \"%s\"", path, *words);
    return read_app_file(parse, path);
}

/* Open MPI installs one that has comments alone. */
static int read_default_hosts(const char *path, struct words *hosts, struct error *error)
{
    if (!path || strcmp(path, "none") == 0)
        return 0;
    struct source source;
    if (source_read(&source, path, error) < 0)
        return error_prefix(error, "the default host file");
    bool empty = true;
    FOR_EACH_LINE (line, &source)
        empty &= source_at_end(source_skip_blanks(line));
    source_clear(&source);
    return empty ? 0 : host_slots_read(path, hosts, error);
}

/* With no host file and no allocation, the hosts are those that the layout itself names. */
static int gather_hosts(struct invocation *invocation, struct error *error)
{
    const struct mapping *mapping = &invocation->request.mapping;
    if (invocation->hosts.list.count > 0 || hosts_scheduler() != SCHEDULER_NONE)
        return 0;
    for (int app = 0; app < mapping->app_count; app++)
        words_add_copies(&invocation->hosts.list, mapping->apps[app].hosts.list);
    if (invocation->hosts.list.count == 0 && mapping->rank_file)
        rank_file_hosts(mapping->rank_file, &invocation->hosts.list);
    if (invocation->hosts.list.count > 0)
        return 0;
    return read_default_hosts(invocation->default_host_file, &invocation->hosts.list, error);
}

/* What the only app has is the job's. */
static void promote_setting(struct invocation *invocation)
{
    struct app_setting *setting = invocation->request.settings;
    words_add_copies(&invocation->job.rank.variables, setting->variables.list);
    words_clear(&setting->variables);
    invocation->job.rank.folder = setting->folder;
    if (setting->folder)
        words_add(&invocation->kept, setting->folder);
    setting->folder = NULL;
}

/* As in the MPI standard's "mpiexec a : b", unless its own hosts give it a count. */
static void count_apps(struct mapping *mapping)
{
    for (struct mapped_app *app = mapping->apps; app < mapping->apps + mapping->app_count; app++)
        if (app->ranks == 0 && (app->hosts.count == 0 || mapping->rank_file))
            app->ranks = 1;
}

/* The binding of a variable or a parameter gives way to a mapping that picks each rank's CPUs. */
static void drop_default_binding(const struct parse *parse, struct mapping *mapping)
{
    bool typed = parse_given(parse, "bind-to") || parse_given(parse, "bind-to-socket");
    bool picks_cpus = mapping->units_per_rank > 1 || mapping->ordered || mapping->rank_file;
    if (!typed && picks_cpus && mapping->binding < LEVEL_CORE)
        mapping->binding = LEVEL_UNSTATED;
}

int mpirun_finish(struct parse *parse, char **words)
{
    (void)words;
    struct invocation *invocation = parse->invocation;
    if (invocation->request.app_count == 1)
        promote_setting(invocation);
    else
        count_apps(&invocation->request.mapping);
    drop_default_binding(parse, &invocation->request.mapping);
    invocation->request.oversubscribe =
        invocation->request.mapping.oversubscribe == PERMISSION_GIVEN;
    if (mpirun_pass_listed_variables(invocation, parse->error) < 0)
        return -1;
    return gather_hosts(invocation, parse->error);
}
