#include "placement/lsf/resources.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "placement/lsf/selection.h"

enum { DEEPEST_BRACES = 2 };

bool lsf_resources_simple(const char *text)
{
    for (bool in_section = false; *text; text++) {
        if (*text == '[' || *text == ']')
            in_section = *text == '[';
        else if (!in_section && strchr("{|", *text))
            return false;
    }
    return true;
}

static bool is_legacy(const char *name)
{
    return strcasecmp(name, "ngpus_shared") == 0 || strcasecmp(name, "ngpus_excl_t") == 0 ||
           strcasecmp(name, "ngpus_excl_p") == 0;
}

static int read_gpu_count(const struct lsf_reader *reader, const char *name, const char *value,
                          struct gpu_need *need)
{
    bool legacy_site = reader->site->syntax == LSF_LEGACY;
    if (is_legacy(name) && !legacy_site)
        return error_set(reader->error, "%s needs LSB_GPU_NEW_SYNTAX=N; write ngpus_physical",
                         name);
    if (!is_legacy(name) && legacy_site)
        return error_set(
            reader->error,
            "%s needs LSB_GPU_NEW_SYNTAX=Y or extend; write ngpus_shared or ngpus_excl_p", name);
    if (lsf_parse_count(reader, value, need) < 0)
        return error_prefix(reader->error, "%s", name);

    need->counts_shares = strcasecmp(name, "ngpus_shared") == 0;
    reader->request->stated = true;
    /* CUDA has dropped the exclusive-thread mode. */
    reader->request->exclusive_process |=
        is_legacy(name) && !need->counts_shares && gpu_need_counted(need);
    return 0;
}

static int read_memory(const struct lsf_reader *reader, const char *value, struct gpu_term *term)
{
    const char *scope = value;
    term->host_mib = lsf_scan_mib(&scope, reader->site->unit);
    bool per_task = strcasecmp(scope, "/task") == 0;
    if (term->host_mib < 0 ||
        (*scope && !per_task && strcasecmp(scope, "/host") != 0 && strcasecmp(scope, "/job") != 0))
        return error_set(reader->error,
                         "mem: expected a size, alone or with /host, /task or /job, not \"%s\"",
                         value);
    if (per_task)
        error_set(warnings_add(reader->warnings),
                  "rusage[mem=%s] only asks for hosts with the memory of one task", value);
    return 0;
}

static int read_usage(const struct lsf_reader *reader, const char *name, const char *value,
                      struct gpu_term *term)
{
    int key = lsf_key_find(name);
    if (is_legacy(name) || strcasecmp(name, "ngpus_physical") == 0)
        return read_gpu_count(reader, name, value, &term->need);
    if (key == KEY_GMEM || key == KEY_GMODEL || key == KEY_GLINK || key == KEY_NVLINK ||
        key == KEY_GVENDOR || key == KEY_MIG)
        return lsf_key_apply(reader, key, value, &term->need);
    if (key >= 0)
        return error_set(reader->error, "%s does not go in rusage; give it %s", name,
                         key == KEY_GTILE ? "in span[]" : "with --gpu");
    if (strncasecmp(name, "ngpu", 4) == 0)
        return error_set(reader->error, "there is no resource %s; write ngpus_physical", name);
    if (strcasecmp(name, "mem") == 0)
        return read_memory(reader, value, term);
    error_set(warnings_add(reader->warnings),
              "rusage[%s] has no effect, since only a scheduler keeps such a resource", name);
    return 0;
}

static int read_span(const struct lsf_reader *reader, const char *name, const char *value,
                     struct gpu_term *term)
{
    if (strcasecmp(name, "gtile") == 0)
        return lsf_key_apply(reader, KEY_GTILE, value, &term->need);
    if (strcasecmp(name, "ptile") == 0)
        return number_parse(value, 1, MAX_RANKS, &term->ranks_per_host, reader->error) < 0
                   ? error_prefix(reader->error, "ptile")
                   : 0;
    term->one_host = strcmp(value, "1") == 0;
    if (strcasecmp(name, "hosts") == 0 && (term->one_host || strcmp(value, "-1") == 0))
        return 0;
    return error_set(reader->error, "span[] takes ptile=N, gtile=N and hosts=1, not %s=%s", name,
                     value);
}

static void note_idle_affinity(const struct lsf_reader *reader, const char *part, int length)
{
    error_set(warnings_add(reader->warnings),
              "affinity[]: %.*s has no effect; see --mem-bind, -m and --when-busy", length, part);
}

/* "core(N,...)*M:cpubind=...". A rank's M subtasks share its seat. */
static int read_affinity(const struct lsf_reader *reader, char *body, struct gpu_term *term)
{
    const char *unit = words_trim(strsep(&body, ":")), *at = unit + strcspn(unit, "( ");
    bool cores = at - unit == 4 && strncasecmp(unit, "core", 4) == 0,
         threads = at - unit == 6 && strncasecmp(unit, "thread", 6) == 0;
    long long count = source_accept(&at, "(") ? number_scan(&at) : -1;
    const char *close = strrchr(at, ')');
    if (close && source_accept(&at, ",")) {
        note_idle_affinity(reader, at, (int)(close - at));
        at = close;
    }
    count = !source_accept(&at, ")")               ? -1
            : source_accept(&at, "*") && count > 0 ? count * number_scan(&at)
                                                   : count;
    if (!(cores || threads) || count < 1 || count > MAX_CPUS || *at)
        return error_set(reader->error,
                         "affinity[] takes core(N) or thread(N), not \"%s\"; for more there are "
                         "-c and --cpu-bind",
                         unit);
    term->cores = cores ? (int)count : 0;
    term->threads = threads ? (int)count : 0;
    for (char *clause; (clause = strsep(&body, ":"));)
        if (*(clause = words_trim(clause)) &&
            strcasecmp(clause, cores ? "cpubind=core" : "cpubind=thread") != 0)
            note_idle_affinity(reader, clause, (int)strlen(clause));
    return 0;
}

typedef int item_reader(const struct lsf_reader *reader, const char *name, const char *value,
                        struct gpu_term *term);

/* Commas and colons separate the items. Real scripts have empty items. */
static int read_items(const struct lsf_reader *reader, char *body, item_reader *read_item,
                      struct gpu_term *term)
{
    if (strstr(body, "||"))
        return error_set(
            reader->error,
            "\"||\" is not supported within brackets; write {rusage[...]} || {rusage[...]}");
    for (char *item; (item = strsep(&body, ",:"));) {
        const char *name = words_trim(strsep(&item, "="));
        if (*name && !item)
            return error_set(reader->error, "expected NAME=VALUE, not \"%s\"", name);
        if (item && read_item(reader, name, words_trim(item), term) < 0)
            return -1;
    }
    return 0;
}

static int read_section(const struct lsf_reader *reader, const char *name, char *body,
                        struct gpu_term *term)
{
    if (strcasecmp(name, "rusage") == 0)
        return read_items(reader, body, read_usage, term);
    if (strcasecmp(name, "span") == 0)
        return read_items(reader, body, read_span, term);
    if (strcasecmp(name, "select") == 0) {
        char *both = term->selection ? alloc_printf("(%s) && (%s)", term->selection, body)
                                     : alloc_string(body);
        free(term->selection);
        term->selection = both;
        return lsf_selection_check(body, reader->error) < 0
                   ? -1
                   : lsf_selection_check(both, reader->error);
    }
    if (strcasecmp(name, "affinity") == 0)
        return read_affinity(reader, body, term);
    if (strcasecmp(name, "order") != 0 && strcasecmp(name, "same") != 0 &&
        strcasecmp(name, "cu") != 0)
        return error_set(reader->error,
                         "expected select[], rusage[], span[] or affinity[], not %s[]", name);
    error_set(warnings_add(reader->warnings),
              "%s[] has no effect, since hosts are taken in the order given", name);
    return 0;
}

static int read_sections(const struct lsf_reader *reader, const char **at, int ranks,
                         struct gpu_choice *choice)
{
    APPEND(choice->terms, choice->count, (struct gpu_term){.ranks = ranks, .need.together = true});
    struct gpu_term *term = &choice->terms[choice->count - 1];
    do {
        const char *open = *at + strcspn(*at, "[]{}|+"),
                   *close = *open == '[' ? strchr(open, ']') : NULL;
        if (!close)
            return lsf_unexpected(*at, "a section such as rusage[ngpus_physical=1]", reader->error);
        char *name = alloc_checked(strndup(*at, open - *at)),
             *body = alloc_checked(strndup(open + 1, close - open - 1));
        int status = read_section(reader, words_trim(name), body, term);
        free(name);
        free(body);
        if (status < 0)
            return -1;
        *at = source_skip_blanks(close + 1);
    } while (isalpha((unsigned char)**at));

    const struct gpu_need *need = &term->need;
    if (!gpu_need_counted(need) && (need->mib || *need->model || need->linked || need->vendors))
        return error_set(
            reader->error,
            "gmem, gmodel and glink describe the GPUs of ngpus_physical; add that to rusage[]");
    return 0;
}

/* Terms joined by "+", each "N*{sections}"; or sections alone. Either may stand in braces. */
static int read_terms(const struct lsf_reader *reader, const char **at, struct gpu_choice *choice,
                      int depth, int ranks)
{
    if (isalpha((unsigned char)**at))
        return read_sections(reader, at, ranks, choice);
    do {
        if (choice->count > 0 && choice->terms[choice->count - 1].ranks == 0)
            return error_set(reader->error,
                             "only the last term of a compound request may lack its \"N*\"");
        long long multiplier = number_scan(at);
        if (multiplier == 0 || multiplier > MAX_RANKS ||
            (multiplier > 0 && !source_accept(at, "*")))
            return lsf_unexpected(*at, "a count of ranks from 1 up, and \"*\"", reader->error);
        if (ranks || depth == DEEPEST_BRACES || !source_accept(at, "{"))
            return lsf_unexpected(*at, "a section such as rusage[ngpus_physical=1]", reader->error);
        if (read_terms(reader, at, choice, depth + 1, multiplier > 0 ? (int)multiplier : 0) < 0)
            return -1;
        if (!source_accept(at, "}"))
            return lsf_unexpected(
                *at,
                strncmp(*at, "||", 2) == 0 ? "\"}\", since alternatives do not nest," : "\"}\"",
                reader->error);
    } while (source_accept(at, "+"));
    return 0;
}

static int read_delay(const struct lsf_reader *reader, const char **at, long long *delay)
{
    long long minutes = source_accept(at, "@") ? number_scan(at) : *delay;
    if (minutes < *delay || (minutes > 0 && reader->request->choice_count == 1))
        return error_set(
            reader->error,
            "\"@MINUTES\" cannot follow the first alternative, and the minutes must not decrease");
    reader->request->choices[reader->request->choice_count - 1].delay_minutes = minutes;
    *delay = minutes;
    return 0;
}

int lsf_resources_parse(const struct lsf_reader *reader, const char *text)
{
    struct gpu_request *request = reader->request;
    const char *at = source_skip_blanks(text);
    long long delay = 0;
    do {
        APPEND(request->choices, request->choice_count, (struct gpu_choice){0});
        if (read_terms(reader, &at, &request->choices[request->choice_count - 1], 0, 0) < 0 ||
            read_delay(reader, &at, &delay) < 0)
            return -1;
    } while (source_accept(&at, "||"));
    return *at ? lsf_unexpected(at, "\"||\" or the end", reader->error) : 0;
}
