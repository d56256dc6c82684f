/* A job as one of its nodes knows it. Its folder is made and removed with its user's rights. */
#ifndef NODE_NODE_JOB_H
#define NODE_NODE_JOB_H

#include "moab/account.h"
#include "moab/message.h"
#include "moab/moab.h"

struct node_job {
    struct account account;
    char *node, *folder;
    char *mark; /* the variable that its processes carry, as NAME=VALUE */
};

/* Leaves job zeroed after failure. */
int node_job_init(struct node_job *job, struct moab *moab, const struct words *rpc);
void node_job_clear(struct node_job *job);

/* Makes the folder, with a subfolder "tmp" and the files "nodes", "gpus" and "seats" from the RPC.
 */
int node_job_make_folder(const struct node_job *job, const struct words *rpc, struct error *error);
void node_job_remove_folder(const struct node_job *job);

/* For a process that has become the user. Returns the path, for the caller to free, or NULL. */
char *node_job_write(const struct node_job *job, const char *name, const char *text, mode_t mode,
                     struct error *error);

#endif
