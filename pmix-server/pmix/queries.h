/* Answers to PMIx_Query_info: the job, its process table and its process sets. */
#ifndef PMIX_SERVER_PMIX_QUERIES_H
#define PMIX_SERVER_PMIX_QUERIES_H

#include "pmix-server/node/nspace.h"
#include "pmix-server/pmix/info_list.h"

/* Each app is a process set. Returns its name, for the caller to free. */
char *queries_set_name(int app);

/* Adds an answer for each key that has one. `own` is the namespace of the client, and `all` the
 * server's list. Returns the status for the client. */
pmix_status_t queries_answer(struct nspace *all, const struct nspace *own,
                             const pmix_query_t queries[], size_t count, struct info_list *answers);

#endif
