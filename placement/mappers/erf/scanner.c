#include "placement/mappers/erf/scanner.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "placement/model/hostlist.h"

void scan_to(struct scanner *scanner, const char *at)
{
    scanner->at = source_skip_blanks(at);
}

int scan_offset(const struct scanner *scanner)
{
    return (int)(scanner->at - scanner->erf->source.text);
}

bool scan_accept(struct scanner *scanner, char mark)
{
    if (*scanner->at != mark)
        return false;
    scan_to(scanner, scanner->at + 1);
    return true;
}

int scan_unexpected(struct scanner *scanner, const char *expectation)
{
    const char *at = scanner->at;
    if (source_at_end(at))
        return scan_error(scanner, at, "expected %s, but the line ends", expectation);
    if (!isprint((unsigned char)*at))
        return scan_error(scanner, at,
                          "expected %s, but found a character that "
                          "is not plain ASCII; retype it",
                          expectation);
    int length = 1;
    while (length < 40 && isalnum((unsigned char)*at) && isalnum((unsigned char)at[length]))
        length++;
    return scan_error(scanner, at, "expected %s, but found \"%.*s\"", expectation, length, at);
}

int scan_expect(struct scanner *scanner, char mark, const char *expectation)
{
    return scan_accept(scanner, mark) ? 0 : scan_unexpected(scanner, expectation);
}

struct keyword scan_keyword(struct scanner *scanner)
{
    struct keyword keyword = {.at = scanner->at};
    const char *at = scanner->at;
    for (size_t length = 0; isalpha((unsigned char)*at) || *at == '-' || *at == '_'; at++)
        if (length < sizeof keyword.text - 1)
            keyword.text[length++] = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
    scan_to(scanner, at);
    return keyword;
}

int scan_number(struct scanner *scanner, const char *expectation, int *number)
{
    const char *end = scanner->at;
    long long value = number_scan(&end);
    if (value < 0)
        return scan_unexpected(scanner, expectation);
    if (value >= INT_MAX)
        return scan_error(
            scanner, scanner->at,
            "this number is too large; a job has at most %d ranks, and memory counts in MiB",
            MAX_RANKS);
    *number = (int)value;
    scan_to(scanner, end);
    return 0;
}

static int scan_span(struct scanner *scanner, const char *expectation, bool with_depth,
                     struct erf_span *span)
{
    const char *start = scanner->at;
    *span = (struct erf_span){.at = scan_offset(scanner), .kind = SPAN_RANGE};
    if (scan_accept(scanner, '*')) {
        span->kind = SPAN_ALL;
        return 0;
    }
    if (scan_number(scanner, expectation, &span->first) < 0)
        return -1;
    span->last = span->first;

    if (scan_accept(scanner, '-')) {
        if (scan_number(scanner, "the end of the range", &span->last) < 0)
            return -1;
        if (span->last < span->first)
            return scan_error(scanner, start, "a range must increase; write %d-%d", span->last,
                              span->first);
    } else if (with_depth && scan_accept(scanner, ':')) {
        int depth = 0;
        if (scan_number(scanner, "a depth, as in {0:4}", &depth) < 0)
            return -1;
        if (depth == 0 || depth > INT_MAX - span->first)
            return scan_error(scanner, start,
                              "a depth counts from 1 up to what "
                              "the node has, as in {0:4}");
        span->kind = SPAN_DEPTH;
        span->last = span->first + depth - 1;
    }
    return 0;
}

static void add_span(struct scanner *scanner, struct erf_span span, struct erf_list *list)
{
    if (list->count++ == 0)
        list->first = scanner->erf->span_count;
    APPEND(scanner->erf->spans, scanner->erf->span_count, span);
}

static int scan_group(struct scanner *scanner, const char *resource, struct erf_list *list)
{
    bool ranks = strcmp(resource, "rank") == 0;
    const char *expectation = ranks ? "a rank or a range of ranks" : "a number, a range or \"*\"";
    bool braced = scan_accept(scanner, '{');
    if (braced && *scanner->at == '}')
        return scan_error(scanner, scanner->at, "a group cannot be empty; name a %s%s", resource,
                          strcmp(resource, "GPU") == 0 ? ", or leave the key out for none" : "");

    struct erf_span span;
    bool first = true;
    do {
        if (ranks && *scanner->at == '*')
            return scan_unexpected(scanner, expectation);
        if (scan_span(scanner, expectation, !ranks, &span) < 0)
            return -1;
        if (span.kind != SPAN_RANGE && braced && (!first || *scanner->at == ','))
            return scan_error(scanner, erf_text(scanner->erf, span.at),
                              "%s must be a group by itself, as in {1,2},%s",
                              span.kind == SPAN_ALL ? "\"*\"" : "a depth",
                              span.kind == SPAN_ALL ? "*" : "{10:7}");
        span.opens_group = first;
        add_span(scanner, span, list);
        first = false;
    } while (braced && scan_accept(scanner, ','));
    return braced ? scan_expect(scanner, '}', "\",\" or the \"}\" that ends the group") : 0;
}

int scan_groups(struct scanner *scanner, const char *resource, struct erf_list *list)
{
    do {
        if (scan_group(scanner, resource, list) < 0)
            return -1;
    } while (scan_accept(scanner, ','));
    return 0;
}

static int scan_host(struct scanner *scanner, struct erf_span *span)
{
    int length = (int)(hostlist_item_end(scanner->at) - scanner->at);
    if (length == (int)strspn(scanner->at, "0123456789-"))
        return scan_span(scanner, "a host ID, a host name or \"*\"", false, span);
    *span = (struct erf_span){.at = scan_offset(scanner), .kind = SPAN_NAME};
    scan_to(scanner, scanner->at + length);
    return 0;
}

int scan_hosts(struct scanner *scanner, struct erf_list *list)
{
    do {
        bool braced = scan_accept(scanner, '{');
        do {
            struct erf_span span;
            if (scan_host(scanner, &span) < 0)
                return -1;
            add_span(scanner, span, list);
        } while (braced && scan_accept(scanner, ','));
        if (braced && scan_expect(scanner, '}', "\",\" or the \"}\" that ends the hosts") < 0)
            return -1;
    } while (scan_accept(scanner, ','));
    return 0;
}
