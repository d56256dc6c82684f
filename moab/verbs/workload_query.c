#include <stdlib.h>
#include <time.h>

#include "base/complain.h"
#include "base/text.h"
#include "moab/store/jobs.h"
#include "moab/verbs/verbs.h"
#include "moab/wiki.h"

#define FINISHED "state IN ('Completed', 'Removed')"

static char *describe_jobs(struct store *store)
{
    struct text records;
    FILE *out = text_open(&records);
    sqlite3_stmt *rows = store_select(store, "SELECT * FROM workload", "");
    while (store_next(store, rows)) {
        fputs_unlocked(store_text(rows, 0), out);
        for (int column = 1, count = sqlite3_column_count(rows); column < count; column++) {
            const char *value = store_text(rows, column);
            if (value)
                wiki_text(out, sqlite3_column_name(rows, column), value);
        }
        putc_unlocked('\n', out);
    }
    return text_close(&records);
}

/* The store is not held while the reply is written, since its reader may be slow. An end counts as
 * seen only after that. */
int verb_workload_query(struct moab *moab, char **arguments)
{
    (void)arguments;
    if (jobs_begin(moab) < 0)
        return -1;
    struct store *store = moab->store;
    store_run(store, "DELETE FROM jobs WHERE " FINISHED " AND seen = 1 AND completed <= ?", "l",
              (long long)time(NULL) - moab->site.moab.keep_finished);
    long long *unseen = NULL;
    int unseen_count = 0;
    sqlite3_stmt *rows =
        store_select(store, "SELECT serial FROM jobs WHERE " FINISHED " AND seen = 0", "");
    while (store_next(store, rows))
        APPEND(unseen, unseen_count, sqlite3_column_int64(rows, 0));
    char *records = describe_jobs(store);

    int status = store_commit(store, &moab->error);
    if (status == 0) {
        wiki_reply(stdout, records);
        status = close_written(stdout, "the reply", &moab->error);
    }
    if (status == 0 && unseen_count > 0) {
        store_begin(store);
        for (int i = 0; i < unseen_count; i++)
            store_run(store, "UPDATE jobs SET seen = 1 WHERE serial = ?", "l", unseen[i]);
        status = store_commit(store, &moab->error);
    }
    free(records);
    free(unseen);
    return status;
}
