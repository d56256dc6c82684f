#include "base/text.h"

#include <jansson.h>

#include "base/alloc.h"

FILE *text_open(struct text *text)
{
    text->out = alloc_checked(open_memstream(&text->bytes, &text->length));
    return text->out;
}

char *text_close(struct text *text)
{
    return alloc_checked(fclose(text->out) == 0 ? text->bytes : NULL);
}

char *text_force_utf8(char *text)
{
    json_t *as_utf8 = json_string(text);
    for (char *at = text; !as_utf8 && *at; at++)
        if (*at & 0x80)
            *at = '?';
    json_decref(as_utf8);
    return text;
}
