#include "moab/run/task_list.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

void task_list_add(struct task_list *list, const char *node)
{
    int index = list->nodes.count - 1;
    while (index >= 0 && strcmp(list->nodes.list[index], node) != 0)
        index--;
    if (index < 0) {
        int count = index = list->nodes.count;
        APPEND(list->tasks, count, 0);
        words_add(&list->nodes, alloc_string(node));
    }
    list->tasks[index]++;
    list->task_count++;
}

char *task_list_spell(const struct task_list *list, char separator)
{
    struct text text;
    FILE *out = text_open(&text);
    for (int node = 0; node < list->nodes.count; node++) {
        for (int task = 0; task < list->tasks[node]; task++) {
            if (node > 0 || task > 0)
                fputc(separator, out);
            fputs(list->nodes.list[node], out);
        }
    }
    return text_close(&text);
}

void task_list_clear(struct task_list *list)
{
    words_clear(&list->nodes);
    free(list->tasks);
    *list = (struct task_list){0};
}
