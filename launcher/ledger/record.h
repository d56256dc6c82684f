/* What a launch tells the others about itself, as the name and the text of an entry. */
#ifndef LAUNCHER_LEDGER_RECORD_H
#define LAUNCHER_LEDGER_RECORD_H

#include <jansson.h>

#include "launcher/job/runtime/entry.h"
#include "launcher/ledger/claim.h"

/* The fields in an entry's name, by which the queue is sorted without reading any file. */
struct place {
    bool waiting;
    int priority;
    long long ticket; /* the lowest has waited longest */
    int pid;          /* in the launch's own PID namespace */
};

struct record {
    char *name;
    struct place place;
    struct author author;

    char *program;
    char *queue;      /* these four are empty for none */
    char *allocation; /* the scheduler's job */
    char *lineage;    /* the names of the records of the launches that it runs inside */
    char *mps_group;  /* equal among launches that may share a daemon, and so its GPUs */
    int ranks;
    long long since;  /* seconds from the epoch */
    bool waits;       /* rather than share */
    bool shares_gpus; /* with others that do */
    bool preemptible;
    struct claim claim;
};

/* A unique entry name, for the caller to free. */
char *place_name(const struct place *place);
bool place_parse(const char *name, struct place *place);
/* Below 0 when a is ahead of b in the queue. */
int place_compare(const struct place *a, const struct place *b);

/* Each for the caller to free. */
char *record_text(const struct record *record);
json_t *record_hosts(const struct record *record);
/* NULL for anything but a whole record. Its texts are safe to print. */
struct record *record_parse(const char *name, const char *text);
/* The same from a live entry. A file that is not named as a record is left alone. */
struct record *record_read(const struct folder *ledger, const char *name);
void record_clear(struct record *record);

/* A queued launch that is stopped loses its turn. No event reports that, so those behind it poll.
 */
bool record_is_stopped_waiter(const struct record *record);

/* A copy that is short, is UTF-8, and holds nothing that a terminal would act on. */
char *record_printable(const char *text);
/* For the caller to free. */
char *record_user(const struct record *record);

/* Starts zeroed. Borrows its records, unless it is freed with records_destroy. */
struct records {
    const struct record **list;
    int count;
};

void records_add(struct records *records, const struct record *record);
void records_add_all(struct records *records, const struct records *more);
/* Frees the records with the list. */
void records_destroy(struct records *records);
/* Adds a line to a message for each of the first few. */
void records_describe(const struct records *records, struct error *message);

#endif
