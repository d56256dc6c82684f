#include "pmix-server/pmix/compat/version.h"

#include <pmix.h>
#include <stdlib.h>
#include <string.h>

long version_parse(const char *text)
{
    char *digits = (char *)text + strcspn(text, "0123456789");
    long version = 0;
    for (int part = 0; part < 3; part++)
        version = version << 8 | (strtol(digits + (*digits == '.'), &digits, 10) & 0xff);
    return version;
}

long version_of_libpmix(void)
{
    return version_parse(PMIx_Get_version());
}
