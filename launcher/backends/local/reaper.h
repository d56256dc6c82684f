/* The process that parents the ranks. When its socket to the launcher closes, for whatever reason,
 * it kills all that is left of the job and cleans up. */
#ifndef LOCAL_REAPER_H
#define LOCAL_REAPER_H

#include "launcher/job/launch.h"
#include "launcher/rank/command.h"

/* The reaper uses these in its copy of the launcher's memory. */
struct reaper_terms {
    struct rank_terms ranks;                 /* what they all share */
    const struct process_settings *settings; /* that they inherit */
    void (*clean_up)(void *context);
    void *context;
};

struct reaper {
    pid_t pid;
    int orders; /* writable when it can take another */
    int events; /* readable when it has some */
};

enum reaper_event_kind {
    REAPER_RANK_STARTED,   /* value is the pid */
    REAPER_RANK_ENDED,     /* value is waitpid's status */
    REAPER_RANK_UNSTARTED, /* value is an errno */
    REAPER_EMPTY,          /* the answer to reaper_finish: no process of the job is left */
    REAPER_LOST,
};

struct reaper_event {
    enum reaper_event_kind kind;
    int child; /* as given to reaper_spawn */
    int value;
};

/* Before the job has any thread. */
int reaper_start(struct reaper *reaper, const struct reaper_terms *terms, struct error *error);
/* Continues it if somebody has stopped it, since no rank can be ended without it. */
void reaper_wake(const struct reaper *reaper);
/* Returns when the job and the reaper are gone, and tells whether the reaper has cleaned up: not if
 * it was killed, or never started. */
bool reaper_stop(struct reaper *reaper);

/* Starts a rank of any seat map, at any time. child is the caller's number for it. */
int reaper_spawn(struct reaper *reaper, int child, const char *seat_map_file, int rank,
                 const char *program, const int streams[3], const struct words *variables,
                 struct error *error);
/* To every process group of the job. After SIGKILL no more ranks are reported. */
void reaper_signal(struct reaper *reaper, int signal);
/* Kills one rank and its process group, unless it has ended. */
void reaper_kill(struct reaper *reaper, int child);
/* Asks for REAPER_EMPTY once no process is left. */
void reaper_finish(struct reaper *reaper);

/* False when there is no more for now. */
bool reaper_read(struct reaper *reaper, struct reaper_event *event);

#endif
