/* What the kernel says about a rank, on its way to the launcher. */
#ifndef SHIM_OBSERVATION_H
#define SHIM_OBSERVATION_H

#include <sys/socket.h>
#include <sys/un.h>

/* Names an abstract socket, which reaches past wrappers that close descriptors. */
#define OBSERVATION_SOCKET "RANKSEAT_REPORT_SOCKET"

enum stage {
    STAGE_NONE,
    STAGE_EXEC,
    STAGE_MPI_INIT,
    STAGE_MPI_FINALIZE,
    /* These carry no binding. Under an engine, they report what our own PMIx server would have
       seen. */
    STAGE_JOINING,
    STAGE_ABORT,
    STAGE_USAGE, /* from the rank's parent, when the rank ends */
};

/* From best to worst. */
enum verdict { VERDICT_OK, VERDICT_CORRECTED, VERDICT_DRIFT };

/* Starts zeroed. A text that the kernel would not give is NULL. */
struct observation {
    int rank, local_rank;
    enum stage stage;
    enum verdict verdict;
    int threads;
    int team;       /* the program's own threads, without those of its MPI library */
    int strays;     /* at MPI_Finalize: threads outside the seat */
    int near_share; /* at MPI_Finalize: thousandths of its pages on its own NUMA nodes, or -1 */
    int world_size; /* as its MPI library sees it, or 0 */
    int abort_code;
    char *cpus; /* of all threads together */
    char *policy;
    char *nodes;
    char *gpus;   /* in an audit: the list that the GPU runtime will read */
    char *remark; /* on the worst thing found */
    char *usage;  /* in the launcher's own format */
};

/* Keeps the worse verdict, and the first remark that goes with it. */
void observation_note(struct observation *observation, enum verdict verdict, const char *format,
                      ...) __attribute__((format(printf, 3, 4)));
void observation_clear(struct observation *observation);

/* To the socket `name`, unless that is NULL. Ignores errors, since a rank has nowhere to report
 * them. */
void observation_send(const struct observation *observation, const char *name);
/* For the caller to free; NULL when out of memory. */
char *observation_format(const struct observation *observation);
/* Returns -1 for a malformed message. Writes over message. */
int observation_parse(struct observation *observation, char *message);

socklen_t observation_address(struct sockaddr_un *address, const char *name);

#endif
