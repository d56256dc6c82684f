/* Carries out a plan through an engine. */
#ifndef ENGINE_REMOTE_JOB_H
#define ENGINE_REMOTE_JOB_H

#include "launcher/backends/engine/topology_query.h"
#include "launcher/job/launch.h"

/* As job_run. If a node does not match the plan, the next launch asks the nodes again. */
int remote_job_run(const struct launch *launch, const struct engine *engine,
                   const struct topology_query *topology_query);

/* Starts nothing, and writes the engine's command and the sizes of what would travel. */
int remote_job_describe(const struct launch *launch, const struct engine *engine, FILE *out,
                        struct error *error);

#endif
