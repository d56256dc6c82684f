#include "moab/verbs/changes.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static bool ends_in_quote(const char *text)
{
    return *text && text[strlen(text) - 1] == '"';
}

/* How many more arguments belong to a value that opens a quote. */
static int continuations(const char *value, char **next)
{
    if (*value != '"' || ends_in_quote(value + 1))
        return 0;
    for (int count = 0; next[count]; count++) {
        if (strstr(next[count], "=\""))
            break;
        if (ends_in_quote(next[count]))
            return count + 1;
    }
    return 0;
}

static char *read_value(const char *start, char ***arguments)
{
    struct text text;
    fputs(start, text_open(&text));
    for (int more = continuations(start, *arguments + 1); more > 0; more--)
        fprintf(text.out, " %s", *++*arguments);
    char *value = text_close(&text);
    if (*value == '"' && ends_in_quote(value + 1)) {
        value[text.length - 1] = '\0';
        memmove(value, value + 1, text.length - 1);
    }
    return value;
}

int changes_parse(struct changes *changes, char **arguments, struct error *error)
{
    static const char *const options[] = {"--set", "--clear", "--increment", "--decrement"};
    *changes = (struct changes){0};
    for (int kind = CHANGE_SET; *arguments; arguments++) {
        const char *word = *arguments, *equals = strchrnul(word, '=');
        if (*word == '-') {
            for (kind = 0; kind < LENGTH(options) && strcmp(word, options[kind]) != 0;)
                kind++;
            if (kind == LENGTH(options) || !arguments[1])
                return error_set(error, "expected NAME=VALUE, not \"%s\"", word);
            continue;
        }
        if (equals == word || (!*equals && kind != CHANGE_CLEAR))
            return error_set(error, "expected NAME=VALUE, not \"%s\"", word);

        struct change change = {kind, alloc_checked(strndup(word, equals - word)),
                                *equals ? read_value(equals + 1, &arguments) : NULL};
        if (kind == CHANGE_CLEAR) {
            free(change.value);
            change.value = NULL;
        }
        APPEND(changes->list, changes->count, change);
    }
    return 0;
}

void changes_clear(struct changes *changes)
{
    for (int i = 0; i < changes->count; i++) {
        free(changes->list[i].name);
        free(changes->list[i].value);
    }
    free(changes->list);
    *changes = (struct changes){0};
}
