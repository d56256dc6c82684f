/* The commands that an engine starts on the nodes. They are not for users. */
#ifndef ENGINE_ON_NODE_H
#define ENGINE_ON_NODE_H

#include "launcher/backends/engine/ops.h"

/* The variable that holds a piece of a small seat map, in base 64. For the caller to free. */
char *seat_map_piece_name(int piece);

/* "topology-query ENGINE cpus|gpus" describes this node. Returns an exit status. */
int topology_query_main(char **argv);

/* "port-query" prints a free TCP port of this node. */
int port_query_main(char **argv);

/* "broadcast receive|remove PATH [ORIGINAL]" writes a large seat map, or removes it. It comes from
 * the launcher's file on the launching host, and else from standard input. */
#define BROADCAST_FOLDER "/tmp"
#define BROADCAST_SUFFIX ".seat-map"
int broadcast_main(char **argv);

/* "agent ENGINE SEAT_MAP|- [FLAG]..." parents one rank, and passes on its output, its observations
 * and how it ended. The flags are no-shim, strict, any-folder, stdout-terminal and stderr-terminal.
 */
int agent_main(char **argv);

/* The rank that the engine has given this process. Returns -1, with a message on stderr, if the
 * engine is NULL or has not started it. */
int on_node_rank(const struct engine_ops *engine);

#endif
