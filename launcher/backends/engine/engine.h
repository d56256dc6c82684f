/* An engine is another project's launcher, which reaches the nodes and wires up MPI. It starts
 * rankseat there, once for each rank. */
#ifndef ENGINE_ENGINE_H
#define ENGINE_ENGINE_H

#include <sys/resource.h>
#include <sys/types.h>

#include "launcher/hosts/site.h"
#include "launcher/job/options.h"
#include "placement/model/request.h"

enum engine_program { ENGINE_SRUN, ENGINE_PRTERUN, ENGINE_ORTERUN };

struct engine {
    enum engine_program program;
    char *path; /* never one of our own links */
    const struct site *site;
    bool verbose;
    int patience_ms;          /* with a topology query */
    struct rlimit open_files; /* as the user has it, since Slurm hands it on to the ranks */
};

/* The engine needs clearing also after failure. */
int engine_find(struct engine *engine, const struct job_options *options, bool dry_run,
                const struct site *site, struct error *error);
void engine_clear(struct engine *engine);
const char *engine_name(const struct engine *engine);
/* One that comes with it, such as scancel. For the caller to free. */
char *engine_sibling(const struct engine *engine, const char *name);

enum { INPUT_TO_ALL = -1, INPUT_TO_NONE = -2 };

/* What to start, and where. */
struct engine_task {
    const struct cluster *cluster;
    const int *hosts; /* by rank */
    int size;
    const struct plan *plan; /* NULL when the processes are no ranks, and need no MPI */
    const char *mpi_type;    /* for srun */
    char **step_options;     /* the user's own, for srun; or NULL */
    int input_rank;
    struct words arguments; /* of rankseat */
    const char *variable;   /* NAME=VALUE for each process; or NULL */
    const char *folder;     /* for the engine's own files */
};

struct engine_command {
    struct words words, environment;
    char *layout_file;
};

/* Writes the files that the command names. */
int engine_prepare(const struct engine *engine, const struct engine_task *task,
                   struct engine_command *command, struct error *error);
void engine_command_clear(struct engine_command *command);
/* The launcher's variables, without those that would change what the engine does. */
void engine_environment(const struct engine *engine, struct words *environment);
/* Whether engine_environment withholds a NAME=VALUE. */
bool engine_withholds(const struct engine *engine, const char *variable);

/* In a process group of its own, and told to end when the launcher does. A stream of -1 is
 * /dev/null. Returns its pid, or -1. */
pid_t engine_start(const struct engine *engine, const struct engine_command *command, int input,
                   int output, struct error *error);
/* Returns whether it succeeded. If not, and it may speak, its last words go to stderr. They wait
 * until then, because PRRTE 3.0 logs an error for each piece of input that it passes to all. */
bool engine_run_aside(const struct engine *engine, const struct engine_command *command, int input,
                      bool may_speak);

/* The parts of engine_prepare. Each adds what goes between the program and rankseat. */
int slurm_prepare(const struct engine_task *task, struct engine_command *command,
                  struct error *error);
int prrte_prepare(const struct engine *engine, const struct engine_task *task,
                  struct engine_command *command, struct error *error);

#endif
