/* Where each rank's standard input comes from, and where its output goes. */
#ifndef IO_STREAMS_H
#define IO_STREAMS_H

#include "base/environment.h"
#include "launcher/io/console.h"
#include "launcher/io/relay.h"
#include "launcher/rank/options.h"
#include "placement/model/plan.h"

struct stream_options {
    bool label;
    const char *label_pattern;          /* expanded as a file name is; NULL for "RANK: " */
    bool label_names_stream;            /* "<stdout>: " or "<stderr>: " follows it */
    bool timestamp;                     /* the time goes in front of it */
    const char *input, *output, *error; /* file name patterns */
    int input_rank;                     /* -1 for every rank */
    bool file_per_rank;
    bool append, make_folders;
    bool copy;       /* what goes to files goes to the launcher's own streams too */
    bool merge;      /* stderr goes where stdout does */
    bool unbuffered; /* ranks write to pseudo-terminals, whatever the launcher writes to */
    bool pty;        /* standard input is a terminal, which is lent to rank 0 */
};

struct stream_terms {
    const struct plan *plan;
    const struct stream_options *options;
    const struct rank_options *ranks; /* for their folder and their personality */
    struct environment environment;   /* the job's, for the numbers in file names */
};

/* Expands a pattern such as "out.%j.%3t". For the caller to free. */
char *file_pattern_expand(const char *pattern, const struct stream_terms *terms, int rank);
/* The hooks of the personalities. */
bool file_pattern_srun_field(char letter, int width, const struct stream_terms *terms, int rank,
                             FILE *out);
bool file_pattern_mpirun_field(char letter, int width, const struct stream_terms *terms, int rank,
                               FILE *out);
bool file_pattern_jsrun_field(char letter, int width, const struct stream_terms *terms, int rank,
                              FILE *out);

/* Opens every output file, so that a bad name stops the job before it starts. Takes over the
 * environment. */
struct streams *streams_create(struct stream_terms terms, struct relay *relay, struct error *error);
void streams_destroy(struct streams *streams);
/* It is lent from streams_create on, under the option pty. */
struct console *streams_console(struct streams *streams);

/* The rank's three descriptors, for the caller to close; -1 for those not opened after a failure.
 */
int streams_open_rank(struct streams *streams, int rank, int fds[3], struct error *error);
/* The same for a rank of a spawn. It has no input, and its output goes where that of ancestor does,
 * the rank of the launch that it descends from. */
int streams_open_spawned(struct streams *streams, int ancestor, int spawn, int rank, int fds[3],
                         struct error *error);

/* The parts of that, for ranks on other hosts. The input is the file or the launcher's own, as it
 * is. */
int streams_open_input(const struct streams *streams, int rank, struct error *error);
/* The rank's stream fd is read from source, or fed when that is -1. NULL when it is discarded. */
struct stream *streams_add_output(struct streams *streams, int rank, int fd, int source);

#endif
