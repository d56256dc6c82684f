/* The conditions of LSF's select[], over what is known of a host without a scheduler. */
#ifndef PLACEMENT_LSF_SELECTION_H
#define PLACEMENT_LSF_SELECTION_H

#include "placement/model/node.h"

int lsf_selection_check(const char *condition, struct error *error);
/* For a condition that has been checked. */
bool lsf_selects(const char *condition, const struct node *node, const char *host);

#endif
