/* Allocation that does not return on failure, so that callers handle only errors in the input. */
#ifndef BASE_ALLOC_H
#define BASE_ALLOC_H

#include <stdarg.h>
#include <stddef.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))
#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Zeroed room for count objects. */
#define NEW(type, count) ((type *)alloc_zeroed(count, sizeof(type)))

/* Appends to an array that starts as NULL with a count of 0. */
#define APPEND(array, count, ...)                                                                  \
    do {                                                                                           \
        (array) = alloc_grown(array, count, sizeof(__typeof__(*(array))));                         \
        (array)[count] = (__VA_ARGS__);                                                            \
        (count)++;                                                                                 \
    } while (0)

/* Passes on the result of another library's allocation. */
void *alloc_checked(void *memory) __attribute__((returns_nonnull));
void *alloc_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *alloc_grown(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

char *alloc_string(const char *text);
char *alloc_printf(const char *format, ...) PRINTF_LIKE(1);
char *alloc_vprintf(const char *format, va_list arguments);

#endif
