/* Binds ranks that have their hosts already, as Hydra, Intel MPI or PALS would. */
#ifndef PINNING_PIN_H
#define PINNING_PIN_H

#include "placement/model/pinning.h"
#include "placement/model/plan.h"

int pinning_apply(struct plan *plan, const struct pinning *pinning, struct warnings *warnings,
                  struct error *error);
void pinning_clear(struct pinning *pinning);

#endif
