/* What the system says of processes, the working folder and the time. */
#ifndef BASE_PROCESS_H
#define BASE_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

/* By a signal or a debugger. */
bool process_is_stopped(pid_t pid);

/* Each returns 0 for one that is gone. */
pid_t process_parent(pid_t pid);
/* In clock ticks after the boot. */
long long process_start_time(pid_t pid);

/* From the working folder, without following links. For the caller to free. */
char *absolute_path(const char *path);

long long monotonic_ms(void);

#endif
