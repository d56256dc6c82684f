/* How Hydra, Intel MPI and PALS bind: ranks are dealt to hosts first, and then each host's ranks
 * take CPUs by their local rank alone. */
#ifndef MODEL_PINNING_H
#define MODEL_PINNING_H

#include <stdbool.h>

#include "placement/model/id_map.h"

enum pin_rule {
    PIN_UNSTATED, /* Open MPI's rules hold instead */
    PIN_NONE,
    PIN_LIST,         /* a set of CPUs for each local rank */
    PIN_KERNEL_ORDER, /* the next `width` CPUs by the kernel's numbers */
    PIN_OBJECTS,      /* Hydra's -bind-to and -map-by */
    PIN_DOMAINS,      /* Intel MPI's */
};

/* What becomes of the ranks that a list does not reach. */
enum pin_surplus { SURPLUS_WRAPS, SURPLUS_UNBOUND, SURPLUS_REFUSED };

enum pin_order { ORDER_BUNCH, ORDER_COMPACT, ORDER_SPREAD, ORDER_SCATTER };

/* Consecutive objects of one type, or the CPUs beside consecutive devices. */
struct pin_objects {
    hwloc_obj_type_t type;
    int count;       /* 0 when nothing was said */
    char device[32]; /* such as "gpu", "ib0" or "pci:0000:3b:00.0" */
};

struct pinning {
    enum pin_rule rule;
    struct id_map list;
    enum pin_surplus surplus;
    int width;
    struct pin_objects bind; /* also a domain, which is an even share when unstated */
    struct pin_objects map;

    enum pin_order order;
    bool cores_if_they_fit;            /* a domain of N threads is N cores where there is room */
    bool first_threads;                /* a rank keeps one thread of each of its cores */
    hwloc_cpuset_t included, excluded; /* NULL for all and for none */
};

#endif
