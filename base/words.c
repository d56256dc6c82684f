#include "base/words.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/pasted.h"
#include "base/text.h"

void words_add(struct words *words, char *word)
{
    int with_terminator = words->list ? words->count + 1 : 0;
    if (!words->list)
        APPEND(words->list, with_terminator, NULL);
    APPEND(words->list, with_terminator, NULL);
    words->list[words->count++] = word;
}

void words_add_copies(struct words *words, char *const *list)
{
    for (; list && *list; list++)
        words_add(words, alloc_string(*list));
}

void words_truncate(struct words *words, int count)
{
    while (words->count > count) {
        free(words->list[--words->count]);
        words->list[words->count] = NULL;
    }
}

void words_clear(struct words *words)
{
    words_truncate(words, 0);
    free(words->list);
    *words = (struct words){0};
}

bool words_contain(const struct words *words, const char *word)
{
    for (int i = 0; i < words->count; i++)
        if (strcmp(words->list[i], word) == 0)
            return true;
    return false;
}

bool words_equal(const struct words *a, const struct words *b)
{
    if (a->count != b->count)
        return false;
    for (int i = 0; i < a->count; i++)
        if (strcmp(a->list[i], b->list[i]) != 0)
            return false;
    return true;
}

void words_split(struct words *words, const char *text, char separator)
{
    for (const char *end;; text = end + 1) {
        end = strchrnul(text, separator);
        words_add(words, alloc_checked(strndup(text, end - text)));
        if (!*end)
            return;
    }
}

char *words_trim(char *word)
{
    word += source_skip_blanks(word) - word;
    char *end = word;
    for (char *at = word; *at; at += source_skip_blanks(at + 1) - at)
        if (!isspace((unsigned char)*at))
            end = at + 1;
    *end = '\0';
    return word;
}

/* Within a word, the closing single quote is an apostrophe. */
static bool meant_as_quote(const char *start, const char *at)
{
    static const char apostrophe[] = "\u2019";
    return pasted_is_quote(at) &&
           (at == start || at[-1] == '=' || strncmp(at, apostrophe, strlen(apostrophe)) != 0);
}

/* Returns the end of the word, or NULL with *open at a look-alike or a quote that is not closed. */
static const char *unquote_word(const char *at, FILE *word, const char **open)
{
    *open = NULL;
    for (const char *start = at; *at != '\n' && (*open || source_skip_blanks(at) == at); at++) {
        if (!*open && (meant_as_quote(start, at) || pasted_is_unseen(at))) {
            *open = at;
            return NULL;
        }
        bool escapes =
            *at == '\\' && at[1] != '\n' && (!*open || (**open == '"' && strchr("\"\\$`", at[1])));
        if (escapes)
            fputc(*++at, word);
        else if (*open && *at == **open)
            *open = NULL;
        else if (!*open && (*at == '\'' || *at == '"'))
            *open = at;
        else
            fputc(*at, word);
    }
    return *open ? NULL : at;
}

int words_parse(struct words *words, const struct source *source, const char *at,
                struct error *error)
{
    while (!source_at_end(at = source_skip_blanks(at))) {
        struct text built;
        const char *open;
        FILE *stream = text_open(&built);
        at = unquote_word(at, stream, &open);
        words_add(words, text_close(&built));
        if (!at && pasted_at(open))
            return source_error(
                source, open, error, "%s %s; %s, or put it between straight quotes to keep it",
                pasted_name(pasted_at(open)),
                pasted_is_quote(open) ? "quotes nothing" : "would be part of a word",
                pasted_remedy(pasted_at(open)));
        if (!at)
            return source_error(source, open, error,
                                "this quote is never closed; close it on the same line");
    }
    return 0;
}

static bool needs_quotes(const char *word)
{
    for (const char *at = word; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("+,-./:=@_%", *at))
            return true;
    return !*word;
}

char *words_join(const struct words *words)
{
    struct text line;
    FILE *out = text_open(&line);
    for (int i = 0; i < words->count; i++) {
        const char *quote = needs_quotes(words->list[i]) ? "'" : "";
        fprintf(out, "%s%s", i ? " " : "", quote);
        for (const char *at = words->list[i]; *at; at++) {
            if (*at == '\'')
                fputs("'\\''", out);
            else
                fputc(*at == '\n' || *at == '\r' ? ' ' : *at, out);
        }
        fputs(quote, out);
    }
    return text_close(&line);
}
