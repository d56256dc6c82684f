/* What the Slurm engine must know of the job and the site. Slurm is asked once for each job. */
#ifndef ENGINE_SLURM_FACTS_H
#define ENGINE_SLURM_FACTS_H

#include "launcher/backends/engine/cache.h"
#include "launcher/backends/engine/engine.h"

/* A text is NULL if Slurm has not answered. */
struct slurm_facts {
    bool signals_only_tasks; /* and not their children, as with proctrack/cgroup */
    bool gpus_on_all_nodes;
    const char *other_gres;  /* what else the job has asked for on each node, as --gres takes it */
    const char *mpi_default; /* "none" if the site has set none */
    const char *mpi_types;   /* the output of srun --mpi=list */
    struct cache cache;      /* holds the texts; for the caller to clear */
};

/* A command of Slurm's that fails has its message shown on stderr. */
struct slurm_facts slurm_facts_ask(const struct engine *engine);

#endif
