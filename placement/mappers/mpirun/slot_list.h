/* What follows "slot=" in a rank file: cores ("0-2,5"), cores of a package ("1:0-2", "1:*") and
 * packages ("P0-1"), several of them parted by ";". All numbers are logical. */
#ifndef MPIRUN_SLOT_LIST_H
#define MPIRUN_SLOT_LIST_H

#include "base/source.h"
#include "placement/model/node.h"

/* Reads the rest of the line, and adds its CPUs to cpus. With `threads`, numbers outside a package
 * count hardware threads. With no node, checks only the syntax. */
int slot_list_read(const struct source *source, const char *at, const struct node *node,
                   bool threads, hwloc_cpuset_t cpus, struct error *error);

#endif
