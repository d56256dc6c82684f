#include "placement/mappers/slurm/multi_prog.h"

#include <string.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "base/sets.h"
#include "base/text.h"

static int read_ranks(struct request *request, const struct source *source, const char **at,
                      struct error *error)
{
    if (**at == '*') {
        request->other_ranks_app = request->app_count;
        ++*at;
        return 0;
    }
    for (int offset = 0;; *at = source_skip_blanks(*at + 1)) {
        const char *start = *at;
        long long first, last;
        if (!number_scan_range(at, &first, &last))
            return source_error(source, start, error,
                                "expected ranks such as 0,2-5 or \"*\", and then a program");
        if (last >= MAX_RANKS || offset + last - first >= MAX_RANKS)
            return source_error(source, start, error, "this goes past the limit of %d ranks",
                                MAX_RANKS);
        APPEND(request->spans, request->span_count,
               (struct app_span){(int)first, (int)last, request->app_count, offset});
        offset += (int)(last - first + 1);
        if (**at != ',')
            return 0;
    }
}

/* named holds the ranks of earlier lines. */
static int read_line(struct request *request, const struct source *source, const char *line,
                     hwloc_bitmap_t named, struct error *error)
{
    if (request->other_ranks_app >= 0)
        return source_error(source, line, error,
                            "nothing may follow the line for \"*\"; move that to the end");
    const char *at = line;
    int first_span = request->span_count;
    if (read_ranks(request, source, &at, error) < 0)
        return -1;
    for (const struct app_span *span = request->spans + first_span;
         span != request->spans + request->span_count; span++) {
        for (int rank = span->first; rank <= span->last; rank++) {
            if (hwloc_bitmap_isset(named, rank))
                return source_error(source, line, error,
                                    "rank %d already has a program; name each rank once", rank);
            hwloc_bitmap_set(named, rank);
        }
    }
    if (source_skip_blanks(at) == at || source_at_end(source_skip_blanks(at)))
        return source_error(source, at, error, "expected a space and a program after the ranks");
    APPEND(request->apps, request->app_count, (struct words){0});
    return words_parse(&request->apps[request->app_count - 1], source, at, error);
}

int multi_prog_read(struct request *request, const char *path, char *const *arguments,
                    struct error *error)
{
    struct source source;
    if (source_read(&source, path, error) < 0)
        return -1;

    int status = 0;
    hwloc_bitmap_t named = set_new();
    request->other_ranks_app = -1;
    FOR_EACH_LINE (line, &source) {
        const char *start = source_skip_blanks(line);
        if (status == 0 && !source_at_end(start))
            status = read_line(request, &source, start, named, error);
    }
    if (status == 0 && request->app_count == 0)
        status = source_error(&source, source.text, error,
                              "the file names no program; add a line such as \"0-3 ./app\"");
    for (int app = 0; app < request->app_count; app++)
        words_add_copies(&request->apps[app], arguments);
    if (!request->step.ranks && !request->step.ranks_per_host && request->other_ranks_app < 0)
        request->step.ranks = hwloc_bitmap_last(named) + 1;
    hwloc_bitmap_free(named);
    source_clear(&source);
    return status;
}

/* Under "*", Slurm counts from rank 0. */
static int offset_on_line(const struct request *request, int rank)
{
    for (const struct app_span *span = request->spans; span != request->spans + request->span_count;
         span++)
        if (rank >= span->first && rank <= span->last)
            return span->offset + rank - span->first;
    return rank;
}

void multi_prog_command(const struct request *request, int app, int rank, struct words *words)
{
    for (int i = 0; i < request->apps[app].count; i++) {
        struct text built;
        FILE *stream = text_open(&built);
        for (const char *at = request->apps[app].list[i]; *at; at++) {
            if (i > 0 && at[0] == '%' && (at[1] == 't' || at[1] == 'o'))
                fprintf(stream, "%d", *++at == 't' ? rank : offset_on_line(request, rank));
            else
                fputc(*at, stream);
        }
        words_add(words, text_close(&built));
    }
}

bool multi_prog_has_fields(const struct request *request)
{
    for (const struct words *app = request->apps; app != request->apps + request->app_count; app++)
        for (int i = 1; i < app->count; i++)
            if (strstr(app->list[i], "%t") || strstr(app->list[i], "%o"))
                return true;
    return false;
}
