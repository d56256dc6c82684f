#include "launcher/job/launch.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>

void launch_raise_descriptor_limit(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

int launch_unique_name(char name[UNIQUE_NAME_SIZE], struct error *error)
{
    unsigned long long nonce[2] = {0};
    if (getrandom(nonce, sizeof nonce, 0) < 0)
        return error_set(error, "cannot name the job: %s", strerror(errno));
    snprintf(name, UNIQUE_NAME_SIZE, "rankseat-%016llx%016llx", nonce[0], nonce[1]);
    return 0;
}
