/* The process that parents the ranks. When its line to the launcher closes, for whatever reason,
 * it kills all that is left of the job and cleans up. */
#ifndef LAUNCHER_KEEPER_H
#define LAUNCHER_KEEPER_H

#include <sys/types.h>

#include "placement/base/words.h"

/* Run in the keeper's processes, on its copy of the launcher's memory. */
struct keeper_duties {
    /* In a new child that has its streams and variables, and shares the keeper's memory. Ends with
     * exec or _exit. */
    void (*become_rank)(void *context, int rank);
    void (*clean_up)(void *context);
    void *context;
};

struct keeper {
    pid_t pid;
    int orders; /* writable when it can take another */
    int news;   /* readable when it has some */
};

enum keeper_event {
    KEEPER_RANK_ENDED,     /* status is waitpid's */
    KEEPER_RANK_UNSTARTED, /* status is fork's errno */
    KEEPER_EMPTY,          /* the answer to keeper_finish: no process of the job is left */
    KEEPER_LOST,
};

struct keeper_news {
    enum keeper_event event;
    int rank, status;
};

/* Before any thread exists. The ranks inherit the caller's environment and limits as of now. */
int keeper_start(struct keeper *keeper, const struct keeper_duties *duties, struct error *error);
/* Returns when the job and the keeper are gone, and tells whether the keeper has cleaned up: not if
 * it was killed, or never started. */
bool keeper_stop(struct keeper *keeper);

int keeper_spawn(struct keeper *keeper, int rank, const int streams[3],
                 const struct words *variables, struct error *error);
/* To every process group of the job. After SIGKILL no more ranks are reported. */
void keeper_signal(struct keeper *keeper, int signal);
/* No more ranks will be spawned. */
void keeper_finish(struct keeper *keeper);

/* False when there is no more for now. */
bool keeper_read(struct keeper *keeper, struct keeper_news *news);

#endif
