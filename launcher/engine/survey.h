/* Asks nodes for their hardware through the engine, and remembers their answers. */
#ifndef LAUNCHER_SURVEY_H
#define LAUNCHER_SURVEY_H

#include <jansson.h>

#include "launcher/engine/engine.h"

/* Starts zeroed. */
struct survey {
    json_t *answers; /* {"hosts": {NAME: INDEX}, "descriptions": [TEXT]} */
    char *path;      /* where they are remembered; or NULL */
};

int survey_hosts(struct survey *survey, const struct engine *engine, const struct cluster *cluster,
                 const int *hosts, int count, enum machine_detail detail, struct error *error);
void survey_clear(struct survey *survey);

/* See description.h. Like hosts get equal pointers, and one that was not asked gets NULL. */
const char *survey_description(const struct survey *survey, const char *host);

/* So that the next launch asks again. */
void survey_forget(const struct survey *survey);

#endif
