#include "launcher/ledger/ps.h"

int ps_command(char **argv, struct error *error)
{
    return error_set(error, "%s is not supported by this version", argv[0]);
}
