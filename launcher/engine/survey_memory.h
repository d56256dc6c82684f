/* The file in which a user's launches share what nodes have said of themselves. */
#ifndef LAUNCHER_SURVEY_MEMORY_H
#define LAUNCHER_SURVEY_MEMORY_H

#include "launcher/engine/survey.h"

/* Sets the survey's path and answers, which are empty when they have expired. Returns a lock that
 * has launches ask one at a time, for the caller to close; or -1, if nothing can be remembered. */
int survey_recall(struct survey *survey, const struct engine *engine, enum machine_detail detail);
void survey_remember(const struct survey *survey, int lock);

#endif
