/* What a command line says about the ranks' surroundings. A zero field means that nothing was said.
 */
#ifndef RANK_OPTIONS_H
#define RANK_OPTIONS_H

#include <stdio.h>

#include "base/words.h"

struct seat_map_terms;
struct host_ranks;
struct stream_terms;

/* What the scripts of a dialect expect. The hooks that add variables may be NULL. */
struct personality {
    void (*job_variables)(const struct seat_map_terms *terms, struct words *edits);
    void (*host_variables)(const struct host_ranks *host, struct words *edits);
    /* Like hosts share these, so they must not hold a rank's number or a host's name. */
    void (*rank_variables)(const struct host_ranks *host, int local_rank, struct words *edits);

    /* Writes a field of a file name pattern, such as %3t. False for a letter that is no field. */
    bool (*write_file_field)(char letter, int width, const struct stream_terms *terms, int rank,
                             FILE *out);
    bool backslash_disables_fields;
    bool output_may_name_ranks; /* "all", "none" or a number, in place of a file */
    bool error_follows_output;
};

enum framework { FRAMEWORK_NONE, FRAMEWORK_TORCH, FRAMEWORK_JAX };

struct rank_options {
    const struct personality *personality;
    const char *folder, *name;
    bool no_shim, no_pmix, omp, keep_slurm_counts;
    enum framework framework;
    bool fresh_environment;
    struct words variables; /* NAME=VALUE to set, NAME to remove */
};

#endif
