/* The variables that all ranks inherit from the launcher. */
#ifndef LAUNCHER_ENVIRONMENT_H
#define LAUNCHER_ENVIRONMENT_H

#include "launcher/job/options.h"
#include "placement/model/request.h"

/* Changes the launcher's own: takes out what an enclosing launch left, and puts in what the user
 * passes. */
void environment_reset(const struct job_options *options);

/* Whether that keeps a NAME=VALUE. */
bool environment_keeps(const struct job_options *options, const char *variable);
/* Whether it would tie a process to the server of an enclosing launch. */
bool environment_leads_outside(const char *variable);

/* Whether the NAME of NAME=VALUE is among some names, where "ABC_*" stands for all that start so.
 */
bool environment_names(const char *const *names, const char *variable);

#endif
