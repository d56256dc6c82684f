/* A job as one of its nodes knows it. Its folder is made and removed with its user's rights. */
#ifndef NODE_TENANT_H
#define NODE_TENANT_H

#include "moab/account.h"
#include "moab/message.h"
#include "moab/moab.h"

struct tenant {
    struct account account;
    char *node, *folder;
    char *mark; /* the variable that its processes carry, as NAME=VALUE */
};

/* Leaves tenant zeroed after failure. */
int tenant_adopt(struct tenant *tenant, struct moab *moab, const struct words *order);
void tenant_clear(struct tenant *tenant);

/* With "tmp" in it, and the order's "nodes", "gpus" and "seats" as files of those names. */
int tenant_make_folder(const struct tenant *tenant, const struct words *order, struct error *error);
void tenant_remove_folder(const struct tenant *tenant);

/* For a process that has become the user. Returns the path, for the caller to free, or NULL. */
char *tenant_write(const struct tenant *tenant, const char *name, const char *text, mode_t mode,
                   struct error *error);

#endif
