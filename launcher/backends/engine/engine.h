/* An engine is another project's launcher, which reaches the nodes and wires up MPI. It starts
 * rankseat there, once for each rank. ops.h has what differs between engines. */
#ifndef ENGINE_ENGINE_H
#define ENGINE_ENGINE_H

#include <sys/resource.h>
#include <sys/types.h>

#include "launcher/hosts/site.h"
#include "launcher/job/launch.h"

struct engine {
    const struct engine_ops *ops;
    char *path; /* never one of our own links */
    const struct site *site;
    bool verbose, dry_run;
    int query_timeout_ms;
    struct rlimit open_files; /* as the user has it, since Slurm hands it on to the ranks */
};

/* The engine needs clearing also after failure. */
int engine_find(struct engine *engine, const struct job_options *options,
                const struct request *request, bool dry_run, const struct site *site,
                struct error *error);
void engine_clear(struct engine *engine);
const char *engine_name(const struct engine *engine);

enum { INPUT_TO_ALL = -1, INPUT_TO_NONE = -2 };

/* What to start, and where. */
struct engine_task {
    const struct cluster *cluster;
    const int *hosts; /* by rank */
    int size;
    const struct launch *launch; /* NULL for a short job of our own, which needs no MPI */
    int input_rank;
    struct words arguments; /* of rankseat */
    struct words variables; /* NAME=VALUE for each process; borrowed */
    const char *folder;     /* for the engine's own files */
};

struct engine_command {
    struct words words, environment;
    char *layout_file;
};

/* Writes the files that the command names. The command needs clearing also after failure. */
int engine_prepare(const struct engine *engine, const struct engine_task *task,
                   struct engine_command *command, struct error *error);
/* Runs a program that is installed beside the engine, such as scancel. `words` ends with NULL. */
struct engine_command engine_tool(const struct engine *engine, const char *const *words);
void engine_command_clear(struct engine_command *command);
/* Whether a NAME=VALUE of the launcher is kept from the engine. */
bool engine_withholds(const struct engine *engine, const char *variable);

/* In a process group of its own, and told to end when the launcher does. A stream of -1 is
 * /dev/null. Returns its pid, or -1. */
pid_t engine_start(const struct engine *engine, const struct engine_command *command, int input,
                   int output, struct error *error);

/* A command whose output is kept until it has ended. */
struct engine_capture {
    pid_t pid;
    int output;
};

/* Clears the command. */
struct engine_capture engine_capture(const struct engine *engine, struct engine_command *command,
                                     int input);
/* Returns the output, for the caller to free. If the command has failed, it returns NULL and writes
 * the output to `messages`, unless that is NULL. */
char *engine_capture_wait(struct engine_capture capture, FILE *messages);
/* The same for a command whose output is of no use. Returns whether it has succeeded. */
bool engine_capture_succeeds(struct engine_capture capture, FILE *messages);

#endif
