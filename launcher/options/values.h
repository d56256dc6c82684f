/* Option handlers that more than one table uses. Each stores into the row's field. */
#ifndef LAUNCHER_VALUES_H
#define LAUNCHER_VALUES_H

#include "launcher/options/dialect.h"

int take_flag(const struct use *use);
int take_text(const struct use *use);
int take_count(const struct use *use);      /* of ranks, sets or hosts, from 1 */
int take_node_count(const struct use *use); /* of things within a node, from 1 */
int take_index(const struct use *use);      /* from 0 */
int take_mib(const struct use *use);
int take_seconds(const struct use *use); /* into milliseconds */
int take_host_file(const struct use *use);
/* A host list or, when the value holds a "/", a file of them. */
int take_hosts(const struct use *use);
/* Hosts that may state slots, for the invocation's. */
int take_slot_list(const struct use *use);
int take_slot_file(const struct use *use);
/* 0 or 1, for whether a failed rank ends the job. */
int take_kill_on_failure(const struct use *use);
int take_core_spec(const struct use *use);
int take_thread_spec(const struct use *use);
int take_mem_bind(const struct use *use);
int take_exported(const struct use *use); /* the NAME[=VALUE] of -x */

/* The position of the value among the choices, which end with NULL; or -1. */
int choose(const struct use *use, const char *const *choices);

/* Passes NAME=VALUE, or NAME with its present value, to the ranks. Returns 1 when there is none. */
int pass_variable(const struct use *use, const char *text);

#endif
