/* What the user and the site have chosen for Open MPI and for UCX, in variables and in files. A
 * variable that rankseat sets would outrank the files, so they must be read first. */
#ifndef SHIM_TUNING_PARAMETERS_H
#define SHIM_TUNING_PARAMETERS_H

#include <stdbool.h>

#define MCA_PREFIX "OMPI_MCA_"

struct parameter {
    char *name; /* Open MPI's without MCA_PREFIX; UCX's with their UCX_ */
    char *value;
    bool fixed; /* by a variable, or by the site's override file */
};

struct parameters {
    struct parameter *list; /* the one that counts comes last */
    int count;
    bool whole; /* the installation's files were found, and all was understood */
};

/* As a process finds them that has these variables, works in folder, and loads the library from the
 * folder `libraries`. Where that is NULL, the installation's files are left out. */
struct parameters parameters_of_open_mpi(const char *libraries, char *const *variables);
struct parameters parameters_of_ucx(const char *libraries, const char *folder,
                                    char *const *variables);
void parameters_clear(struct parameters *parameters);

/* Where the installation with these libraries has its files, for the caller to free; or NULL. */
char *parameters_site_folder(const char *libraries, char *const *variables);

/* NULL when nobody has set it. */
const struct parameter *parameters_find(const struct parameters *parameters, const char *name);

#endif
