/* The plan in PMIx's terms: what a client may ask about the job, its apps, its host and its ranks.
 */
#ifndef PMIX_SERVER_JOB_DATA_H
#define PMIX_SERVER_JOB_DATA_H

#include <pmix.h>

#include "pmix-server/node/nspace.h"

/* Needs libpmix to be running on topology. The array is for the caller to destruct. */
pmix_status_t job_data_describe(const struct server_job *job, hwloc_topology_t topology,
                                pmix_data_array_t *array);

#endif
