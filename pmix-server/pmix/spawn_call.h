/* PMIx_Spawn's arguments as a request. */
#ifndef PMIX_SPAWN_CALL_H
#define PMIX_SPAWN_CALL_H

#include <pmix.h>

#include "pmix-server/node/spawn.h"

/* Copies what it needs. The request's answer calls done. */
struct spawn_request *spawn_call_read(const pmix_proc_t *caller, const pmix_info_t job_info[],
                                      size_t info_count, const pmix_app_t apps[], size_t app_count,
                                      pmix_spawn_cbfunc_t done, void *data);

#endif
