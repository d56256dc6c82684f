/* What later versions of glibc offer, and 2.28 does not. RHEL 8 has that one. */
#ifndef BASE_SYSTEM_H
#define BASE_SYSTEM_H

#include <sys/types.h>

/* As pidfd_open, closefrom and sigabbrev_np. A signal that has no name is "RT". */
int system_open_pidfd(pid_t pid);
void system_close_from(int lowest);
const char *system_signal_name(int signal);

#endif
