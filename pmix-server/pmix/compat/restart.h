/* libpmix 4.2.2 cannot be started twice in a process: PMIx_server_finalize leaves static variables
 * set, and the next PMIx_server_init crashes for want of a listening socket. */
#ifndef COMPAT_RESTART_H
#define COMPAT_RESTART_H

/* Before each PMIx_server_init, while libpmix is not running. The first call saves libpmix's static
 * data, and later calls put it back, as loading the library again would. */
void restart_reset_libpmix(void);

#endif
