/* A layout in Open MPI's terms: ranks are mapped to hosts and to objects in them, bound, and then
 * numbered. Hydra's way of dealing ranks to hosts is one more way to map, and a pinning replaces
 * the rest. */
#ifndef MODEL_MAPPING_H
#define MODEL_MAPPING_H

#include "base/words.h"
#include "placement/model/pinning.h"

enum level {
    LEVEL_UNSTATED,
    LEVEL_HOST,
    LEVEL_PACKAGE,
    LEVEL_NUMA,
    LEVEL_L3,
    LEVEL_L2,
    LEVEL_L1,
    LEVEL_CORE,
    LEVEL_THREAD,
};

/* How ranks are dealt to hosts. */
enum scheme {
    SCHEME_UNSTATED,
    SCHEME_FILL,     /* all of a host's slots, then the next host's */
    SCHEME_NODE,     /* one to each host in turn */
    SCHEME_SPAN,     /* one to each object of each host in turn */
    SCHEME_PATTERN,  /* a fixed number to each object */
    SCHEME_ROUNDS,   /* Hydra's: a block to each host, and round again */
    SCHEME_SEQUENCE, /* one for each line of the host file */
    SCHEME_RANK_FILE,
};

/* How mapped ranks are numbered, over the objects of some level. */
enum numbering {
    NUMBER_UNSTATED,
    NUMBER_FILL,  /* all of an object's ranks, then the next object's */
    NUMBER_SPAN,  /* one of each object of each host in turn */
    NUMBER_CYCLE, /* the same, but host by host */
    NUMBER_DEALT,
};

enum permission { PERMISSION_UNSTATED, PERMISSION_GIVEN, PERMISSION_DENIED };

struct mapped_app {
    int ranks;
    struct words hosts; /* "NAME[:SLOTS]", chosen among the cluster's; empty for all of those */
    struct mapping
        *own; /* what it says in place of the job's mapping, binding or ranking; or NULL */
};

/* A zero field means that nothing was said. */
struct mapping {
    struct mapped_app *apps;
    int app_count;

    enum scheme scheme;
    enum level level;
    int ranks_per_object; /* of a pattern */
    bool span;
    bool in_rounds; /* the hosts were named in Hydra's way */
    int ranks_per_round;
    bool rounds_of_cores; /* a host without slots takes a rank for each core in its turn, not one */
    struct words turns; /* "NAME[:SLOTS]" in the order of the host list, which may repeat a host */
    bool avoids_launch_host;
    struct rank_file *rank_file;

    /* What Open MPI calls a CPU is a unit here: a core, or else a hardware thread. */
    bool thread_units;
    bool thread_slots; /* that too, and a host without stated slots has one for each thread */
    int units_per_rank;
    int *listed_units; /* logical numbers, in the order written */
    int listed_count;
    bool ordered; /* each rank takes the next of those */

    enum level binding; /* LEVEL_HOST for none */
    enum numbering numbering;
    enum level numbering_level; /* that of the mapping, unless stated */

    struct pinning pinning;

    enum permission oversubscribe; /* to exceed the slots */
    bool keeps_binding;            /* that permission does not unbind the ranks */
    enum permission overload;      /* to bind more ranks to an object than it has units */
};

#endif
