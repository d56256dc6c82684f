/* The SQLite store, in a folder that its owner alone can enter.
 *
 * After a failure every statement does nothing and gives no rows, and store_commit fails. So
 * callers check once. A process that ends without a commit has changed nothing. */
#ifndef STORE_STORE_H
#define STORE_STORE_H

#include <sqlite3.h>

#include "base/error.h"

#define STORE_VARIABLE "RANKSEAT_STATE_DIR"

struct store;

/* Makes it if need be. Waits that long, at any one time, for other processes to finish with it. */
struct store *store_open(int timeout_s, struct error *error);
void store_close(struct store *store);
const char *store_folder(const struct store *store);

/* No other process writes between these two. */
void store_begin(struct store *store);
int store_commit(struct store *store, struct error *error);
/* Fills error if the store has failed. */
int store_check(const struct store *store, struct error *error);

/* Runs a statement, and returns the first column of its first row, or 0. types has a letter for
 * each parameter: t for text or NULL, i for int, l for long long. */
long long store_run(struct store *store, const char *sql, const char *types, ...);
sqlite3_stmt *store_select(struct store *store, const char *sql, const char *types, ...);
/* Moves to the next row. Frees rows when there is none, so they must be read to their end. */
bool store_next(struct store *store, sqlite3_stmt *rows);

/* NULL for SQL's NULL. The first lasts until the next row; the second is the caller's to free. */
const char *store_text(sqlite3_stmt *rows, int column);
char *store_copy(sqlite3_stmt *rows, int column);

#endif
