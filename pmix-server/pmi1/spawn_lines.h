/* PMI-1's one request of many lines. Each program is a block of KEY=VALUE lines, from "mcmd=spawn"
 * to "endcmd". */
#ifndef PMI1_SPAWN_LINES_H
#define PMI1_SPAWN_LINES_H

#include "pmix-server/node/spawn.h"

/* Starts zeroed. */
struct spawn_lines {
    struct spawn_request
        *request;     /* for the caller to take or destroy; NULL before the first line */
    int programs;     /* that the client has announced */
    bool in_argument; /* the last line was one, and it may hold a newline */
};

bool spawn_lines_start_with(const char *line);
/* Takes each line from such a first one. True when the request is whole. */
bool spawn_lines_add(struct spawn_lines *lines, const char *line);

#endif
