/* What the ranks of one job publish to each other. Safe to use from any thread. */
#ifndef PMIX_SERVER_PMIX_NAMES_H
#define PMIX_SERVER_PMIX_NAMES_H

#include <pmix.h>

struct names;

/* Borrows timer, a timerfd on CLOCK_MONOTONIC. When it is readable, call names_expire. */
struct names *names_create(int timer);
void names_destroy(struct names *names);

/* Publishes every item that is no directive, or nothing when one of the keys is taken. */
pmix_status_t names_publish(struct names *names, const pmix_proc_t *owner,
                            const pmix_info_t items[], size_t count);
/* With no keys, all that the owner has published. */
pmix_status_t names_unpublish(struct names *names, const pmix_proc_t *owner, char **keys);
/* Calls done at once or, under PMIX_WAIT, when the keys are there or PMIX_TIMEOUT has passed. */
void names_look_up(struct names *names, char **keys, const pmix_info_t directives[], size_t count,
                   pmix_lookup_cbfunc_t done, void *data);
void names_expire(struct names *names);

#endif
