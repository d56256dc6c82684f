#include "launcher/backends/engine/frames.h"

#include <errno.h>
#include <poll.h>
#include <resolv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/numbers.h"

/* A line is MARK, the rank, a blank, the kind, "+" or "." for whether more follows, and base 64. */
#define MARK "@rankseat:"

enum {
    LONGEST_LINE = 1024, /* Slurm cuts longer ones */
    LONGEST_PIECE = 735,
    CHUNK = 1 << 16,
};

static bool write_line(const char *line, size_t size)
{
    for (ssize_t written; size > 0; line += written, size -= written) {
        written = write(STDERR_FILENO, line, size);
        if (written < 0 && errno != EAGAIN && errno != EINTR)
            return false;
        if (written < 0)
            poll(&(struct pollfd){STDERR_FILENO, POLLOUT}, 1, -1);
        written = written < 0 ? 0 : written;
    }
    return true;
}

bool frame_send(int rank, enum frame_kind kind, const void *bytes, size_t size)
{
    const unsigned char *rest = bytes;
    do {
        size_t piece = size < LONGEST_PIECE ? size : LONGEST_PIECE;
        char line[LONGEST_LINE];
        int length =
            snprintf(line, sizeof line, MARK "%d %c%c", rank, kind, piece < size ? '+' : '.');
        length += b64_ntop(rest, piece, line + length, sizeof line - length);
        line[length++] = '\n';
        if (!write_line(line, length))
            return false;
        rest += piece;
        size -= piece;
    } while (size > 0);
    return true;
}

bool frame_send_text(int rank, enum frame_kind kind, const char *text)
{
    return frame_send(rank, kind, text, strlen(text));
}

struct frame_reader {
    int ranks;
    frame_handler *handler;
    void *context;
    struct evbuffer *lines;
    struct evbuffer **unfinished; /* by rank */
};

struct frame_reader *frame_reader_create(int ranks, frame_handler *handler, void *context)
{
    struct frame_reader *reader = NEW(struct frame_reader, 1);
    *reader = (struct frame_reader){ranks, handler, context, alloc_checked(evbuffer_new()),
                                    NEW(struct evbuffer *, ranks)};
    return reader;
}

void frame_reader_destroy(struct frame_reader *reader)
{
    if (!reader)
        return;
    for (int rank = 0; rank < reader->ranks; rank++)
        if (reader->unfinished[rank])
            evbuffer_free(reader->unfinished[rank]);
    free(reader->unfinished);
    evbuffer_free(reader->lines);
    free(reader);
}

static void take_piece(struct frame_reader *reader, int rank, enum frame_kind kind, bool last,
                       const char *bytes, size_t size)
{
    struct evbuffer **whole = &reader->unfinished[rank];
    if (kind == FRAME_STDOUT || kind == FRAME_STDERR || (last && !*whole)) {
        reader->handler(reader->context, rank, kind, bytes, size);
        return;
    }
    *whole = *whole ? *whole : alloc_checked(evbuffer_new());
    evbuffer_add(*whole, bytes, size + last);
    if (!last)
        return;
    reader->handler(reader->context, rank, kind, (char *)evbuffer_pullup(*whole, -1),
                    evbuffer_get_length(*whole) - 1);
    evbuffer_free(*whole);
    *whole = NULL;
}

/* False for text that only looks like one. */
static bool take_frame(struct frame_reader *reader, const char *at)
{
    long long rank = number_scan(&at);
    if (rank < 0 || rank >= reader->ranks || at[0] != ' ' || !at[1] ||
        (at[2] != '+' && at[2] != '.'))
        return false;
    unsigned char bytes[LONGEST_LINE + 1];
    int size = b64_pton(at + 3, bytes, LONGEST_LINE);
    if (size < 0)
        return false;
    bytes[size] = '\0';
    take_piece(reader, (int)rank, at[1], at[2] == '.', (char *)bytes, size);
    return true;
}

/* The engine may have left a line of its own unfinished. */
static void take_line(struct frame_reader *reader, char *line)
{
    char *mark = strstr(line, MARK);
    bool framed = mark && take_frame(reader, mark + strlen(MARK));
    if (framed)
        *mark = '\0';
    if (*line || !framed)
        reader->handler(reader->context, -1, FRAME_ENGINE_TEXT, line, strlen(line));
}

bool frame_reader_read(struct frame_reader *reader, int fd)
{
    char chunk[CHUNK];
    ssize_t size = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk));
    if (size > 0)
        evbuffer_add(reader->lines, chunk, size);
    else if (evbuffer_get_length(reader->lines) > 0)
        evbuffer_add(reader->lines, "\n", 1);
    for (char *line; (line = evbuffer_readln(reader->lines, NULL, EVBUFFER_EOL_LF)); free(line))
        take_line(reader, line);
    return size > 0;
}
