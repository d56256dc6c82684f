#include "placement/mappers/order/syntax.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "base/sets.h"

static int parse_grid(struct rank_order *order, const char *text, bool fortran, struct error *error)
{
    int sizes[MAX_DIMENSIONS], count = 0;
    long long points = 1;
    for (const char *at = text;; at++) {
        long long size = number_scan(&at);
        if (size < 1 || (*at && !strchr("xX,", *at)))
            return error_set(error, "expected a grid such as 8x8x4, with sizes from 1, not \"%s\"",
                             text);
        if (count == MAX_DIMENSIONS)
            return error_set(error, "the grid %s is past the limit of %d dimensions", text,
                             MAX_DIMENSIONS);
        points *= size;
        if (points > MAX_RANKS)
            return error_set(error, "the grid %s is past the limit of %d ranks", text, MAX_RANKS);
        sizes[count++] = (int)size;
        if (!*at)
            break;
    }
    order->size = (int)points;
    order->grid.dimensions = count;
    for (int i = 0; i < count; i++)
        order->grid.sizes[i] = sizes[fortran ? count - 1 - i : i];
    return 0;
}

/* Reads one rank or range, and moves past it. */
static int read_ranks(struct rank_order *order, const char **at, hwloc_bitmap_t listed,
                      long long *highest, struct error *error)
{
    const char *start = *at, *end = source_word_end(start, ",#");
    long long first, last;
    if (!number_scan_range(at, &first, &last) || *at != end)
        return source_error(&order->file, start, error,
                            "expected a rank, or a rising range such as 0-7, between commas");
    if (last >= MAX_RANKS)
        return source_error(&order->file, start, error, "%.*s is past the limit of %d ranks",
                            (int)(end - start), start, MAX_RANKS);
    for (int rank = (int)first; rank <= last; rank++) {
        if (hwloc_bitmap_isset(listed, rank))
            return source_error(&order->file, start, error,
                                "rank %d is listed twice; list each rank once", rank);
        hwloc_bitmap_set(listed, rank);
        APPEND(order->ranks, order->size, rank);
    }
    if (last > *highest) {
        *highest = last;
        order->highest_at = start;
    }
    order->end_at = end;
    return 0;
}

static int read_file(struct rank_order *order, const char *path, struct error *error)
{
    if (source_read(&order->file, path, error) < 0)
        return -1;
    int status = 0;
    long long highest = -1;
    hwloc_bitmap_t listed = set_new();
    for (const char *at = order->file.text; *at && status == 0;) {
        at = source_skip_blanks(at);
        if (source_at_end(at))
            at = source_next_line(at);
        else if (*at == ',')
            at++;
        else
            status = read_ranks(order, &at, listed, &highest, error);
    }
    hwloc_bitmap_free(listed);
    if (status == 0 && order->size == 0)
        return source_error(&order->file, order->file.text, error,
                            "the file lists no rank; expected each rank once, as in 0,2,1,3");
    return status;
}

static bool skip_prefix(const char **text, const char *prefix)
{
    bool found = strncasecmp(*text, prefix, strlen(prefix)) == 0;
    *text += found ? strlen(prefix) : 0;
    return found;
}

int rank_order_parse(struct rank_order *order, const char *text, struct error *error)
{
    free(order->ranks);
    source_clear(&order->file);
    *order = (struct rank_order){0};
    if (skip_prefix(&text, "grid:"))
        return parse_grid(order, text, false, error);
    if (skip_prefix(&text, "grid-fortran:"))
        return parse_grid(order, text, true, error);
    if (skip_prefix(&text, "file:"))
        return read_file(order, text, error);
    return error_set(error, "expected grid:AxBxC, grid-fortran:AxBxC or file:FILE, not \"%s\"",
                     text);
}
