#include "base/pasted.h"

#include <string.h>

static const struct {
    const char *characters[12], *name, *remedy;
} kinds[] = {
    [PASTED_SINGLE_QUOTE] = {{"\u2018", "\u2019", "\u201A"},
                             "a curly quote",
                             "type ' in its place"},
    [PASTED_DOUBLE_QUOTE] = {{"\u201C", "\u201D", "\u201E"},
                             "a curly quote",
                             "type \" in its place"},
    [PASTED_DASH] = {{"\u2010", "\u2011", "\u2012", "\u2013", "\u2014", "\u2212"},
                     "a typographic dash",
                     "type - or -- in its place"},
    [PASTED_SPACE] = {{"\u00A0", "\u2007", "\u202F"},
                      "a no-break space",
                      "type a space in its place"},
    [PASTED_TYPOGRAPHIC_SPACE] = {{"\u2000", "\u2001", "\u2002", "\u2003", "\u2004", "\u2005",
                                   "\u2006", "\u2008", "\u2009", "\u200A", "\u205F"},
                                  "a typographic space",
                                  "type a space in its place"},
    [PASTED_INVISIBLE] = {{"\u200B", "\u2060", "\uFEFF"},
                          "an invisible character",
                          "type that part anew"},
};

enum pasted pasted_at(const char *text)
{
    for (int kind = 1; (unsigned char)*text > 0x7F && kind < LENGTH(kinds); kind++)
        for (const char *const *character = kinds[kind].characters; *character; character++)
            if (strncmp(text, *character, strlen(*character)) == 0)
                return kind;
    return PASTED_NOTHING;
}

const char *pasted_name(enum pasted kind)
{
    return kinds[kind].name;
}

const char *pasted_remedy(enum pasted kind)
{
    return kinds[kind].remedy;
}

const char *pasted_find(const char *text)
{
    for (; *text && *text != '\n'; text++)
        if (pasted_at(text))
            return text;
    return NULL;
}

int pasted_explain(const char *text, struct error *error)
{
    const char *found = pasted_find(text);
    enum pasted kind = found ? pasted_at(found) : PASTED_NOTHING;
    if (kind && !strstr(error->text, pasted_name(kind)))
        error_add(error, "it holds %s; %s", pasted_name(kind), pasted_remedy(kind));
    return -1;
}
