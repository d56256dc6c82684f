/* The options for sharing hosts with other launches. */
#include "launcher/options/values.h"

/* clang-format off */
const struct option_row sharing_options[] = {
    {0, "when-busy", "MODE", "launches do not know of each other's seats in this version",
     .fidelity = REFUSED},
    {0},
};
/* clang-format on */
