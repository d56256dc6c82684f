#include "base/source.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/bounds.h"
#include "base/pasted.h"

static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";
static const char NO_BREAK_SPACE[] = "\xC2\xA0";
static const size_t MAX_BYTES = (size_t)MAX_FILE_MIB << 20;

/* Takes over text, which has room for two more bytes. */
static int adopt(struct source *source, const char *name, char *text, size_t length,
                 struct error *error)
{
    text[length] = '\0';
    if (strlen(text) != length) {
        free(text);
        error_set(error, "%s:1:1: the file holds NUL bytes, so it is UTF-16 or binary", name);
        error->located = true;
        return error_add(error, "save it as plain text in UTF-8 or ASCII");
    }

    char *to = text;
    for (const char *from = text; *from; from++) {
        /* A file that was put after another has its mark further down. */
        if (*from == *BYTE_ORDER_MARK && (to == text || to[-1] == '\n') &&
            strncmp(from, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
            from += strlen(BYTE_ORDER_MARK) - 1;
        else if (*from != '\r')
            *to++ = *from;
        else if (from[1] != '\n' && from[1] != '\r')
            *to++ = '\n';
    }
    if (to == text || to[-1] != '\n')
        *to++ = '\n';
    *to = '\0';

    *source = (struct source){.name = alloc_string(name), .text = text};
    return 0;
}

/* Stops a little past the limit, since a pipe does not tell its size. */
static char *read_bounded(FILE *file, size_t *length)
{
    char *text = NULL;
    *length = 0;
    for (size_t room = 1 << 16;; room = room < MAX_BYTES ? 2 * room : room + 1) {
        text = alloc_checked(realloc(text, room + 2));
        *length += fread(text + *length, 1, room - *length, file);
        if (*length < room || *length > MAX_BYTES)
            return text;
    }
}

/* A pipe can be read once, but a command line may be parsed again. */
static struct source *piped;
static int piped_count;

static struct source copy_of(const struct source *source)
{
    return (struct source){alloc_string(source->name), alloc_string(source->text)};
}

int source_read(struct source *source, const char *path, struct error *error)
{
    for (int i = 0; i < piped_count; i++) {
        if (strcmp(piped[i].name, path) == 0) {
            *source = copy_of(&piped[i]);
            return 0;
        }
    }
    FILE *file = fopen(path, "re");
    if (!file)
        return error_set(error, "cannot read %s: %s", path, strerror(errno));

    struct stat status = {0};
    size_t length = fstat(fileno(file), &status) == 0 ? (size_t)status.st_size : 0;
    char *text = length <= MAX_BYTES ? read_bounded(file, &length) : NULL;
    int failure = ferror(file) ? errno : 0;
    fclose(file);

    if (text && !failure && length <= MAX_BYTES) {
        if (adopt(source, path, text, length, error) < 0)
            return -1;
        if (!S_ISREG(status.st_mode))
            APPEND(piped, piped_count, copy_of(source));
        return 0;
    }
    free(text);
    if (failure)
        return error_set(error, "cannot read %s: %s", path, strerror(failure));
    return error_set(error, "%s is larger than the limit of %d MiB", path, MAX_FILE_MIB);
}

int source_from_text(struct source *source, const char *name, const char *text, struct error *error)
{
    return adopt(source, name, alloc_printf("%s  ", text), strlen(text), error);
}

void source_clear(struct source *source)
{
    free(source->name);
    free(source->text);
    *source = (struct source){0};
}

const char *source_next_line(const char *at)
{
    return strchr(at, '\n') + 1;
}

const char *source_skip_blanks(const char *at)
{
    for (;;) {
        if (*at == ' ' || *at == '\t')
            at++;
        else if (at[0] == NO_BREAK_SPACE[0] && at[1] == NO_BREAK_SPACE[1])
            at += 2;
        else
            return at;
    }
}

bool source_accept(const char **at, const char *mark)
{
    *at = source_skip_blanks(*at);
    if (strncmp(*at, mark, strlen(mark)) != 0)
        return false;
    *at = source_skip_blanks(*at + strlen(mark));
    return true;
}

const char *source_word_end(const char *at, const char *stops)
{
    while (*at != '\n' && !strchr(stops, *at) && source_skip_blanks(at) == at)
        at++;
    return at;
}

bool source_at_end(const char *at)
{
    return *at == '\n' || *at == '#';
}

int source_line_number(const struct source *source, const char *at)
{
    int number = 0;
    for (const char *line = source->text; line <= at; line = source_next_line(line))
        number++;
    return number;
}

static bool continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

static int count_characters(const char *from, const char *to)
{
    int count = 0;
    for (; from < to; from++)
        count += !continues_character(*from);
    return count;
}

static void add_excerpt(const char *line, const char *at, struct error *error)
{
    enum { BEFORE = 70, WIDTH = 110 };
    const char *start = at - line > BEFORE ? at - BEFORE : line;
    while (continues_character(*start))
        start++;

    char excerpt[WIDTH + 4] = "";
    for (int i = 0; start[i] != '\n' && i < WIDTH + 3; i++) {
        if (i >= WIDTH && !continues_character(start[i]))
            break;
        excerpt[i] = start[i];
        if ((unsigned char)start[i] < ' ')
            excerpt[i] = ' ';
    }
    error_add(error, "%s", excerpt);
    error_add(error, "%*s^", count_characters(start, at), "");
}

int source_locate(const struct source *source, const char *at, struct error *error)
{
    if (error->located)
        return -1;
    const char *line = at;
    while (line > source->text && line[-1] != '\n')
        line--;

    /* The excerpt goes between the fact and the advice that follows it. */
    struct error plain = *error;
    const char *advice = strchrnul(plain.text, '\n');
    error_set(error, "%s:%d:%d: %.*s", source->name, source_line_number(source, at),
              count_characters(line, at) + 1, (int)(advice - plain.text), plain.text);
    error->located = true;
    if (*line != '\n')
        add_excerpt(line, at, error);
    if (*advice)
        error_add(error, "%s", source_skip_blanks(advice + 1));
    /* No-break spaces count as blanks here, and a comment is not the cause. */
    for (; !source_at_end(line) || (*line == '#' && line < at); line++)
        if (pasted_at(line) && source_skip_blanks(line) == line)
            return pasted_explain(line, error);
    return -1;
}

int source_error(const struct source *source, const char *at, struct error *error,
                 const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    error->located = false;
    return source_locate(source, at, error);
}
