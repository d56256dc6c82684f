#ifndef PLACEMENT_NUMBERING_H
#define PLACEMENT_NUMBERING_H

#include "placement/mpirun/dealer.h"

/* Puts the dealer's ranks from `first` on, which are one app's, in the order of their numbers. */
void numbering_apply(struct dealer *dealer, int first);

#endif
