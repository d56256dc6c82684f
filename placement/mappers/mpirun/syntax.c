/* The values of --map-by, --rank-by, --bind-to and --cpu-set. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "base/sets.h"
#include "placement/mappers/mpirun/rank_file.h"
#include "placement/mappers/pinning/pin.h"
#include "placement/model/host_slots.h"

#define OBJECTS "package, numa, l3cache, l2cache, l1cache, core or hwthread"

const char *level_name(enum level level)
{
    static const char *const names[] = {
        [LEVEL_HOST] = "node",  [LEVEL_PACKAGE] = "package", [LEVEL_NUMA] = "numa",
        [LEVEL_L3] = "l3cache", [LEVEL_L2] = "l2cache",      [LEVEL_L1] = "l1cache",
        [LEVEL_CORE] = "core",  [LEVEL_THREAD] = "hwthread"};
    return names[level];
}

/* Open MPI takes a word's first letters for the word, and its plural too. */
static bool abbreviates(const char *text, const char *word, size_t fewest)
{
    size_t length = strlen(text);
    if (length == strlen(word) + 1 && strchr("sS", text[length - 1]))
        length--;
    return length >= fewest && strncasecmp(text, word, length) == 0;
}

/* The VALUE of "KEY=VALUE", or NULL. */
static const char *value_of(const char *text, const char *key)
{
    size_t length = strlen(key);
    return strncasecmp(text, key, length) == 0 && text[length] == '=' ? text + length + 1 : NULL;
}

static enum level object_named(const char *text)
{
    for (enum level level = LEVEL_PACKAGE; level <= LEVEL_THREAD; level++)
        if (abbreviates(text, level_name(level), 2))
            return level;
    if (abbreviates(text, "socket", 2) || abbreviates(text, "skt", 3))
        return LEVEL_PACKAGE;
    return abbreviates(text, "thread", 2) ? LEVEL_THREAD : LEVEL_UNSTATED;
}

/* Open MPI 4 also separates modifiers with commas, but a list of CPUs or a path may hold commas. */
static void split_fields(struct words *fields, const char *text)
{
    do {
        bool whole = value_of(text, "pe-list") || value_of(text, "file");
        size_t length = strcspn(text, whole ? ":" : ":,");
        if (length > 0 || fields->count == 0)
            words_add(fields, alloc_checked(strndup(text, length)));
        text += length;
    } while (*text++);
}

static int contradiction(const char *what, struct error *error)
{
    return error_set(error, "another %s was given already, and a job has one; keep one of them",
                     what);
}

/* Open MPI 4 has this object. */
static int check_not_board(const char *text, struct error *error)
{
    return abbreviates(text, "board", 2)
               ? error_unsupported(error, "rankseat supports " OBJECTS ", not \"board\"")
               : 0;
}

static int set_permission(enum permission *permission, enum permission value, const char *what,
                          struct error *error)
{
    if (*permission && *permission != value)
        return error_set(error, "%s is both allowed and forbidden; keep one", what);
    *permission = value;
    return 0;
}

static int set_scheme(struct mapping *mapping, enum scheme scheme, enum level level,
                      int ranks_per_object, struct error *error)
{
    if (mapping->scheme && (mapping->scheme != scheme || mapping->level != level ||
                            mapping->ranks_per_object != ranks_per_object))
        return contradiction("mapping", error);
    mapping->scheme = scheme;
    mapping->level = level;
    mapping->ranks_per_object = ranks_per_object;
    return 0;
}

static int set_width(struct mapping *mapping, const char *text, struct error *error)
{
    int width;
    if (number_parse(text, 1, MAX_CPUS, &width, error) < 0)
        return error_prefix(error, "CPUs for each rank");
    if (mapping->units_per_rank && mapping->units_per_rank != width)
        return contradiction("number of CPUs for each rank", error);
    mapping->units_per_rank = width;
    return 0;
}

int mapping_parse_cpu_set(struct mapping *mapping, const char *text, struct error *error)
{
    int *units = NULL, count = 0;
    struct words ranges = {0};
    words_split(&ranges, text, ',');
    hwloc_bitmap_t all = set_new(), range = set_new();
    int status = number_parse_set(text, all, error);
    for (int i = 0; i < ranges.count && status == 0; i++) {
        status = number_parse_set(ranges.list[i], range, error);
        FOR_EACH_ID (unit, range)
            APPEND(units, count, unit);
        if (count > hwloc_bitmap_weight(all))
            status = error_set(error, "\"%s\" names a CPU twice; name each once", text);
    }
    if (status == 0 && units && mapping->listed_units &&
        (count != mapping->listed_count ||
         memcmp(units, mapping->listed_units, count * sizeof *units) != 0))
        status = contradiction("list of CPUs", error);

    free(mapping->listed_units);
    mapping->listed_units = units;
    mapping->listed_count = count;
    hwloc_bitmap_free(all);
    hwloc_bitmap_free(range);
    words_clear(&ranges);
    return status;
}

int mapping_read_rank_file(struct mapping *mapping, const char *path, struct error *error)
{
    if (set_scheme(mapping, SCHEME_RANK_FILE, LEVEL_HOST, 0, error) < 0)
        return -1;
    if (mapping->rank_file)
        return strcmp(mapping->rank_file->source.name, path) == 0
                   ? 0
                   : contradiction("rank file", error);
    mapping->rank_file = rank_file_read(path, error);
    return mapping->rank_file ? 0 : -1;
}

static int parse_pattern(struct mapping *mapping, char **fields, struct error *error)
{
    if (!fields[0] || !fields[1])
        return error_set(error, "expected ppr:N:OBJECT, such as ppr:2:package");
    int count;
    if (number_parse(fields[0], 1, MAX_RANKS, &count, error) < 0)
        return error_prefix(error, "ppr:N:OBJECT");
    if (check_not_board(fields[1], error) < 0)
        return -1;
    enum level level = abbreviates(fields[1], "node", 2) ? LEVEL_HOST : object_named(fields[1]);
    if (!level)
        return error_set(error, "after ppr:%d:, expected node, " OBJECTS ", not \"%s\"", count,
                         fields[1]);
    return set_scheme(mapping, SCHEME_PATTERN, level, count, error);
}

static int parse_scheme(struct mapping *mapping, const char *text, struct error *error)
{
    if (!*text)
        return 0;
    if (value_of(text, "pe-list"))
        return mapping_parse_cpu_set(mapping, value_of(text, "pe-list"), error);
    if (abbreviates(text, "slot", 2))
        return set_scheme(mapping, SCHEME_FILL, LEVEL_HOST, 0, error);
    if (abbreviates(text, "node", 2))
        return set_scheme(mapping, SCHEME_NODE, LEVEL_HOST, 0, error);
    if (abbreviates(text, "rankfile", 2))
        return set_scheme(mapping, SCHEME_RANK_FILE, LEVEL_HOST, 0, error);
    if (object_named(text))
        return set_scheme(mapping, SCHEME_FILL, object_named(text), 0, error);
    if (abbreviates(text, "seq", 3))
        return set_scheme(mapping, SCHEME_SEQUENCE, LEVEL_HOST, 0, error);
    if (check_not_board(text, error) < 0)
        return -1;
    if (abbreviates(text, "dist", 4))
        return error_unsupported(error,
                                 "dist is not supported; \"rankseat run --gpus-per-task\" puts "
                                 "ranks beside their GPUs");
    return error_set(
        error,
        "expected slot, node, seq, ppr:N:OBJECT, pe-list=LIST, rankfile:file=FILE or an "
        "object (" OBJECTS "), not \"%s\"",
        text);
}

/* Hydra's OBJECT:N. */
static bool is_count(const char *text)
{
    return *text >= '0' && *text <= '9';
}

static int check_hydra_count(const char *text, struct error *error)
{
    if (strcmp(text, "1") == 0)
        return 0;
    return error_set(error,
                     "beside Open MPI's options, Hydra's :%s is supported only in -bind-to core:N "
                     "and hwthread:N",
                     text);
}

static int parse_mapping_modifier(struct mapping *mapping, const char *text, struct error *error)
{
    if (is_count(text))
        return check_hydra_count(text, error);
    if (value_of(text, "pe"))
        return set_width(mapping, value_of(text, "pe"), error);
    if (value_of(text, "pe-list"))
        return mapping_parse_cpu_set(mapping, value_of(text, "pe-list"), error);
    if (value_of(text, "file") && mapping->scheme == SCHEME_SEQUENCE)
        return mapping->turns.count
                   ? contradiction("sequence", error)
                   : host_slots_read(value_of(text, "file"), &mapping->turns, error);
    if (value_of(text, "file"))
        return mapping_read_rank_file(mapping, value_of(text, "file"), error);
    if (abbreviates(text, "oversubscribe", 2))
        return set_permission(&mapping->oversubscribe, PERMISSION_GIVEN, "oversubscribing", error);
    if (abbreviates(text, "nooversubscribe", 3))
        return set_permission(&mapping->oversubscribe, PERMISSION_DENIED, "oversubscribing", error);
    if (abbreviates(text, "inherit", 2) || abbreviates(text, "noinherit", 3))
        return error_unsupported(
            error,
            "%s is not supported, since spawned ranks follow no mapping; --universe N "
            "maps seats for them",
            text);

    if (abbreviates(text, "span", 2))
        mapping->span = true;
    else if (abbreviates(text, "nolocal", 3))
        mapping->avoids_launch_host = true;
    else if (abbreviates(text, "ordered", 2))
        mapping->ordered = true;
    else if (abbreviates(text, "hwtcpus", 2))
        mapping->thread_units = true;
    else if (abbreviates(text, "corecpus", 2))
        mapping->thread_units = false;
    else
        return error_set(error,
                         "after \":\", expected PE=N, span, oversubscribe, nooversubscribe, "
                         "nolocal, hwtcpus, corecpus, ordered or file=FILE, not \"%s\"",
                         text);
    return 0;
}

int mapping_parse_map_by(struct mapping *mapping, const char *text, struct error *error)
{
    if (!*text)
        return error_set(error, "the value is empty");
    struct words fields = {0};
    split_fields(&fields, text);
    bool pattern = strcasecmp(fields.list[0], "ppr") == 0;
    int status = pattern ? parse_pattern(mapping, fields.list + 1, error)
                         : parse_scheme(mapping, fields.list[0], error);
    for (int i = pattern ? 3 : 1; i < fields.count && status == 0; i++)
        status = parse_mapping_modifier(mapping, fields.list[i], error);
    words_clear(&fields);
    return status;
}

int mapping_parse_rank_by(struct mapping *mapping, const char *text, struct error *error)
{
    const char *modifier = strchr(text, ':');
    if (modifier && (abbreviates(modifier + 1, "span", 2) || abbreviates(modifier + 1, "fill", 2)))
        return error_unsupported(error, "%s after an object is not supported; write %s alone",
                                 modifier, modifier + 1);
    if (check_not_board(text, error) < 0)
        return -1;
    enum numbering numbering = NUMBER_CYCLE;
    enum level level = object_named(text);
    if (abbreviates(text, "slot", 2) || abbreviates(text, "fill", 2))
        numbering = NUMBER_FILL;
    else if (abbreviates(text, "node", 2) || abbreviates(text, "span", 2))
        numbering = NUMBER_SPAN;
    else if (!level)
        return error_set(
            error, "expected slot, node, fill, span or an object (" OBJECTS "), not \"%s\"", text);
    if (abbreviates(text, "slot", 2) || abbreviates(text, "node", 2))
        level = LEVEL_HOST;

    if (mapping->numbering &&
        (mapping->numbering != numbering || mapping->numbering_level != level))
        return contradiction("ranking", error);
    mapping->numbering = numbering;
    mapping->numbering_level = level;
    return 0;
}

static int parse_binding(struct mapping *mapping, const char *text, struct error *error)
{
    if (!*text || abbreviates(text, "cpu-list", 3))
        return 0;
    if (abbreviates(text, "user", 4) || abbreviates(text, "rr", 2))
        return error_set(
            error, "Hydra's %s cannot be combined with Open MPI's mapping; leave one of them out",
            text);
    if (check_not_board(text, error) < 0)
        return -1;
    enum level level = abbreviates(text, "none", 2) ? LEVEL_HOST : object_named(text);
    if (!level)
        return error_set(error, "expected none, " OBJECTS ", not \"%s\"", text);
    if (mapping->binding && mapping->binding != level)
        return contradiction("binding", error);
    mapping->binding = level;
    return 0;
}

static int parse_binding_modifier(struct mapping *mapping, const char *text, bool *report,
                                  struct error *error)
{
    if (is_count(text))
        return mapping->binding >= LEVEL_CORE ? set_width(mapping, text, error)
                                              : check_hydra_count(text, error);
    if (abbreviates(text, "overload-allowed", 2))
        return set_permission(&mapping->overload, PERMISSION_GIVEN, "overloading", error);
    if (abbreviates(text, "no-overload", 2))
        return set_permission(&mapping->overload, PERMISSION_DENIED, "overloading", error);

    if (abbreviates(text, "report", 2))
        *report = true;
    else if (abbreviates(text, "ordered", 2))
        mapping->ordered = true;
    else if (!abbreviates(text, "if-supported", 2)) /* Linux always is */
        return error_set(error,
                         "after \":\", expected overload-allowed, no-overload, if-supported, "
                         "report, or a count of cores or hwthreads, not \"%s\"",
                         text);
    return 0;
}

int mapping_parse_bind_to(struct mapping *mapping, const char *text, bool *report,
                          struct error *error)
{
    if (!*text)
        return error_set(error, "the value is empty");
    struct words fields = {0};
    split_fields(&fields, text);
    int status = parse_binding(mapping, fields.list[0], error);
    for (int i = 1; i < fields.count && status == 0; i++)
        status = parse_binding_modifier(mapping, fields.list[i], report, error);
    words_clear(&fields);
    return status;
}

static void clear_rules(struct mapping *mapping)
{
    free(mapping->listed_units);
    words_clear(&mapping->turns);
    pinning_clear(&mapping->pinning);
    rank_file_destroy(mapping->rank_file);
}

void mapping_clear(struct mapping *mapping)
{
    for (int app = 0; app < mapping->app_count; app++) {
        words_clear(&mapping->apps[app].hosts);
        if (mapping->apps[app].own)
            clear_rules(mapping->apps[app].own);
        free(mapping->apps[app].own);
    }
    free(mapping->apps);
    clear_rules(mapping);
    *mapping = (struct mapping){0};
}
