#include "placement/mappers/slurm/syntax.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/bounds.h"
#include "base/numbers.h"

/* A table of these ends with a zeroed one. */
struct spelling {
    const char *word;
    int meaning;
};

static int look_up_part(const struct spelling *table, const char *word, size_t length)
{
    for (; table->word; table++)
        if (strlen(table->word) == length && strncasecmp(table->word, word, length) == 0)
            return table->meaning;
    return -1;
}

static int look_up(const struct spelling *table, const char *word)
{
    return look_up_part(table, word, strlen(word));
}

static int parse_levels(struct distribution *distribution, const char *text, struct error *error)
{
    static const struct spelling across_hosts[] = {{"*", HOSTS_BLOCK},
                                                   {"block", HOSTS_BLOCK},
                                                   {"cyclic", HOSTS_CYCLIC},
                                                   {"arbitrary", HOSTS_ARBITRARY},
                                                   {0}};
    static const struct spelling within_host[] = {{"*", SPREAD_UNSTATED},
                                                  {"block", SPREAD_BLOCK},
                                                  {"cyclic", SPREAD_CYCLIC},
                                                  {"fcyclic", SPREAD_FCYCLIC},
                                                  {0}};

    struct words levels = {0};
    words_split(&levels, text, ':');
    int hosts = look_up(across_hosts, levels.list[0]);
    int sockets = levels.count > 1 ? look_up(within_host, levels.list[1]) : SPREAD_UNSTATED;
    int cores = levels.count > 2 ? look_up(within_host, levels.list[2]) : SPREAD_UNSTATED;
    bool valid = levels.count <= 3 && hosts >= 0 && sockets >= 0 && cores >= 0;
    words_clear(&levels);
    if (!valid)
        return error_set(error,
                         "expected plane=N, or block, cyclic or arbitrary with up to two of "
                         ":block, :cyclic and :fcyclic after it, not \"%s\"",
                         text);
    distribution->hosts = hosts;
    distribution->sockets = sockets;
    distribution->cores = cores;
    return 0;
}

static int parse_plane(struct distribution *distribution, const char *size, struct error *error)
{
    distribution->hosts = HOSTS_PLANE;
    if (!*size && distribution->plane_size)
        return 0;
    if (*size == '=' && number_parse(size + 1, 1, MAX_RANKS, &distribution->plane_size, error) == 0)
        return 0;
    return error_set(error, "a plane takes a size from 1 to %d and no further level, as in plane=4",
                     MAX_RANKS);
}

int slurm_parse_distribution(struct distribution *distribution, const char *text,
                             struct error *error)
{
    *distribution = (struct distribution){.plane_size = distribution->plane_size};
    struct words parts = {0};
    words_split(&parts, text, ',');
    int status = 0;
    for (int i = 0; i < parts.count && status == 0; i++) {
        const char *part = parts.list[i];
        if (strcasecmp(part, "pack") == 0 || strcasecmp(part, "nopack") == 0)
            distribution->pack = strcasecmp(part, "pack") == 0;
        else if (i > 0)
            status = error_set(error, "expected Pack or NoPack after the comma, not \"%s\"", part);
        else if (strncasecmp(part, "plane", 5) == 0)
            status = parse_plane(distribution, part + 5, error);
        else
            status = parse_levels(distribution, part, error);
    }
    words_clear(&parts);
    return status;
}

int slurm_parse_host_count(struct host_choice *hosts, const char *text, struct error *error)
{
    const char *at = text;
    long long min, max;
    if (!number_scan_range(&at, &min, &max) || *at || min < 1 || max > MAX_HOSTS)
        return error_set(error, "expected a count from 1 to %d, or a range such as 2-4, not \"%s\"",
                         MAX_HOSTS, text);
    hosts->min = (int)min;
    hosts->max = (int)max;
    return 0;
}

int slurm_parse_hint(struct step *step, const char *text, struct error *error)
{
    /* In a step, memory_bound places as compute_bound does. */
    static const struct spelling hints[] = {{"multithread", HINT_MULTITHREAD},
                                            {"nomultithread", HINT_NO_MULTITHREAD},
                                            {"compute_bound", HINT_WHOLE_CORES},
                                            {"memory_bound", HINT_WHOLE_CORES},
                                            {0}};
    int hint = look_up(hints, text);
    if (hint < 0)
        return error_set(error,
                         "expected multithread, nomultithread, compute_bound or memory_bound, "
                         "not \"%s\"",
                         text);
    step->hint = hint;
    return 0;
}

int slurm_parse_shape(struct step *step, const char *text, struct error *error)
{
    int *const fields[] = {&step->min_sockets, &step->min_cores_per_socket,
                           &step->threads_per_core};
    static const enum cpu_bind binds[] = {BIND_SOCKETS, BIND_CORES, BIND_THREADS};
    const char *at = text;
    for (int level = 0; level < LENGTH(fields); level++) {
        long long min = 0, max;
        if (*at == '*')
            at++;
        else if (!number_scan_range(&at, &min, &max) || min < 1 || min > MAX_CPUS)
            break;
        *fields[level] = (int)min;
        step->shape_bind = binds[level];
        if (!*at)
            return 0;
        if (*at++ != ':')
            break;
    }
    return error_set(error, "expected SOCKETS[:CORES[:THREADS]], each a count or \"*\", not \"%s\"",
                     text);
}

/* What --cpu-bind and --mem-bind have in common: words between commas, of which one may open a
 * list that runs on over the commas after it. */
struct bind_syntax {
    const struct spelling *words, *lists;
    const char *expectation;
    struct id_map *map;
    int meaning; /* the result; unchanged when the text holds only modifiers */
    bool prefer;
};

/* Meanings of words that go beside a binding. */
enum { PREFER = 100, NO_EFFECT, VERBOSE, QUIET };

static const struct spelling volumes[] = {
    {"v", VERBOSE}, {"verbose", VERBOSE}, {"q", QUIET}, {"quiet", QUIET}, {0}};

static int parse_bind(struct bind_syntax *syntax, const char *text, bool *verbose,
                      struct error *error)
{
    struct words words = {0};
    words_split(&words, text, ',');
    enum id_map_form form = ID_MAP_NUMBERS;
    bool in_list = false, stated = false;
    int status = 0;
    for (int i = 0; i < words.count && status == 0; i++) {
        const char *word = words.list[i], *mark = word + strcspn(word, ":=");
        const char *entry = *mark ? mark + 1 : NULL;
        int meaning = look_up_part(entry ? syntax->lists : syntax->words, word, mark - word);
        if (look_up(volumes, word) >= 0) {
            *verbose = look_up(volumes, word) == VERBOSE;
        } else if (meaning == PREFER) {
            syntax->prefer = true;
        } else if (meaning == NO_EFFECT) {
            continue;
        } else if (meaning >= 0 && stated) {
            status = error_set(error, "\"%s\" names two bindings; keep one", text);
        } else if (meaning >= 0) {
            syntax->meaning = meaning;
            stated = true;
            in_list = entry != NULL;
            form = strncasecmp(word, "mask", 4) == 0 ? ID_MAP_MASKS : ID_MAP_NUMBERS;
            id_map_clear(syntax->map);
            status = entry ? id_map_add(syntax->map, entry, form, error) : 0;
        } else if (in_list && !entry) {
            status = id_map_add(syntax->map, word, form, error);
        } else {
            status = error_set(error, "expected %s, not \"%s\"", syntax->expectation, word);
        }
    }
    words_clear(&words);
    return status;
}

int slurm_parse_cpu_bind(struct step *step, const char *text, bool *verbose, struct error *error)
{
    static const struct spelling words[] = {{"none", BIND_NONE},
                                            {"no", BIND_NONE},
                                            {"threads", BIND_THREADS},
                                            {"thread", BIND_THREADS},
                                            {"cores", BIND_CORES},
                                            {"core", BIND_CORES},
                                            {"sockets", BIND_SOCKETS},
                                            {"socket", BIND_SOCKETS},
                                            {"ldoms", BIND_DOMAINS},
                                            {"ldom", BIND_DOMAINS},
                                            {"rank", BIND_RANK},
                                            {"rank_ldom", BIND_RANK_DOMAIN},
                                            {0}};
    static const struct spelling lists[] = {{"map_cpu", BIND_MAP},
                                            {"mask_cpu", BIND_MAP},
                                            {"map_ldom", BIND_MAP_DOMAINS},
                                            {"mask_ldom", BIND_MAP_DOMAINS},
                                            {0}};
    struct bind_syntax syntax = {
        .words = words,
        .lists = lists,
        .expectation =
            "threads, cores, sockets, ldoms, rank, rank_ldom, none, or map_cpu:, mask_cpu:, "
            "map_ldom: or mask_ldom: with a list",
        .map = &step->bind_map,
        .meaning = step->bind};
    int status = parse_bind(&syntax, text, verbose, error);
    step->bind = syntax.meaning;
    return status;
}

int slurm_parse_mem_bind(struct memory_binding *memory, const char *text, bool *verbose,
                         struct error *error)
{
    static const struct spelling words[] = {{"none", TARGET_NONE},
                                            {"no", TARGET_NONE},
                                            {"local", TARGET_LOCAL},
                                            {"rank", TARGET_RANK},
                                            {"hbm", TARGET_HIGH_BANDWIDTH},
                                            {"interleave", TARGET_ALL_MAIN},
                                            {"prefer", PREFER},
                                            {"p", PREFER},
                                            {"nosort", NO_EFFECT},
                                            {0}};
    static const struct spelling lists[] = {{"map_mem", TARGET_MAP}, {"mask_mem", TARGET_MAP}, {0}};
    struct bind_syntax syntax = {
        .words = words,
        .lists = lists,
        .expectation =
            "none, local, prefer, rank, interleave, hbm, or map_mem: or mask_mem: with a list",
        .map = &memory->map,
        .meaning = -1};
    if (parse_bind(&syntax, text, verbose, error) < 0)
        return -1;
    if (syntax.prefer && syntax.meaning == TARGET_ALL_MAIN)
        return error_set(error, "prefer and interleave are two policies; keep one");

    if (syntax.meaning >= 0 || syntax.prefer)
        memory->target = syntax.meaning >= 0 ? syntax.meaning : TARGET_LOCAL;
    if (syntax.prefer)
        memory->policy = POLICY_PREFERRED;
    else if (syntax.meaning >= 0)
        memory->policy = memory->target == TARGET_ALL_MAIN ? POLICY_INTERLEAVE : POLICY_BIND;
    return 0;
}

int slurm_parse_gpu_bind(struct gpu_request *gpus, const char *text, bool *verbose,
                         struct error *error)
{
    static const struct spelling words[] = {
        {"none", GPU_BIND_NONE}, {"closest", GPU_BIND_CLOSEST}, {0}};
    static const struct spelling lists[] = {{"map_gpu", GPU_BIND_MAP},
                                            {"mask_gpu", GPU_BIND_MAP},
                                            {"map", GPU_BIND_MAP},
                                            {"mask", GPU_BIND_MAP},
                                            {"single", GPU_BIND_SINGLE},
                                            {"per_task", GPU_BIND_PER_RANK},
                                            {0}};
    struct bind_syntax syntax = {
        .words = words,
        .lists = lists,
        .expectation = "closest, single:N, per_task:N, none, or map_gpu: or mask_gpu: with a list",
        .map = &gpus->bind_map,
        .meaning = gpus->bind};
    if (parse_bind(&syntax, text, verbose, error) < 0)
        return -1;
    gpus->bind = syntax.meaning;
    gpus->stated |= gpus->bind != GPU_BIND_UNSTATED;
    if (gpus->bind != GPU_BIND_SINGLE && gpus->bind != GPU_BIND_PER_RANK)
        return 0;
    gpus->bind_count = hwloc_bitmap_first(id_map_at(&gpus->bind_map, 0));
    if (gpus->bind_map.count > 1 || gpus->bind_count == 0 || strchr(text, '*'))
        return error_set(error, "expected one count from 1 up after the colon, not \"%s\"", text);
    return 0;
}

/* One "[TYPE:]N", which is added to the count. */
static int add_gpu_count(struct gpu_need *need, int *count, const char *text, struct error *error)
{
    const char *colon = strrchr(text, ':');
    int length = colon ? (int)(colon - text) : 0, more;
    bool other_type =
        colon && *need->model &&
        ((int)strlen(need->model) != length || strncasecmp(need->model, text, length) != 0);
    if (other_type && !need->model_is_label)
        return error_set(error, "another option asks for the type %s; keep one type", need->model);
    if (other_type)
        SET_TEXT(need->model, "+"); /* a label that matches no model, so that all GPUs will do */
    else if (colon)
        snprintf(need->model, sizeof need->model, "%.*s", length, text);
    if (number_parse(colon ? colon + 1 : text, 0, MAX_RANKS - *count, &more, error) < 0)
        return -1;
    *count += more;
    return 0;
}

int slurm_parse_gpu_count(struct gpu_request *gpus, int *count, const char *text,
                          struct error *error)
{
    if (strchr(text, ',') && !gpus->need.model_is_label)
        return error_set(error, "a list is not supported; ask for GPUs of one type, not \"%s\"",
                         text);
    gpus->counted = gpus->stated = true;
    *count = 0;
    struct words items = {0};
    words_split(&items, text, ',');
    int status = 0;
    for (int i = 0; i < items.count && status == 0; i++)
        status = add_gpu_count(&gpus->need, count, items.list[i], error);
    words_clear(&items);
    return status;
}

/* What follows the resource's name in an item such as "gres/gpu:a100=2". NULL for another name. */
static const char *after_name(const char *item, const char *name)
{
    if (strncasecmp(item, "gres/", 5) == 0 || strncasecmp(item, "gres:", 5) == 0)
        item += 5;
    size_t length = strlen(name);
    return strncasecmp(item, name, length) == 0 && strchr(":=", item[length]) ? item + length
                                                                              : NULL;
}

/* Turns what follows a name, "[:TYPE][:N]" or "[:TYPE]=N", into "[TYPE:]N". */
static char *typed_count(const char *rest)
{
    const char *last = strrchr(rest, strchr(rest, '=') ? '=' : ':');
    if (!last || (*last == ':' && last[1 + strspn(last + 1, "0123456789")]))
        return *rest ? alloc_printf("%s:1", rest + 1) : alloc_string("1");
    return last == rest ? alloc_string(last + 1)
                        : alloc_printf("%.*s:%s", (int)(last - rest - 1), rest + 1, last + 1);
}

char *slurm_find_resource(const char *list, const char *name)
{
    struct words items = {0};
    words_split(&items, list, ',');
    char *found = NULL;
    for (int i = 0; i < items.count; i++) {
        const char *rest = after_name(items.list[i], name);
        if (!rest)
            continue;
        char *count = typed_count(rest), *earlier = found;
        found = alloc_printf("%s%s%s", earlier ? earlier : "", earlier ? "," : "", count);
        free(count);
        free(earlier);
    }
    words_clear(&items);
    return found;
}

bool slurm_is_resource(const char *item, const char *name)
{
    return after_name(item, name) != NULL;
}

int slurm_parse_gres(struct gpu_request *gpus, const char *text, struct error *error)
{
    char *count = slurm_find_resource(strcasecmp(text, "none") == 0 ? "gpu:0" : text, "gpu");
    int status = count ? slurm_parse_gpu_count(gpus, &gpus->need.per_host, count, error) : 1;
    free(count);
    return status;
}
