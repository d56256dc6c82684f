#include "shim/gpu_visibility.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

const char *const gpu_list_variables[] = {GPU_LIST_CUDA,       GPU_LIST_ROCR,   GPU_LIST_HIP,
                                          GPU_LIST_LEVEL_ZERO, GPU_LIST_OPENCL, NULL};

static const char *next_entry(const char *list)
{
    list = strchrnul(list, ',');
    return *list ? list + 1 : list;
}

static bool list_holds(const char *list, const char *entry)
{
    size_t length = strcspn(entry, ",");
    for (; *list; list = next_entry(list))
        if (strcspn(list, ",") == length && strncmp(list, entry, length) == 0)
            return true;
    return false;
}

static bool list_within(const char *list, const char *outer)
{
    for (; *list; list = next_entry(list))
        if (!list_holds(outer, list))
            return false;
    return true;
}

static void restore_variable(const char *name, const char *planned, struct observation *observation)
{
    const char *found = getenv(name);
    if (found && list_within(found, planned)) {
        if (strcmp(found, planned) != 0)
            observation_note(observation, VERDICT_OK, "the program's own %s=%.80s stands", name,
                             found);
        return;
    }
    observation_note(observation, VERDICT_CORRECTED, "%s was %.80s", name, found ? found : "unset");
    if (setenv(name, planned, 1) < 0)
        observation_note(observation, VERDICT_DRIFT, "%s could not be set", name);
}

void gpu_visibility_restore(const char *planned, struct observation *observation)
{
    char *copy = strdup(planned), *rest = copy;
    for (char *list; (list = strsep(&rest, ";"));) {
        const char *name = strsep(&list, "=");
        if (list)
            restore_variable(name, list, observation);
    }
    free(copy);
}

char *gpu_visibility_in_force(void)
{
    for (const char *const *name = gpu_list_variables; *name; name++) {
        const char *list = getenv(*name);
        if (list)
            return strdup(list);
    }
    return NULL;
}
