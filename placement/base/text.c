#include "placement/base/text.h"

#include "placement/base/alloc.h"

FILE *text_open(struct text *text)
{
    text->out = alloc_checked(open_memstream(&text->bytes, &text->length));
    return text->out;
}

char *text_close(struct text *text)
{
    return alloc_checked(fclose(text->out) == 0 ? text->bytes : NULL);
}
