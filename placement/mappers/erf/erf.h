/* jsrun's explicit resource files. docs/erf.md describes the language. */
#ifndef ERF_ERF_H
#define ERF_ERF_H

#include "placement/model/plan.h"

struct erf;

enum erf_numbering { ERF_LOGICAL, ERF_PHYSICAL };

/* Takes over source. Checks all that can be checked without a cluster. */
struct erf *erf_parse(struct source *source, struct error *error);
void erf_destroy(struct erf *erf);
/* That of an "app" line; NULL past the last. */
const struct words *erf_command(const struct erf *erf, int app);
bool erf_uses_launch_host(const struct erf *erf, const struct cluster *cluster);

#endif
