/* A node as the planner sees it, for `rankseat topo`. */
#ifndef PLACEMENT_NODE_VIEW_H
#define PLACEMENT_NODE_VIEW_H

#include <stdio.h>

#include "placement/model/node.h"

/* "2 sockets, 8 cores" and so on, for the caller to free. */
char *node_summary(const struct node *node);
void node_write_table(const struct node *node, const char *host, FILE *out);
void node_write_json(const struct node *node, const char *host, FILE *out);

#endif
