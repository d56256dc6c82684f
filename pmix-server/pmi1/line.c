#include "pmix-server/pmi1/line.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static bool starts_field(const char *word)
{
    size_t length = strcspn(word, " =");
    return length > 0 && word[length] == '=';
}

/* Where the next field starts, or the end of the text. */
static char *next_field(char *at)
{
    do {
        at += strcspn(at, " ");
        at += strspn(at, " ");
    } while (*at && !starts_field(at));
    return at;
}

bool pmi1_line_parse(char *text, struct pmi1_line *line)
{
    line->count = 0;
    char *at = text + strspn(text, " ");
    if (!starts_field(at))
        return false;
    while (*at) {
        if (line->count == PMI1_MAX_FIELDS)
            return false;
        const char *key = strsep(&at, "=");
        char *value = at;
        at = strcmp(key, "value") == 0 ? strchr(at, '\0') : next_field(at);
        for (char *end = at; end > value && end[-1] == ' ';)
            *--end = '\0';
        line->fields[line->count].key = key;
        line->fields[line->count++].value = value;
    }
    return true;
}

const char *pmi1_line_text(const struct pmi1_line *line, const char *key)
{
    for (int i = 0; i < line->count; i++)
        if (strcmp(line->fields[i].key, key) == 0)
            return line->fields[i].value;
    return NULL;
}

bool pmi1_line_number(const struct pmi1_line *line, const char *key, int *number)
{
    const char *text = pmi1_line_text(line, key);
    char *end;
    long long value = text ? strtoll(text, &end, 10) : 0;
    if (!text || end == text || *end || value < INT_MIN || value > INT_MAX)
        return false;
    *number = (int)value;
    return true;
}
