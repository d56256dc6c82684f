#include "moab/message.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* The number changes when the meaning of a message does. */
static const char MARK[] = "@rankseat-moab/1 ";

struct words message_create(const char *kind)
{
    struct words message = {0};
    words_add(&message, alloc_string(kind));
    return message;
}

bool message_is(const struct words *message, const char *kind)
{
    return message->count > 0 && strcmp(message->list[0], kind) == 0;
}

void message_add(struct words *message, const char *key, const char *value)
{
    if (value)
        words_add(message, alloc_printf("%s=%s", key, value));
}

void message_printf(struct words *message, const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *value = alloc_vprintf(format, arguments);
    va_end(arguments);
    message_add(message, key, value);
    free(value);
}

const char *message_next(const struct words *message, const char *key, int *index)
{
    size_t length = strlen(key);
    while (*index < message->count) {
        const char *word = message->list[(*index)++];
        if (strncmp(word, key, length) == 0 && word[length] == '=')
            return word + length + 1;
    }
    return NULL;
}

const char *message_text(const struct words *message, const char *key)
{
    int index = 0;
    return message_next(message, key, &index);
}

long long message_number(const struct words *message, const char *key, long long otherwise)
{
    const char *value = message_text(message, key);
    return value ? strtoll(value, NULL, 10) : otherwise;
}

char *message_encode(const struct words *message)
{
    struct text line;
    FILE *out = text_open(&line);
    for (int i = 0; i < message->count; i++) {
        fputs(i > 0 ? " " : "", out);
        for (const unsigned char *at = (unsigned char *)message->list[i]; *at; at++) {
            if (*at <= ' ' || *at == '%')
                fprintf(out, "%%%02x", *at);
            else
                putc_unlocked(*at, out);
        }
    }
    return text_close(&line);
}

static void decode_word(char *word)
{
    for (const char *at = word; *at; at++) {
        if (*at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            *word++ = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        } else {
            *word++ = *at;
        }
    }
    *word = '\0';
}

struct words message_decode(const char *line)
{
    struct words message = {0};
    words_split(&message, line, ' ');
    for (int i = 0; i < message.count; i++)
        decode_word(message.list[i]);
    return message;
}

void message_put(struct evbuffer *stream, const struct words *message)
{
    char *line = message_encode(message);
    evbuffer_add_printf(stream, "%s%s\n", MARK, line);
    free(line);
}

bool message_take(struct evbuffer *stream, struct words *message, char **remark)
{
    for (char *line; (line = evbuffer_readln(stream, NULL, EVBUFFER_EOL_CRLF));) {
        const char *mark = strstr(line, MARK);
        if (mark) {
            *message = message_decode(mark + strlen(MARK));
            free(line);
            return true;
        }
        if (*line) {
            free(*remark);
            *remark = alloc_printf("%.200s", line);
        }
        free(line);
    }
    return false;
}
