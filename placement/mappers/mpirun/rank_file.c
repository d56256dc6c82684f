#include "placement/mappers/mpirun/rank_file.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "placement/mappers/mpirun/slot_list.h"

/* Moves past the word and the blanks after it, if it is there. */
static bool skip(const char **at, const char *word)
{
    if (strncasecmp(*at, word, strlen(word)) != 0)
        return false;
    *at = source_skip_blanks(*at + strlen(word));
    return true;
}

static int expected(const struct source *source, const char *at, const char *what,
                    struct error *error)
{
    source_error(source, at, error, "expected %s", what);
    return error_add(error, "a line reads like: rank 0=n1 slot=1:0-2");
}

static int read_host(const struct source *source, const char *at, struct rank_line *line,
                     struct error *error)
{
    line->host = at;
    line->host_end = source_word_end(at, "#=,;\"'");
    line->host_index = -1;
    if (line->host_end == at || *line->host_end == '=')
        return expected(source, at, "the name of a host", error);
    if (line->host_end - at > MAX_HOST_NAME)
        return source_error(source, at, error, "a host name is at most %d bytes", MAX_HOST_NAME);
    if (*at != '+')
        return 0;
    long long index = skip(&at, "+n") ? number_scan(&at) : -1;
    if (index < 0 || index >= MAX_HOSTS || at != line->host_end)
        return expected(source, line->host, "+nN for the job's Nth host, from +n0", error);
    line->host_index = (int)index;
    return 0;
}

static int read_line(const struct source *source, const char *at, struct rank_line *line,
                     struct error *error)
{
    *line = (struct rank_line){.start = at};
    if (!skip(&at, "rank"))
        return expected(source, at, "\"rank\"", error);
    const char *number = at;
    long long rank = number_scan(&at);
    if (rank < 0)
        return expected(source, at, "the number of a rank", error);
    if (rank >= MAX_RANKS)
        return source_error(source, number, error, "a job has at most %d ranks", MAX_RANKS);
    line->rank = (int)rank;

    at = source_skip_blanks(at);
    if (!skip(&at, "="))
        return expected(source, at, "\"=\" and a host", error);
    if (read_host(source, at, line, error) < 0)
        return -1;
    at = source_skip_blanks(line->host_end);
    if (source_at_end(at))
        return 0;
    if (!(skip(&at, "slots") || skip(&at, "slot")) || !skip(&at, "="))
        return expected(source, at, "\"slot=\"", error);
    line->slots = at;
    return slot_list_read(source, at, NULL, false, NULL, error);
}

static int compare_lines(const void *a, const void *b)
{
    const struct rank_line *left = a, *right = b;
    return left->rank != right->rank ? left->rank - right->rank : (int)(left->start - right->start);
}

static int read_lines(struct rank_file *file, struct error *error)
{
    const struct source *source = &file->source;
    FOR_EACH_LINE (start, source) {
        const char *at = source_skip_blanks(start);
        struct rank_line line;
        if (source_at_end(at))
            continue;
        if (read_line(source, at, &line, error) < 0)
            return -1;
        APPEND(file->lines, file->count, line);
    }
    if (!file->lines)
        return expected(source, source->text, "a line for each rank, but there is none", error);

    qsort(file->lines, file->count, sizeof *file->lines, compare_lines);
    for (int rank = 0; rank < file->count; rank++) {
        const struct rank_line *line = &file->lines[rank];
        if (line->rank < rank)
            return source_error(source, line->start, error,
                                "rank %d is on line %d already; keep one", line->rank,
                                source_line_number(source, line[-1].start));
        if (line->rank > rank)
            return source_error(source, line->start, error,
                                "there is a rank %d, but no rank %d; number the ranks from 0",
                                line->rank, rank);
    }
    return 0;
}

struct rank_file *rank_file_read(const char *path, struct error *error)
{
    struct rank_file *file = NEW(struct rank_file, 1);
    if (source_read(&file->source, path, error) == 0 && read_lines(file, error) == 0)
        return file;
    rank_file_destroy(file);
    return NULL;
}

void rank_file_destroy(struct rank_file *file)
{
    if (!file)
        return;
    source_clear(&file->source);
    free(file->lines);
    free(file);
}

char *rank_line_host(const struct rank_line *line)
{
    return alloc_checked(strndup(line->host, line->host_end - line->host));
}

void rank_file_hosts(const struct rank_file *file, struct words *names)
{
    for (int rank = 0; rank < file->count; rank++)
        if (file->lines[rank].host_index >= 0)
            return;
    for (int rank = 0; rank < file->count; rank++)
        words_add(names, rank_line_host(&file->lines[rank]));
}
