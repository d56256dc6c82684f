/* jsrun's explicit resource files. docs/erf.md describes the language. */
#ifndef ERF_ERF_H
#define ERF_ERF_H

#include <stdio.h>

#include "placement/model/plan.h"

struct erf;

/* Takes over source. Checks all that can be checked without a cluster. */
struct erf *erf_parse(struct source *source, struct error *error);
void erf_destroy(struct erf *erf);
bool erf_uses_launch_host(const struct erf *erf, const struct cluster *cluster);
bool erf_names_gpus(const struct erf *erf);

/* The mapper for request->erf. */
int erf_map(struct plan *plan, const struct request *request, struct warnings *warnings,
            struct error *error);

enum erf_numbering { ERF_LOGICAL, ERF_PHYSICAL };

/* One line a rank, as jsrun writes. Warns about what the language cannot say. */
void erf_write(const struct plan *plan, enum erf_numbering numbering, FILE *out,
               struct warnings *warnings);

#endif
