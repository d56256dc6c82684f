/* What /proc says of another process. */
#ifndef LAUNCHER_PROCESS_H
#define LAUNCHER_PROCESS_H

#include <sys/types.h>

/* Each returns 0 for one that is gone. */
pid_t process_parent(pid_t pid);
/* In clock ticks after the boot. */
long long process_start_time(pid_t pid);

#endif
