/* Moab's list of a job's nodes, in which each is named once for each of its processors. */
#ifndef RUN_TASK_LIST_H
#define RUN_TASK_LIST_H

#include "base/words.h"

/* Starts zeroed. */
struct task_list {
    struct words nodes; /* each once, in the order of first mention */
    int *tasks;         /* for each node */
    int task_count;
};

void task_list_add(struct task_list *list, const char *node);
/* "n5,n5,n4": each node's tasks together, with the separator between. For the caller to free. */
char *task_list_spell(const struct task_list *list, char separator);
void task_list_clear(struct task_list *list);

#endif
