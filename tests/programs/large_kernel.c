/* A preload that answers the shim's affinity calls as a kernel with 2,048 CPUs would. */
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static unsigned char affinity[2048 / 8];

long syscall(long number, ...)
{
    va_list list;
    va_start(list, number);
    long thread = va_arg(list, long);
    size_t size = va_arg(list, size_t);
    void *mask = va_arg(list, void *);
    long fourth = va_arg(list, long), fifth = va_arg(list, long), sixth = va_arg(list, long);
    va_end(list);

    if (number != SYS_sched_getaffinity && number != SYS_sched_setaffinity)
        return ((long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"))(number, thread, size, mask,
                                                                  fourth, fifth, sixth);
    /* The one mask is this process's, so those of others are unknown. */
    char task[64];
    snprintf(task, sizeof task, "/proc/self/task/%d", (int)thread);
    if (size < sizeof affinity || ((int)thread && access(task, F_OK) < 0)) {
        errno = size < sizeof affinity ? EINVAL : ESRCH;
        return -1;
    }
    if (number == SYS_sched_setaffinity) {
        memcpy(affinity, mask, sizeof affinity);
        return 0;
    }
    memcpy(mask, affinity, sizeof affinity);
    return sizeof affinity;
}
