/* The MPI installations whose launchers are on the PATH. */
#ifndef RANK_INSTALLATION_H
#define RANK_INSTALLATION_H

#include <stdbool.h>

/* Whose launcher it is. Of two that a line of mpirun implies, the later one here holds. */
enum mpirun_kind { MPIRUN_UNKNOWN, MPIRUN_OPEN_MPI, MPIRUN_HYDRA, MPIRUN_INTEL, MPIRUN_PALS };

/* Its texts are NULL where they are not known. */
struct installation {
    enum mpirun_kind kind;
    bool before_5; /* of Open MPI */
    char *libraries, *launcher;
};

/* That of the first mpiexec or mpirun of this kind, or of any for MPIRUN_UNKNOWN. Our own links are
 * passed over. */
struct installation installation_on_path(enum mpirun_kind kind);
void installation_clear(struct installation *installation);

/* Intel MPI has MPICH's names, and a library of its own beside or above them. */
bool installation_is_intels(const char *libraries);

#endif
