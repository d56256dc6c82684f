/* rankseat ps: which launches hold which seats. */
#ifndef COMMANDS_PS_H
#define COMMANDS_PS_H

#include "base/error.h"

/* argv[0] is "ps". */
int ps_command(char **argv, struct error *error);

#endif
