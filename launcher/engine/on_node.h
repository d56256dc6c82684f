/* The commands that an engine starts on the nodes. They answer in frames, and are not for
 * users. */
#ifndef LAUNCHER_ON_NODE_H
#define LAUNCHER_ON_NODE_H

#include <stdbool.h>

/* Holds a small chart, in base 64. */
#define CHART_TEXT_VARIABLE "RANKSEAT_CHART_TEXT"

/* "survey ENGINE cpus|gpus" describes this node. Returns an exit status. */
int survey_main(char **argv);

/* "courier receive|remove PATH [ORIGINAL]" writes a large chart, or removes it. It comes from the
 * launcher's file on the launching host, and else from standard input. */
#define COURIER_FOLDER "/tmp"
#define COURIER_SUFFIX ".chart"
int courier_main(char **argv);

/* "steward ENGINE CHART|- [FLAG]..." parents one rank, and passes on its output, its observations
 * and how it ended. The flags are no-shim, strict, any-folder, stdout-terminal and stderr-terminal.
 */
int steward_main(char **argv);

/* The rank that the engine has given this process; -1 when none has. */
int on_node_rank(const char *engine);

#endif
