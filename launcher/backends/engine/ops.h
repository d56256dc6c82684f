/* All that differs between engines. An engine is one file that fills this in, and a row in
 * engine.c. A member may be NULL or false unless it says "required". */
#ifndef ENGINE_OPS_H
#define ENGINE_OPS_H

#include <signal.h>

#include "launcher/backends/engine/engine.h"

/* Asks each agent to say that it is alive. Other processes ignore it by default. */
enum { SIGNAL_PING = SIGURG };
/* Set for an agent whose engine signals it alone, and not its rank. */
#define FORWARD_SIGNALS_VARIABLE "RANKSEAT_FORWARD_SIGNALS"

struct engine_ops {
    const char *program;        /* required: its file name, by which the agents know it too */
    enum engine_choice choice;  /* required: the value of --engine */
    enum mpi_protocol protocol; /* the only one that it serves */
    const char *when_missing;   /* required: the message when the program is not on the PATH */

    /* --- In the launcher --- */

    /* Fails where the engine cannot work, such as outside an allocation. */
    int (*check_available)(struct error *error);
    /* Fails for a job that the engine cannot carry out. */
    int (*check_task)(const struct engine *engine, const struct engine_task *task,
                      struct error *error);
    /* Required: adds the words between the program and rankseat, and writes the files they name. */
    int (*prepare)(const struct engine *engine, const struct engine_task *task,
                   struct engine_command *command, struct error *error);
    /* Required: whether a NAME=VALUE of the launcher would change what the engine does. */
    bool (*withholds)(const char *variable);
    /* Required: sends a signal to all ranks, without waiting. False for one that it cannot carry,
     * which for SIGKILL means ending the engine. */
    bool (*signal)(const struct engine *engine, pid_t pid, const char *step, int signal);
    /* Copies a file to every node of the allocation. Without it, a short job does the copying. */
    bool (*copy_file)(const struct engine *engine, const char *from, const char *to);
    /* For each rank: NAME=VALUE to set or NAME to remove, and NULL at the end. */
    const char *const *rank_variables;
    bool passes_environment; /* the ranks get the engine's variables without our help */
    bool needs_packets;      /* it splits or drops data, unless its pipes keep each write whole */
    bool feeds_first_alone;  /* rank 0 gets the input, and the others a pipe that stays empty and
                                open */
    bool checks_layout;      /* it refuses CPUs that a node lacks, before any agent starts */
    bool always_binds;       /* even a process that is to look at the whole node */

    /* --- In a process that the engine has started --- */

    const char *rank_variable; /* required */
    const char *host_variable; /* holds the engine's name for the node */
    /* It exits at a PMI abort without passing output on, and kills the agents' process groups. */
    bool ends_abruptly;
    /* What `signal` gets as its step. For the caller to free. */
    char *(*step_name)(void);
    /* For an engine whose signals reach only the agent: which signal the rank is to get, or 0.
     * SIGTERM from such an engine means that it is ending the job of its own accord. */
    int (*signal_for_rank)(int received);
    /* Lets the launcher know that the engine's daemon on this node has died. */
    void (*report_dead_daemon)(const char *step);
};

extern const struct engine_ops srun_ops, prterun_ops, orterun_ops, hydra_ops;

/* NULL for a name that is no engine's program. */
const struct engine_ops *engine_ops_find(const char *program);

#endif
