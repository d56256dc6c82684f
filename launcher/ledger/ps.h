/* rankseat ps: which launches hold which seats. */
#ifndef LAUNCHER_PS_H
#define LAUNCHER_PS_H

#include "placement/base/error.h"

/* argv[0] is "ps". */
int ps_command(char **argv, struct error *error);

#endif
