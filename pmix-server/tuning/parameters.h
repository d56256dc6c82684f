/* What the user and the site have chosen for Open MPI and for UCX, in variables and in files. A
 * variable that rankseat sets would outrank the files, so they must be read first. */
#ifndef PMIX_SERVER_TUNING_PARAMETERS_H
#define PMIX_SERVER_TUNING_PARAMETERS_H

#include "pmix-server/tuning/linked.h"

#define MCA_PREFIX "OMPI_MCA_"

struct parameter {
    char *name; /* Open MPI's without MCA_PREFIX; UCX's with their UCX_ */
    char *value;
    bool fixed; /* by a variable, or by the site's override file */
};

struct parameters {
    struct parameter *list; /* the one that counts comes last */
    int count;
    bool whole; /* the files of Open MPI's installation were found, and all was understood */
};

/* As a rank would find them that starts in folder with environment. */
struct parameters parameters_read(const struct linked *linked, const char *folder,
                                  const struct environment *environment);
void parameters_clear(struct parameters *parameters);

/* Where the installation with these libraries has its files, for the caller to free; or NULL. */
char *parameters_site_folder(const char *libraries, const struct environment *environment);

/* NULL when nobody has set it. */
const struct parameter *parameters_find(const struct parameters *parameters, const char *name);

#endif
