/* Other launchers: how each tells a process that it is a rank, and what their own programs are
 * called. */
#ifndef SHIM_LAUNCHERS_H
#define SHIM_LAUNCHERS_H

#include <stdbool.h>

/* Asks for a seat under another launcher. */
#define OPTIONS_VARIABLE "RANKSEAT_OPTIONS"
/* From the shim to "rankseat exec": the file to run, where argv[0] may name another. */
#define PROGRAM_VARIABLE "RANKSEAT_PROGRAM"

enum launcher_kind {
    LAUNCHER_OPEN_MPI,
    LAUNCHER_HYDRA,
    LAUNCHER_PALS,
    LAUNCHER_PMIX,
    LAUNCHER_FLUX,
    LAUNCHER_SLURM,
    LAUNCHER_TORCHRUN
};

/* Names of variables; NULL where it sets none. */
struct launcher {
    enum launcher_kind kind;
    const char *job, *rank, *size, *local_rank, *local_size;
};

/* The innermost that has started this process as a rank, or NULL. */
const struct launcher *launchers_find(void);

/* Whether a program of this name starts ranks, and so is none itself. */
bool launchers_include(const char *program);
/* The same for the script or module that an interpreter's arguments name. */
bool launchers_include_script(char *const *argv);

/* Sets a variable that tells the rank's later programs that "rankseat exec" has already run. */
int launchers_remember(const struct launcher *launcher, int rank, int local_rank);
/* Reads that variable. False if it is unset, or was inherited from another rank. */
bool launchers_recall(int *rank, int *local_rank);

#endif
