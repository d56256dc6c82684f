/* Which ranks have joined the job, left it or asked to end it, by whichever protocol. Safe to use
 * from any thread. */
#ifndef PMIX_SERVER_ROLL_H
#define PMIX_SERVER_ROLL_H

#include "pmix-server/server.h"

struct roll;

/* Borrows bell, an eventfd that it rings at each join and abort. */
struct roll *roll_create(int size, int bell);
void roll_destroy(struct roll *roll);

void roll_join(struct roll *roll, int rank);
void roll_finalize(struct roll *roll, int rank);
/* Only the first request counts. */
void roll_abort(struct roll *roll, int rank, int code);

enum client_state roll_state(const struct roll *roll, int rank);
int roll_joins(const struct roll *roll, int rank);
bool roll_abort_request(const struct roll *roll, struct abort_request *request);

#endif
