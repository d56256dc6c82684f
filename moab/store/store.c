#include "moab/store/store.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/installation.h"
#include "moab/store/schema.h"

struct store {
    char *folder, *path;
    sqlite3 *database;
    bool failed;
    struct error failure;
};

static void check(struct store *store, int result)
{
    if (result == SQLITE_OK || result == SQLITE_DONE || store->failed)
        return;
    store->failed = true;
    error_set(&store->failure, "%s: %s", store->path, sqlite3_errmsg(store->database));
}

static void execute(struct store *store, const char *sql)
{
    if (!store->failed)
        check(store, sqlite3_exec(store->database, sql, NULL, NULL, NULL));
}

/* Folders such as var and var/lib are everybody's. */
static void make_parents(char *path)
{
    mode_t mask = umask(022);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, strchr(slash + 1, '/') ? 0755 : 0700);
        *slash = '/';
    }
    umask(mask);
}

static int make_private_folder(char *path, struct error *error)
{
    struct stat status;
    make_parents(path);
    bool there = (mkdir(path, 0700) == 0 || errno == EEXIST) && lstat(path, &status) == 0;
    if (!there || status.st_uid != geteuid()) {
        error_set(error, "cannot use the store in %s: %s", path,
                  there ? "it is another user's" : strerror(errno));
        return error_add(error,
                         "every verb must run as the store's owner; for job-submit, set "
                         "ADMINEXEC=jobsubmit in moab.cfg. " STORE_VARIABLE " names another store");
    }
    if (!S_ISDIR(status.st_mode) || status.st_mode & 077)
        return error_set(error, "%s must be a folder of mode 700, not a link", path);
    return 0;
}

static int check_schema(struct store *store, struct error *error)
{
    long long version = store_run(store, "PRAGMA user_version", "");
    if (version == 0) {
        store_begin(store);
        if (store_run(store, "PRAGMA user_version", "") == 0) {
            char *sql = alloc_printf("%s PRAGMA user_version = %d", SCHEMA, SCHEMA_VERSION);
            execute(store, sql);
            free(sql);
        }
        return store_commit(store, error);
    }
    if (version != SCHEMA_VERSION)
        return error_set(error, "%s has schema version %lld, and this rankseat knows version %d",
                         store->path, version, SCHEMA_VERSION);
    return 0;
}

struct store *store_open(int timeout_s, struct error *error)
{
    const char *named = getenv(STORE_VARIABLE);
    char *installed = installation_locate("var/lib/rankseat", STATE_FOLDER "/lib/rankseat");
    struct store *store = NEW(struct store, 1);
    store->folder = alloc_printf("%s/moab", named && *named ? named : installed);
    free(installed);
    store->path = alloc_printf("%s/store.db", store->folder);
    if (make_private_folder(store->folder, error) == 0) {
        int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
        check(store, sqlite3_open_v2(store->path, &store->database, flags, NULL));
        sqlite3_busy_timeout(store->database, timeout_s * 1000);
        /* EXTRA: what a verb has acknowledged must also survive a loss of power. */
        execute(store, "PRAGMA foreign_keys = ON; PRAGMA synchronous = EXTRA");
        if (check_schema(store, error) == 0)
            return store;
    }
    store_close(store);
    return NULL;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    sqlite3_close(store->database);
    free(store->folder);
    free(store->path);
    free(store);
}

const char *store_folder(const struct store *store)
{
    return store->folder;
}

void store_begin(struct store *store)
{
    execute(store, "BEGIN IMMEDIATE");
}

int store_check(const struct store *store, struct error *error)
{
    if (store->failed)
        *error = store->failure;
    return store->failed ? -1 : 0;
}

int store_commit(struct store *store, struct error *error)
{
    execute(store, "COMMIT");
    return store_check(store, error);
}

static sqlite3_stmt *prepare(struct store *store, const char *sql, const char *types,
                             va_list values)
{
    sqlite3_stmt *rows = NULL;
    if (!store->failed)
        check(store, sqlite3_prepare_v2(store->database, sql, -1, &rows, NULL));
    for (int i = 0; types[i] && !store->failed; i++) {
        if (types[i] == 't')
            check(store,
                  sqlite3_bind_text(rows, i + 1, va_arg(values, char *), -1, SQLITE_TRANSIENT));
        else if (types[i] == 'i')
            check(store, sqlite3_bind_int(rows, i + 1, va_arg(values, int)));
        else
            check(store, sqlite3_bind_int64(rows, i + 1, va_arg(values, long long)));
    }
    return rows;
}

sqlite3_stmt *store_select(struct store *store, const char *sql, const char *types, ...)
{
    va_list values;
    va_start(values, types);
    sqlite3_stmt *rows = prepare(store, sql, types, values);
    va_end(values);
    return rows;
}

bool store_next(struct store *store, sqlite3_stmt *rows)
{
    int result = store->failed ? SQLITE_DONE : sqlite3_step(rows);
    if (result == SQLITE_ROW)
        return true;
    check(store, result);
    sqlite3_finalize(rows);
    return false;
}

long long store_run(struct store *store, const char *sql, const char *types, ...)
{
    va_list values;
    va_start(values, types);
    sqlite3_stmt *rows = prepare(store, sql, types, values);
    va_end(values);
    if (!store_next(store, rows))
        return 0;
    long long number = sqlite3_column_int64(rows, 0);
    sqlite3_finalize(rows);
    return number;
}

const char *store_text(sqlite3_stmt *rows, int column)
{
    return (const char *)sqlite3_column_text(rows, column);
}

char *store_copy(sqlite3_stmt *rows, int column)
{
    const char *text = store_text(rows, column);
    return text ? alloc_string(text) : NULL;
}
