/* Plans and nodes as SVG. docs/pictures.md says how to read one. */
#ifndef PLACEMENT_PICTURE_H
#define PLACEMENT_PICTURE_H

#include <stdio.h>

#include "placement/model/plan.h"

void plan_write_svg(const struct plan *plan, FILE *out);
void node_write_svg(const struct node *node, const char *host, FILE *out);

#endif
