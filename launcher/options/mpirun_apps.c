/* The apps of an mpirun command: separated by ":", or one on each line of a file. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bounds.h"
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
    if (use->invocation->mpirun.app_file || use->invocation->request.app_count > 1)
        return error_set(use->error,
                         "the file must name all of the programs; leave out the others");
    return take_text(use);
}

static bool is_colon(const char *word)
{
    return word && strcmp(word, ":") == 0;
}

static int point_to_colon(const struct request *request, struct error *error)
{
    const struct words *before = &request->apps[request->app_count - 2];
    return error_add(error, "this follows the lone \":\" after %s, which starts another program",
                     before->list[before->count - 1]);
}

/* From the program of the app that is open. */
static int read_programs(struct parse *parse, char **words)
{
    struct request *request = &parse->invocation->request;
    for (bool after_colon = false;; after_colon = true) {
        if (!*words || is_colon(*words)) {
            error_set(parse->error, *words ? "expected a program before \":\""
                                           : "expected a program after the options");
            return after_colon ? point_to_colon(request, parse->error) : -1;
        }
        for (; *words && !is_colon(*words); words++)
            words_add(&request->apps[request->app_count - 1], alloc_string(*words));
        if (!*words)
            return 0;
        if (!*++words)
            return error_set(parse->error, "expected a program after \":\"");
        mpirun_begin_app(request);
        if (!(words = parse_options(parse, words)))
            return point_to_colon(request, parse->error);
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

/* A line with options alone leaves its app open. */
static int read_app_line(struct parse *parse, const struct source *source, const char **line)
{
    struct request *request = &parse->invocation->request;
    struct words words = {0};
    const char *start = source_skip_blanks(*line);
    int status = read_joined_line(source, line, &words, parse->error);
    if (status == 0 && words.count > 0) {
        if (request->apps[request->app_count - 1].count > 0 && !parse->line_outranks)
            mpirun_begin_app(request);
        char **rest = parse_options(parse, words.list);
        if (rest && *rest && parse->line_outranks)
            status = error_set(
                parse->error,
                "expected options alone, not \"%s\"; name a file of programs with -configfile",
                *rest);
        if (!rest || status < 0 || (*rest && read_programs(parse, rest) < 0))
            status = source_locate(source, start, parse->error);
    }
    /* Options borrow their values. */
    for (int i = 0; i < words.count; i++)
        words_add(&parse->invocation->kept, words.list[i]);
    free(words.list);
    return status;
}

static int read_app_file(struct parse *parse, const char *path, bool needs_programs)
{
    const struct request *request = &parse->invocation->request;
    struct source source;
    if (source_read(&source, path, parse->error) < 0)
        return -1;
    int status = 0;
    for (const char *line = source.text; *line && status == 0; line = source_next_line(line)) {
        status = read_app_line(parse, &source, &line);
        if (status == 0 && request->app_count > MAX_APPS)
            status = source_error(&source, line, parse->error,
                                  "this line is past the limit of %d programs; \"rankseat srun "
                                  "--multi-prog\" takes more",
                                  MAX_APPS);
    }
    if (status == 0 && needs_programs && request->apps[request->app_count - 1].count == 0)
        status = source_error(&source, source.text, parse->error,
                              "expected lines such as \"-n 2 ./program\", but %s",
                              request->app_count > 1 ? "the last has no program" : "there is none");
    source_clear(&source);
    return status;
}

int mpirun_read_default_options(struct parse *parse, const char *path)
{
    /* The line's variables come last, and so win. */
    struct words *variables = &parse->invocation->job.rank.variables, given = *variables;
    *variables = (struct words){0};
    parse->line_outranks = true;
    int status = read_app_file(parse, path, false);
    parse->line_outranks = false;
    words_add_copies(variables, given.list);
    words_clear(&given);
    return status;
}

/* The job's one rank is the launcher's parent. The words after the port are placeholders. */
static int describe_singleton(struct parse *parse)
{
    struct invocation *invocation = parse->invocation;
    char *link = alloc_printf("/proc/%d/exe", getppid()), *program = realpath(link, NULL);
    words_add(&invocation->request.apps[0], alloc_string(program ? program : "/proc/self/exe"));
    free(link);
    free(program);
    invocation->request.mapping.apps[0].ranks = 1;
    invocation->job.engine = ENGINE_LOCAL;
    mpirun_imply(invocation, MPIRUN_HYDRA);
    return mpirun_choose_personality(parse);
}

int mpirun_read_apps(struct parse *parse, char **words)
{
    if (parse->invocation->job.singleton_port)
        return describe_singleton(parse);
    const char *path = parse->invocation->mpirun.app_file;
    if (path && read_app_file(parse, path, !*words) < 0)
        return -1;
    if (*words && parse->invocation->request.apps[0].count > 0)
        return error_set(parse->error, "%s names the programs; leave out \"%s\"", path, *words);
    return *words && read_programs(parse, words) < 0 ? -1 : mpirun_choose_personality(parse);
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
    if (invocation->hosts.list.count == 0)
        words_add_copies(&invocation->hosts.list, mapping->turns.list);
    if (invocation->hosts.list.count == 0 && mapping->rank_file)
        rank_file_hosts(mapping->rank_file, &invocation->hosts.list);
    if (invocation->hosts.list.count > 0)
        return 0;
    return read_default_hosts(invocation->mpirun.default_host_file, &invocation->hosts.list, error);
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

static bool follows_host_list(const struct mapping *mapping)
{
    bool follows =
        mapping->in_rounds || mapping->pinning.rule || mapping->scheme == SCHEME_SEQUENCE;
    for (int app = 0; app < mapping->app_count; app++)
        follows |= mapping->apps[app].own && mapping->apps[app].own->scheme == SCHEME_SEQUENCE;
    return follows;
}

int mpirun_finish(struct parse *parse, char **words)
{
    (void)words;
    struct invocation *invocation = parse->invocation;
    struct mapping *mapping = &invocation->request.mapping;
    if (mpirun_settle_layout(parse) < 0 || mpirun_settle_output(invocation, parse->error) < 0)
        return -1;
    /* Without a count, PALS starts one rank, and Hydra a round for each program. */
    bool as_pals = invocation->mpirun.kind == MPIRUN_PALS && !mapping->ranks_per_round;
    if (mapping->pinning.rule ? as_pals : mapping->app_count > 1)
        count_apps(mapping);
    if (mapping->app_count == 1)
        promote_setting(invocation);
    drop_default_binding(parse, mapping);
    invocation->request.oversubscribe = mapping->oversubscribe == PERMISSION_GIVEN;
    if (mpirun_pass_listed_variables(invocation, parse->error) < 0 ||
        gather_hosts(invocation, parse->error) < 0)
        return -1;
    if (follows_host_list(mapping) && mapping->turns.count == 0)
        words_add_copies(&mapping->turns, invocation->hosts.list.list);
    return 0;
}
