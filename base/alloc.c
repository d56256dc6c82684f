#include "base/alloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bounds.h"

void *alloc_checked(void *memory)
{
    if (!memory) {
        fputs("rankseat: out of memory\n", stderr);
        _exit(EXIT_REFUSED);
    }
    return memory;
}

void *alloc_zeroed(size_t count, size_t size)
{
    return alloc_checked(calloc(count ? count : 1, size));
}

void *alloc_grown(void *array, size_t count, size_t size)
{
    /* The capacity is the next power of two, so it need not be stored. */
    if (array && (count & (count - 1)) != 0)
        return array;
    return alloc_checked(reallocarray(array, count ? 2 * count : 1, size));
}

char *alloc_string(const char *text)
{
    return alloc_checked(strdup(text));
}

char *alloc_vprintf(const char *format, va_list arguments)
{
    char *text;
    return alloc_checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *alloc_printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = alloc_vprintf(format, arguments);
    va_end(arguments);
    return text;
}
