/* Moab's verbs. Each returns -1 with moab->error filled, and has then changed nothing. */
#ifndef VERBS_VERBS_H
#define VERBS_VERBS_H

#include "moab/moab.h"

/* The count of arguments has been checked. */
typedef int verb(struct moab *moab, char **arguments);

verb verb_cluster_query, verb_workload_query;
verb verb_job_submit, verb_job_start, verb_job_modify;
verb verb_job_cancel, verb_job_suspend, verb_job_resume, verb_job_requeue;
verb verb_resource_create, verb_system_modify;

#endif
