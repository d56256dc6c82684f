/* The store's tables. A change to them needs a new version, and an upgrade from the one before. */
#ifndef STORE_SCHEMA_H
#define STORE_SCHEMA_H

enum { SCHEMA_VERSION = 1 };

static const char SCHEMA[] =
    "CREATE TABLE jobs ("
    "  serial INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE,"
    "  state TEXT NOT NULL DEFAULT 'Idle', hold TEXT,"
    "  user TEXT NOT NULL, user_group TEXT, name TEXT, folder TEXT, spool_file TEXT,"
    "  comment TEXT, template TEXT, account TEXT, qos TEXT, queue TEXT,"
    "  wall_limit INTEGER, tasks INTEGER, queued INTEGER,"
    /* Of the present run. launched is set before the script starts, so it never starts twice. */
    "  wish TEXT, cookie TEXT, task_list TEXT, started INTEGER, suspended_for INTEGER,"
    "  launched INTEGER NOT NULL DEFAULT 0, earlier_runs INTEGER NOT NULL DEFAULT 0,"
    /* seen is set once a workload query has reported the end. */
    "  completed INTEGER, exit_code INTEGER, message TEXT, seen INTEGER NOT NULL DEFAULT 0);"
    "CREATE INDEX jobs_by_state ON jobs (state, seen, completed);"

    "CREATE TABLE scripts ("
    "  job INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,"
    "  directives TEXT NOT NULL, script TEXT NOT NULL);"

    /* Of jobs that are Running or Suspended, in the order of their task lists. */
    "CREATE TABLE seats ("
    "  job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE, position INTEGER NOT NULL,"
    "  node TEXT NOT NULL COLLATE NOCASE, cpus TEXT NOT NULL, gpus TEXT NOT NULL,"
    "  PRIMARY KEY (job, position));"
    "CREATE INDEX seats_by_node ON seats (node);"

    /* stock is the inventory in the node's last answer. created is set by resource-create. */
    "CREATE TABLE nodes ("
    "  name TEXT PRIMARY KEY COLLATE NOCASE, stock TEXT, created INTEGER NOT NULL DEFAULT 0);"
    "CREATE TABLE node_attributes ("
    "  node TEXT NOT NULL COLLATE NOCASE, name TEXT NOT NULL, value TEXT NOT NULL,"
    "  PRIMARY KEY (node, name));"

    /* Each column after the first is the attribute of that name in a workload query. */
    "CREATE VIEW workload AS SELECT id,"
    "  CASE WHEN state = 'Idle' AND hold IS NOT NULL THEN 'Hold' ELSE state END AS STATE,"
    "  user AS UNAME, user_group AS GNAME, name AS JNAME, folder AS IWD, spool_file AS EXEC,"
    "  comment AS COMMENT, template AS TEMPLATE, account AS ACCOUNT, qos AS QOS,"
    "  wall_limit AS WCLIMIT, tasks AS TASKS, queued AS QUEUETIME, started AS STARTTIME,"
    "  task_list AS TASKLIST, suspended_for AS SUSPENDTIME, completed AS COMPLETETIME,"
    "  exit_code AS EXITCODE, message AS MESSAGE"
    "  FROM jobs ORDER BY serial;";

#endif
