/* The process that parents the ranks. When its line to the launcher closes, for whatever reason,
 * it kills all that is left of the job and cleans up. */
#ifndef LOCAL_REAPER_H
#define LOCAL_REAPER_H

#include <sys/types.h>

#include "base/words.h"

/* Run in the reaper's processes, on its copy of the launcher's memory. */
struct reaper_duties {
    /* In a new child that has its streams and variables, and shares the reaper's memory. Ends with
     * exec or _exit. */
    void (*become_rank)(void *context, int rank);
    void (*clean_up)(void *context);
    void *context;
};

struct reaper {
    pid_t pid;
    int orders; /* writable when it can take another */
    int news;   /* readable when it has some */
};

enum reaper_event_kind {
    REAPER_RANK_ENDED,     /* status is waitpid's */
    REAPER_RANK_UNSTARTED, /* status is fork's errno */
    REAPER_EMPTY,          /* the answer to reaper_finish: no process of the job is left */
    REAPER_LOST,
};

struct reaper_event {
    enum reaper_event_kind event;
    int rank, status;
};

/* Before any thread exists. The ranks inherit the caller's environment and limits as of now. */
int reaper_start(struct reaper *reaper, const struct reaper_duties *duties, struct error *error);
/* Returns when the job and the reaper are gone, and tells whether the reaper has cleaned up: not if
 * it was killed, or never started. */
bool reaper_stop(struct reaper *reaper);

int reaper_spawn(struct reaper *reaper, int rank, const int streams[3],
                 const struct words *variables, struct error *error);
/* To every process group of the job. After SIGKILL no more ranks are reported. */
void reaper_signal(struct reaper *reaper, int signal);
/* No more ranks will be spawned. */
void reaper_finish(struct reaper *reaper);

/* False when there is no more for now. */
bool reaper_read(struct reaper *reaper, struct reaper_event *news);

#endif
