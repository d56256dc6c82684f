#include "pmix-server/export.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/words.h"

#define SEAT_MARK "RANKSEAT_GAVE_"

void export_text(const char *name, const char *value)
{
    if (!value)
        unsetenv(name);
    else if (setenv(name, value, 1) < 0)
        alloc_checked(NULL);
}

void export_owned(const char *name, char *value)
{
    export_text(name, value);
    free(value);
}

void export_number(const char *name, long long value)
{
    export_owned(name, alloc_printf("%lld", value));
}

void export_default(const char *name, const char *value)
{
    if (!getenv(name))
        export_text(name, value);
}

void export_mark_as_seat(const char *name)
{
    char *mark = alloc_printf(SEAT_MARK "%s", name);
    export_text(mark, getenv(name));
    free(mark);
}

void export_forget_outer_seat(void)
{
    struct words marks = {0};
    for (char **variable = environ; variable && *variable; variable++)
        if (strncmp(*variable, SEAT_MARK, strlen(SEAT_MARK)) == 0)
            words_add(&marks, alloc_string(*variable));
    for (int i = 0; i < marks.count; i++) {
        char *given = marks.list[i];
        const char *mark = strsep(&given, "="), *name = mark + strlen(SEAT_MARK),
                   *value = getenv(name);
        if (given && value && strcmp(value, given) == 0)
            unsetenv(name);
        unsetenv(mark);
    }
    words_clear(&marks);
}
