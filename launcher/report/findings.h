/* What is known of one rank, from all its observations. */
#ifndef LAUNCHER_FINDINGS_H
#define LAUNCHER_FINDINGS_H

#include <jansson.h>

#include "base/words.h"
#include "shim/observation.h"

/* Starts zeroed. A rank may run several MPI programs: the latest facts count, and the worst
 * verdict. */
struct finding {
    struct observation start;   /* before exec, and then at MPI_Init */
    struct observation end;     /* at MPI_Finalize */
    struct observation sampled; /* by its parent, until it ended */
    int inits;
};

/* Takes over the observation, unless it tells of no seat. */
void finding_add(struct finding *finding, struct observation *fresh);
void finding_clear(struct finding *finding);

const char *finding_verdict(const struct finding *finding);
/* NULL for none. */
const char *finding_remark(const struct finding *finding);

/* CPUS, MEMORY and THREADS. */
void finding_add_cells(const struct finding *finding, struct words *cells);
/* "actual" and "checked_at", and "at_finalize" if the rank got there. */
json_t *finding_json(const struct finding *finding);

#endif
