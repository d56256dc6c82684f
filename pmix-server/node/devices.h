/* This machine's topology with its I/O devices, for ranks that would each discover it otherwise. */
#ifndef NODE_DEVICES_H
#define NODE_DEVICES_H

#include <hwloc.h>

/* Takes some milliseconds. NULL when hwloc fails. */
hwloc_topology_t devices_discover(enum hwloc_type_filter_e filter);

#endif
