#ifndef MPIRUN_NUMBERING_H
#define MPIRUN_NUMBERING_H

#include "placement/mappers/mpirun/dealer.h"

/* Puts the dealer's ranks from `first` on, which are one app's, in the order of their numbers. */
void numbering_apply(struct dealer *dealer, int first);

#endif
