#include "placement/model/host_slots.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "placement/model/hostlist.h"

enum { UNSTATED = -1 };

struct counts {
    int slots, max_slots;
};

static bool is_word(const char *at, const char *end, const char *word)
{
    return strlen(word) == (size_t)(end - at) && strncasecmp(at, word, end - at) == 0;
}

/* The count that one of Open MPI's keys sets, or NULL. */
static int *count_named(struct counts *counts, const char *at, const char *end)
{
    if (is_word(at, end, "slots") || is_word(at, end, "count") || is_word(at, end, "cpu"))
        return &counts->slots;
    if (is_word(at, end, "max_slots") || is_word(at, end, "max-slots"))
        return &counts->max_slots;
    return NULL;
}

static bool ends_item(const char *at)
{
    return *at == ',' || source_at_end(at) || source_skip_blanks(at) != at;
}

static int read_count(const char **at, int *count, struct error *error)
{
    const char *end = *at = source_skip_blanks(*at);
    long long number = number_scan(&end);
    if (number < 0 || !ends_item(end))
        return error_set(error, "expected a count of slots, as in \"n1:4\" or \"n1 slots=4\"");
    if (number > MAX_RANKS)
        return error_set(error, "this count is past the limit of %d slots", MAX_RANKS);
    if (*count != UNSTATED)
        return error_set(error, "this host's slots are counted twice; keep one count");
    *count = (int)number;
    *at = end;
    return 0;
}

/* Reads ":4", "4" and "slots=4 max_slots=8", up to the next host. */
static int read_counts(const char **at, struct counts *counts, struct error *error)
{
    for (;;) {
        const char *word = source_skip_blanks(*at), *end = hostlist_item_end(word);
        bool assigns = end > word && *source_skip_blanks(end) == '=';
        int *count = count_named(counts, word, end);
        *at = word;
        if (assigns && !count)
            return error_set(error,
                             "\"%.*s\" is not supported; a host takes only slots= and max_slots=",
                             (int)(end - word), word);
        if (!assigns && (is_word(word, end, "slots") || count == &counts->max_slots))
            return error_set(error, "expected \"%.*s=\" and a count", (int)(end - word), word);

        if (assigns)
            *at = source_skip_blanks(end) + 1;
        else if (*word == ':')
            *at = word + 1;
        else if (end == word || word + strspn(word, "0123456789") != end)
            return 0;
        if (read_count(at, assigns ? count : &counts->slots, error) < 0)
            return -1;
    }
}

static void append_counts(struct words *entries, int index, struct counts counts)
{
    char *name = entries->list[index];
    entries->list[index] = counts.max_slots == UNSTATED
                               ? alloc_printf("%s:%d", name, counts.slots)
                               : alloc_printf("%s:%d:%d", name, counts.slots, counts.max_slots);
    free(name);
}

static int read_item(const char **at, struct words *entries, struct error *error)
{
    const char *start = *at, *end = hostlist_item_end(start);
    if (*end == '@')
        return error_set(error, "a user name is not supported; set it in ~/.ssh/config");
    if (*source_skip_blanks(end) == '=')
        return error_set(error, "expected a host name first, as in \"n1 slots=4\"");
    int first = entries->count;
    struct counts counts = {UNSTATED, UNSTATED};
    if (hostlist_add_item(at, entries, error) < 0 || read_counts(at, &counts, error) < 0)
        return -1;

    if (counts.slots == UNSTATED)
        counts.slots = counts.max_slots;
    if (counts.max_slots != UNSTATED && counts.max_slots < counts.slots) {
        *at = start;
        return error_set(error, "max_slots=%d is below the %d slots; raise it", counts.max_slots,
                         counts.slots);
    }
    if (counts.slots == 0)
        words_truncate(entries, first);
    for (int i = first; i < entries->count && counts.slots != UNSTATED; i++)
        append_counts(entries, i, counts);
    return 0;
}

int host_slots_expand(const char *list, struct words *entries, struct error *error)
{
    return hostlist_expand_with(read_item, list, entries, error);
}

static int compare_names(const void *a, const void *b)
{
    return strcasecmp(*(char *const *)a, *(char *const *)b);
}

static bool repeats_a_bare_name(const struct words *entries, int first)
{
    const char **names = NULL;
    int count = 0;
    for (int i = first; i < entries->count; i++)
        if (!strchr(entries->list[i], ':'))
            APPEND(names, count, entries->list[i]);
    if (names)
        qsort(names, count, sizeof *names, compare_names);
    bool repeats = false;
    for (int i = 1; i < count && !repeats; i++)
        repeats = strcasecmp(names[i - 1], names[i]) == 0;
    free(names);
    return repeats;
}

void host_slots_count_mentions(struct words *entries, int first)
{
    for (int i = first; i < entries->count; i++)
        if (!strchr(entries->list[i], ':'))
            append_counts(entries, i, (struct counts){1, UNSTATED});
}

int host_slots_read(const char *path, struct words *entries, struct error *error)
{
    int first = entries->count;
    if (hostlist_read_with(read_item, path, entries, error) < 0)
        return -1;
    if (repeats_a_bare_name(entries, first))
        host_slots_count_mentions(entries, first);
    return 0;
}

struct host_entry host_entry_parse(const char *entry)
{
    const char *at = strchrnul(entry, ':');
    struct host_entry parsed = {.name = alloc_checked(strndup(entry, at - entry))};
    if (*at++ == ':') {
        parsed.slots = (int)number_scan(&at);
        if (*at++ == ':')
            parsed.max_slots = (int)number_scan(&at);
    }
    return parsed;
}
