#include "pmix-server/export.h"

#include <stdlib.h>

#include "placement/base/alloc.h"
#include "placement/base/sets.h"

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

void export_set(const char *name, hwloc_const_bitmap_t set)
{
    export_owned(name, set_list(set));
}

void export_default(const char *name, const char *value)
{
    if (!getenv(name))
        export_text(name, value);
}
