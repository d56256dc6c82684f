/* A plan as an explicit resource file. */
#ifndef OUTPUT_ERF_WRITER_H
#define OUTPUT_ERF_WRITER_H

#include <stdio.h>

#include "placement/mappers/erf/erf.h"

/* One line a rank, as jsrun writes. Warns about what the language cannot say. */
void erf_write(const struct plan *plan, enum erf_numbering numbering, FILE *out,
               struct warnings *warnings);

#endif
