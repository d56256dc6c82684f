#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>

int error_set(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    error->located = false;
    return -1;
}

int error_add(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *line = alloc_vprintf(format, arguments);
    va_end(arguments);

    struct error before = *error;
    error_set(error, "%s\n  %s", before.text, line);
    error->located = before.located;
    free(line);
    return -1;
}

int error_prefix(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *context = alloc_vprintf(format, arguments);
    va_end(arguments);

    struct error before = *error;
    if (!before.located)
        error_set(error, "%s: %s", context, before.text);
    free(context);
    return -1;
}

struct error *warnings_add(struct warnings *warnings)
{
    APPEND(warnings->list, warnings->count, (struct error){0});
    return &warnings->list[warnings->count - 1];
}

void warnings_append(struct warnings *warnings, const struct warnings *more)
{
    for (int i = 0; i < more->count; i++)
        *warnings_add(warnings) = more->list[i];
}

void warnings_clear(struct warnings *warnings)
{
    free(warnings->list);
    *warnings = (struct warnings){0};
}
