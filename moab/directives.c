#include "moab/directives.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "base/pasted.h"
#include "base/text.h"

/* Each is set in turn in an environment that libc searches from its start. */
enum { MAX_SETTINGS = 4096 };

int duration_parse(const char *text, int *seconds, struct error *error)
{
    static const int units[] = {1, 60, 3600, 86400};
    long long parts[LENGTH(units)], total = 0;
    int count = 0;
    const char *at = text;
    do {
        at += count > 0;
        parts[count++] = number_scan(&at);
    } while (parts[count - 1] >= 0 && *at == ':' && count < LENGTH(units));
    if (parts[count - 1] < 0 || *at)
        return error_set(error, "expected seconds or HH:MM:SS, not \"%s\"", text);

    for (int i = 0; i < count; i++)
        total += parts[count - 1 - i] * units[i];
    if (total > MAX_SECONDS)
        return error_set(error, "%s is past the limit of %d seconds", text, MAX_SECONDS);
    *seconds = (int)total;
    return 0;
}

/* What follows prefix in text, in any letter case; or NULL. */
static const char *after(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static int add_count(struct words *said, const char *key, const char *value, int least, int most,
                     struct error *error)
{
    int count;
    if (number_parse(value, least, most, &count, error) < 0)
        return -1;
    message_printf(said, key, "%d", count);
    return 0;
}

typedef int item_reader(struct words *said, const char *item, struct error *error);

/* As in Torque, quotes right after "=" keep a separator in the value: -v "A='x,y',B=z". */
static int read_items(struct words *said, const char *at, char separator, item_reader *read_item,
                      struct error *error)
{
    int status = 0;
    for (; *at && status == 0; at += *at != '\0') {
        struct text text;
        text_open(&text);
        for (const char *start = at; *at && *at != separator; at++) {
            bool opens = at > start && at[-1] == '=' && (*at == '\'' || *at == '"');
            const char *close = opens ? strchr(at + 1, *at) : NULL;
            fwrite(close ? at + 1 : at, 1, close ? close - at - 1 : 1, text.out);
            at = close ? close : at;
        }
        char *item = text_close(&text);
        if (said->count > MAX_SETTINGS)
            status = error_set(error,
                               "the #PBS lines are past the limit of %d settings; export "
                               "further variables in the script",
                               MAX_SETTINGS);
        else if (strchr(item, '=') && pasted_is_quote(strchr(item, '=') + 1))
            status = error_set(error, "a curly quote after = quotes nothing; type ' in its place");
        else if (*item)
            status = read_item(said, source_skip_blanks(item), error);
        free(item);
    }
    return status;
}

/* One part of a request for nodes: "2:ppn=3:gpus=1:FEATURE", or a host in place of the count. */
static int read_chunk(struct words *said, const char *chunk, struct error *error)
{
    struct words parts = {0};
    words_split(&parts, chunk, ':');
    int nodes = 1, tasks = 1, gpus = 0, status = 0;
    if (!parts.list[0][strspn(parts.list[0], "-0123456789")])
        status = number_parse(parts.list[0], 1, MAX_RANKS, &nodes, error);
    for (int i = 1; i < parts.count && status == 0; i++) {
        const char *part = parts.list[i];
        if (after(part, "ppn="))
            status = number_parse(after(part, "ppn="), 1, MAX_CPUS, &tasks, error);
        else if (after(part, "gpus="))
            status = number_parse(after(part, "gpus="), 0, MAX_GPUS, &gpus, error);
        else if (after(part, "exclusive_"))
            message_printf(said, "note", "the GPU mode %s has no effect; a launch's --gpu sets one",
                           part);
    }
    message_printf(said, "chunk", "%d:%d:%d", nodes, tasks, gpus);
    words_clear(&parts);
    return status;
}

struct chunk {
    long long nodes, tasks, gpus; /* the last two on each node */
};

static struct chunk chunk_of(const char *text)
{
    long long numbers[3];
    for (int i = 0; i < LENGTH(numbers); i++, text++)
        numbers[i] = number_scan(&text);
    return (struct chunk){numbers[0], numbers[1], numbers[2]};
}

static int read_nodes(struct words *said, const char *request, struct error *error)
{
    if (message_text(said, "chunk"))
        return 0;
    if (read_items(said, request, '+', read_chunk, error) < 0)
        return -1;
    long long tasks = 0;
    const char *text;
    for (int i = 0; (text = message_next(said, "chunk", &i));)
        tasks += chunk_of(text).nodes * chunk_of(text).tasks;
    if (tasks < 1 || tasks > MAX_RANKS)
        return error_set(error, "expected nodes=N:ppn=M with 1 to %d tasks in all", MAX_RANKS);
    message_printf(said, "tasks", "%lld", tasks);
    return 0;
}

/* One of a list such as "matlab+3%gpus:2". The others are Moab's to count. */
static int read_generic_resource(struct words *said, const char *item, struct error *error)
{
    const char *count = after(item, "gpus");
    if (count && (!*count || strchr(":+", *count)))
        return add_count(said, "task_gpus", *count ? count + 1 : "1", 0, MAX_GPUS, error);
    if (strcasestr(item, "+gpus"))
        return error_set(error, "expected %% between resources, as in matlab:1%%gpus:2, not \"%s\"",
                         item);
    return 0;
}

/* Any other resource is a condition on where and when the job runs, which Moab has met. */
static int read_resource(struct words *said, const char *item, struct error *error)
{
    const char *value;
    if ((value = after(item, "nodes=")))
        return read_nodes(said, value, error);
    if ((value = after(item, "procs=")))
        return add_count(said, "tasks", value, 1, MAX_RANKS, error);
    if ((value = after(item, "gpus=")))
        return add_count(said, "node_gpus", value, 0, MAX_GPUS, error);
    if ((value = after(item, "gres=")))
        return read_items(said, value, '%', read_generic_resource, error);
    if (after(item, "select="))
        return error_set(error, "select= is PBS Professional's; write nodes=N:ppn=M:gpus=G");
    if (!(value = after(item, "walltime=")))
        return 0;
    int seconds = 0;
    if (duration_parse(value, &seconds, error) < 0)
        return -1;
    message_printf(said, "walltime", "%d", seconds);
    return 0;
}

static int read_variable(struct words *said, const char *item, struct error *error)
{
    const char *end = item;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    if (end == item || (*end && *end != '='))
        return error_set(error, "expected NAME=VALUE, not \"%s\"", item);
    if (*end)
        message_add(said, "variable", item);
    else
        message_printf(said, "note", "#PBS -v %s has no effect; write %s=VALUE", item, item);
    return 0;
}

/* Moab's extensions, as in -W "x=NACCESSPOLICY:SINGLEJOB;GRES:gpus+2". */
static int read_extension(struct words *said, const char *item, struct error *error)
{
    const char *list = after(item, "gres");
    return list && *list && strchr(":=", *list)
               ? read_items(said, list + 1, '%', read_generic_resource, error)
               : 0;
}

static int read_attribute(struct words *said, const char *item, struct error *error)
{
    if (after(item, "stagein=") || after(item, "stageout="))
        return error_set(error, "staging is not supported; copy the files in the script");
    if (after(item, "x="))
        return read_items(said, after(item, "x="), ';', read_extension, error);
    const char *value = after(item, "umask=");
    if (!value)
        return 0;
    char *end;
    long mask = strtol(value, &end, 8);
    if (end == value || *end || mask < 0 || mask > 0777)
        return error_set(error, "expected an octal umask such as 027, not \"%s\"", value);
    message_printf(said, "umask", "%ld", mask);
    return 0;
}

static int read_option(struct words *said, char letter, const char *value, struct error *error)
{
    static const char *const as_written[][2] = {{"N", "name"},   {"o", "output"},  {"e", "errors"},
                                                {"d", "folder"}, {"w", "workdir"}, {"S", "shell"},
                                                {"q", "queue"},  {"A", "account"}};
    for (int i = 0; i < LENGTH(as_written); i++)
        if (letter == *as_written[i][0])
            message_add(said, as_written[i][1], value);

    switch (letter) {
    case 'l':
        return read_items(said, value, ',', read_resource, error);
    case 'v':
        return read_items(said, value, ',', read_variable, error);
    case 'W':
        return read_items(said, value, ',', read_attribute, error);
    case 'j':
        message_add(said, "join", value);
        if (strcasecmp(value, "oe") != 0 && strcasecmp(value, "eo") != 0 &&
            strcasecmp(value, "n") != 0)
            return error_set(error, "expected oe, eo or n, not \"%s\"", value);
        return 0;
    case 'h':
        message_add(said, "hold", "1");
        return 0;
    case 'V':
        message_add(said, "note",
                    "#PBS -V has no effect, since Moab does not pass on msub's environment; "
                    "write -v NAME=VALUE");
        return 0;
    case 'c':
    case 'k':
        message_printf(said, "note", "#PBS -%c has no effect", letter);
        return 0;
    default:
        return 0;
    }
}

/* Moab itself acts on the start time, mail, priority, rerunning, exclusive nodes and quiet. */
#define MOABS_WITH_VALUE "amMpr"
#define MOABS_ALONE "nz"

static int read_options(struct words *said, char *const *words, struct error *error)
{
    for (; words && *words; words++) {
        const char *option = *words;
        if (option[0] != '-' || !option[1])
            return error_set(error, "expected an option such as -l or -o, not \"%s\"", option);
        char letter = option[1];
        bool alone = strchr("hV" MOABS_ALONE, letter) && !option[2];
        if (!alone && !strchr("NoedwSqAlvWjck" MOABS_WITH_VALUE, letter))
            return error_set(error, "#PBS %s is not supported", option);
        const char *value = alone || option[2] ? option + 2 : *++words;
        if (!value || (!alone && !*value))
            return error_set(error, "#PBS -%c needs a value", letter);
        if (read_option(said, letter, value, error) < 0)
            return error_prefix(error, "#PBS -%c", letter);
    }
    return 0;
}

/* Where the options start, or NULL for a comment. "#pbs" counts only before an option. */
static const char *options_of(const char *line)
{
    const char *rest = after(line, "#PBS");
    if (!rest)
        return NULL;
    const char *options = source_skip_blanks(rest);
    bool dashed = *options == '-' || pasted_at(options);
    return dashed || (options > rest && strncmp(line, "#PBS", 4) == 0) ? options : NULL;
}

int directives_read(struct words *said, const struct source *script, struct error *error)
{
    int status = 0;
    FOR_EACH_LINE (line, script) {
        const char *start = source_skip_blanks(line), *options = options_of(start);
        if (status == 0 && pasted_at(start) && strcasestr(start, "#PBS"))
            return source_error(
                script, start, error,
                "this line would be taken for a command, which ends the #PBS lines");
        if (status < 0 || !source_at_end(start))
            break;
        if (!options)
            continue;
        struct words words = {0};
        if (words_parse(&words, script, options, error) < 0 ||
            read_options(said, words.list, error) < 0)
            status = source_locate(script, options, error);
        words_clear(&words);
    }
    return status;
}

/* Moab may put several of the requested nodes on one host. So the tasks are walked in order, and
 * the GPUs of each requested node go to the host of its first task. */
void directives_gpus(const struct words *said, const int *tasks, int *gpus, int node_count)
{
    long long on_node = message_number(said, "node_gpus", 0),
              on_task = message_number(said, "task_gpus", 0);
    for (int node = 0; node < node_count; node++)
        gpus[node] = 0;

    int node = 0;
    long long passed = 0; /* of this node's tasks */
    const char *text;
    for (int i = 0; (text = message_next(said, "chunk", &i));) {
        struct chunk chunk = chunk_of(text);
        for (; chunk.nodes > 0 && node < node_count; chunk.nodes--) {
            gpus[node] += (int)chunk.gpus;
            for (passed += chunk.tasks; node < node_count && passed >= tasks[node]; node++)
                passed -= tasks[node];
        }
    }
    for (node = 0; node < node_count; node++)
        if (gpus[node] == 0)
            gpus[node] = (int)(on_task ? on_task * tasks[node] : on_node);
}
