#include "base/system.h"

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"

#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434 /* on x86, Arm and POWER alike */
#endif

int system_open_pidfd(pid_t pid)
{
    return (int)syscall(SYS_pidfd_open, (long)pid, 0L);
}

void system_close_from(int lowest)
{
    DIR *open_ones = opendir("/proc/self/fd");
    if (!open_ones)
        return;
    for (struct dirent *entry; (entry = readdir(open_ones));) {
        int fd = *entry->d_name == '.' ? -1 : (int)strtol(entry->d_name, NULL, 10);
        if (fd >= lowest && fd != dirfd(open_ones))
            close(fd);
    }
    closedir(open_ones);
}

const char *system_signal_name(int signal)
{
#define NAME(name) [SIG##name] = #name
    static const char *const names[] = {
        NAME(HUP),  NAME(INT),    NAME(QUIT), NAME(ILL),  NAME(TRAP), NAME(ABRT), NAME(BUS),
        NAME(FPE),  NAME(KILL),   NAME(USR1), NAME(SEGV), NAME(USR2), NAME(PIPE), NAME(ALRM),
        NAME(TERM), NAME(STKFLT), NAME(CHLD), NAME(CONT), NAME(STOP), NAME(TSTP), NAME(TTIN),
        NAME(TTOU), NAME(URG),    NAME(XCPU), NAME(XFSZ), NAME(PROF), NAME(POLL), NAME(PWR),
        NAME(SYS),  NAME(VTALRM), NAME(WINCH)};
    return signal > 0 && signal < LENGTH(names) && names[signal] ? names[signal] : "RT";
}
