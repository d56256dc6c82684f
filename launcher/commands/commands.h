/* rankseat's commands, and the first steps that they share. */
#ifndef COMMANDS_COMMANDS_H
#define COMMANDS_COMMANDS_H

#include "launcher/backends/engine/topology_query.h"
#include "launcher/hosts/allocation.h"
#include "launcher/job/launch.h"
#include "launcher/ledger/reservation.h"
#include "launcher/options/dialect.h"

/* What a command has found out so far. Starts zeroed. */
struct command {
    const struct dialect *dialect;
    char **argv;
    struct invocation invocation;
    struct site site;
    struct allocation *allocation;
    struct engine engine; /* without a path until one is needed */
    struct topology_query topology_query;
    struct faults faults; /* of the plan that is shown or run */
    struct warnings warnings;
    struct error error;
};

/* Each gets the words from its name on. It returns the exit status, or -1 with the command's error.
 */
int run_command(struct command *command, char **argv); /* also plan, srun, jsrun and mpirun */
int tune_command(struct command *command, char **argv);
int exec_command(struct command *command, char **argv);
int topo_command(struct command *command, char **argv);
int doctor_command(struct command *command, char **argv);
int ps_command(struct command *command, char **argv);

/* Reads the options and the site file. Returns PARSED; or else what the command is to return, after
 * --help or an error. */
enum { PARSED = -2 };
int command_parse(struct command *command, const struct dialect *dialect, char **argv);
/* Finds the hosts and their hardware, and asks through the engine where it must. */
int command_discover(struct command *command, enum machine_detail detail);
/* Looks for it the first time. */
const struct engine *command_engine(struct command *command);
/* Runs a plan on seats that are reserved, here or through the engine. cutoff may be NULL. Returns
 * the job's exit status, or -1. */
int command_launch(struct command *command, const struct plan *plan, struct job_options options,
                   struct reservation *reservation, struct job_cutoff *cutoff);

void command_flush_warnings(struct command *command);
/* Also closes standard output, and fails if that could not be written. */
int command_finish_output(struct command *command);
void command_clear(struct command *command);

#endif
