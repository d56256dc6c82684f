#include "placement/model/hostlist.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "base/text.h"

const char *hostlist_item_end(const char *at)
{
    for (bool in_brackets = false;; at++) {
        if (*at == '[' || *at == ']')
            in_brackets = *at == '[';
        else if (!isalnum((unsigned char)*at) && *at != '-' && *at != '_' && *at != '.' &&
                 !(in_brackets && *at == ','))
            return at;
    }
}

/* How many names an item stands for, or -1 when its brackets are malformed. */
static long long count_names(const char *at, const char *end)
{
    long long total = 1;
    for (; at < end; at++) {
        if (*at == ']')
            return -1;
        if (*at != '[')
            continue;
        long long choices = 0, first, last;
        do {
            at++;
            if (!number_scan_range(&at, &first, &last) || last > INT_MAX)
                return -1;
            choices += last - first + 1;
        } while (*at == ',');
        if (*at != ']')
            return -1;
        total = choices > MAX_RANKS || total > MAX_RANKS ? MAX_RANKS + 1 : total * choices;
    }
    return total;
}

struct expansion {
    hostlist_visitor *visit;
    void *context;
    const char *end;
    char name[MAX_HOST_NAME + 1];
};

/* Recurses once for each pair of brackets, which the length of a name bounds. */
static int visit_names(struct expansion *expansion, char *to, const char *at)
{
    const char *open = memchr(at, '[', expansion->end - at);
    to = mempcpy(to, at, (open ? open : expansion->end) - at);
    *to = '\0';
    if (!open)
        return expansion->visit(expansion->name, expansion->context);

    const char *close = strchr(open, ']');
    for (const char *range = open; range != close;) {
        int digits = (int)strspn(++range, "0123456789");
        long long first, last;
        number_scan_range(&range, &first, &last);
        for (long long number = first; number <= last; number++)
            if (visit_names(expansion, to + sprintf(to, "%0*lld", digits, number), close + 1) < 0)
                return -1;
    }
    return 0;
}

/* At least that of the longest name. */
static long long name_length(const char *at, const char *end)
{
    long long length = 0;
    for (; at < end; at++) {
        long long widest = 1;
        for (bool in_brackets = *at == '['; in_brackets; in_brackets = *at != ']') {
            long long digits = (long long)strspn(++at, "0123456789");
            widest = MAX(widest, digits);
            at += digits;
        }
        length += widest;
    }
    return length;
}

int hostlist_visit_item(const char *at, int room, hostlist_visitor *visit, void *context,
                        struct error *error)
{
    const char *end = hostlist_item_end(at);
    if (end == at)
        return error_set(error, "expected host names such as n[1-4],gpu07, made of letters, "
                                "digits, \"-\", \"_\" and \".\"");
    int shown = end - at < 80 ? (int)(end - at) : 80;
    long long count = count_names(at, end);
    if (count < 0)
        return error_set(error, "\"%.*s\" is not a host range; write one as n[1-4,7]", shown, at);
    if (count > room)
        return error_set(error, "\"%.*s\" goes past the limit of %d hosts", shown, at, MAX_RANKS);
    if (end - at > MAX_HOST_NAME && name_length(at, end) > MAX_HOST_NAME)
        return error_set(error, "\"%.*s...\" is longer than a host name's %d characters", shown, at,
                         MAX_HOST_NAME);
    struct expansion expansion = {visit, context, end};
    return visit_names(&expansion, expansion.name, at);
}

static int add_name(const char *name, void *names)
{
    words_add(names, alloc_string(name));
    return 0;
}

int hostlist_add_item(const char **at, struct words *names, struct error *error)
{
    /* A list may name a host once for each of its ranks. */
    if (hostlist_visit_item(*at, MAX_RANKS - names->count, add_name, names, error) < 0)
        return -1;
    *at = hostlist_item_end(*at);
    return 0;
}

static int read_bare_item(const char **at, struct words *names, struct error *error)
{
    const char *end = hostlist_item_end(*at);
    if (*end == '=' || *end == ':')
        return error_set(
            error,
            "this list takes host names without counts; give slots in --hosts or --hostfile");
    return hostlist_add_item(at, names, error);
}

static int read_line(hostlist_reader *read_item, const char **at, struct words *names,
                     struct error *error)
{
    while (!source_at_end(*at = source_skip_blanks(*at))) {
        if (**at == ',')
            ++*at;
        else if (read_item(at, names, error) < 0)
            return -1;
    }
    return 0;
}

/* Counts before anything is spelled out. Returns the range that passes the limit, or NULL. */
static const char *find_excess(const char *at, long long total)
{
    while (*at) {
        const char *end = hostlist_item_end(at);
        long long count = memchr(at, '[', end - at) ? count_names(at, end) : 0;
        if (count > 1 && (total += count) > MAX_HOSTS)
            return at;
        at = *at == '#' ? source_next_line(at) : MAX(end, at + 1);
    }
    return NULL;
}

/* On failure *at is at the fault. */
static int read_lines(hostlist_reader *read_item, const char **at, struct words *names,
                      struct error *error)
{
    const char *text = *at;
    int before = names->count;
    if ((*at = find_excess(text, before)))
        return error_set(error, "\"%.*s\" goes past the limit of %d hosts",
                         (int)MIN(hostlist_item_end(*at) - *at, 80), *at, MAX_HOSTS);
    for (*at = text; **at; *at = source_next_line(*at))
        if (read_line(read_item, at, names, error) < 0)
            return -1;
    *at = text;
    return names->count > before ? 0 : error_set(error, "no host is named, or none has a slot");
}

int hostlist_expand_with(hostlist_reader *read_item, const char *list, struct words *names,
                         struct error *error)
{
    struct source source;
    if (source_from_text(&source, "", list, error) < 0)
        return -1;
    int status = read_lines(read_item, &(const char *){source.text}, names, error);
    source_clear(&source);
    return status;
}

int hostlist_read_with(hostlist_reader *read_item, const char *path, struct words *names,
                       struct error *error)
{
    struct source source;
    if (source_read(&source, path, error) < 0)
        return -1;
    const char *at = source.text;
    int status = read_lines(read_item, &at, names, error);
    if (status < 0)
        source_locate(&source, at, error);
    source_clear(&source);
    return status;
}

int hostlist_expand(const char *list, struct words *names, struct error *error)
{
    return hostlist_expand_with(read_bare_item, list, names, error);
}

int hostlist_read(const char *path, struct words *names, struct error *error)
{
    return hostlist_read_with(read_bare_item, path, names, error);
}

/* The length of a name without the number at its end. */
static int stem_length(const char *name)
{
    enum { MOST_DIGITS = 9 };
    int length = (int)strlen(name), stem = length;
    while (stem > 0 && length - stem < MOST_DIGITS && isdigit((unsigned char)name[stem - 1]))
        stem--;
    return stem;
}

int hostlist_expand_dashed(const char *name, struct words *names, struct error *error)
{
    const char *last = name + stem_length(name);
    for (const char *dash = strchr(name, '-'); *last && dash; dash = strchr(dash + 1, '-')) {
        int stem = (int)(last - dash - 1), digits = (int)(dash - name) - stem;
        if (stem <= 0 || digits <= 0 || strncmp(name, dash + 1, stem) != 0 ||
            (int)strspn(name + stem, "0123456789") != digits)
            continue;
        char *range = alloc_printf("%.*s[%.*s-%s]", stem, name, digits, name + stem, last);
        int status = hostlist_expand(range, names, error);
        free(range);
        return status;
    }
    return 0;
}

static bool shares_stem(const char *name, const char *model, int stem)
{
    return name && model[stem] && stem_length(name) == stem && name[stem] &&
           strncmp(name, model, stem) == 0;
}

/* Returns the last of the names that a range from the first would spell. */
static char *const *range_end(char *const *first, int stem)
{
    int digits = (int)strlen(*first + stem);
    long number = strtol(*first + stem, NULL, 10);
    char *const *last = first;
    for (char next[24]; shares_stem(last[1], *first, stem); last++) {
        snprintf(next, sizeof next, "%0*ld", digits, ++number);
        if (strcmp(last[1] + stem, next) != 0)
            break;
    }
    return last;
}

char *hostlist_compress(const struct words *names)
{
    struct text list;
    FILE *out = text_open(&list);
    for (char *const *name = names->list; name && *name;) {
        const char *model = *name;
        int stem = stem_length(model);
        fputs(name == names->list ? "" : ",", out);
        if (!shares_stem(name[1], model, stem)) {
            fputs(*name++, out);
            continue;
        }
        fprintf(out, "%.*s", stem, model);
        for (char before = '['; shares_stem(*name, model, stem); before = ',') {
            char *const *last = range_end(name, stem);
            fprintf(out, "%c%s", before, *name + stem);
            if (last != name)
                fprintf(out, "-%s", *last + stem);
            name = last + 1;
        }
        fputc(']', out);
    }
    return text_close(&list);
}

/* An IP address has no short form. */
size_t host_name_short_length(const char *name)
{
    bool address = isdigit((unsigned char)*name) && !name[strspn(name, "0123456789.")];
    return strchrnul(name, address ? '\0' : '.') - name;
}

int host_name_order(const char *a, const char *b)
{
    size_t a_length = host_name_short_length(a), b_length = host_name_short_length(b);
    if (a_length != b_length)
        return a_length < b_length ? -1 : 1;
    return strncasecmp(a, b, a_length);
}

bool host_name_same(const char *a, const char *b)
{
    size_t length = host_name_short_length(a);
    return host_name_order(a, b) == 0 && (!a[length] || !b[length] || strcasecmp(a, b) == 0);
}

bool host_name_is_loopback(const char *name)
{
    return host_name_same(name, "localhost") || strcmp(name, "127.0.0.1") == 0;
}
