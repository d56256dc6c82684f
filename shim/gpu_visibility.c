#include "shim/gpu_visibility.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const gpu_list_variables[] = {GPU_LIST_CUDA,       GPU_LIST_ROCR,   GPU_LIST_HIP,
                                          GPU_LIST_LEVEL_ZERO, GPU_LIST_OPENCL, NULL};

static const char *next_entry(const char *list)
{
    list = strchrnul(list, ',');
    return *list ? list + 1 : list;
}

static bool starts_with(const char *text, const char *start)
{
    return strncasecmp(text, start, strlen(start)) == 0;
}

/* A UUID may be cut short, and "0.1" is a tile of card 0. */
static bool name_covers(const char *name, const char *entry)
{
    size_t name_length = strcspn(name, "|,"), length = strcspn(entry, ", ");
    size_t shorter = length < name_length ? length : name_length;
    if (strncasecmp(name, entry, shorter) != 0)
        return false;
    return length == name_length || (length > name_length && entry[name_length] == '.') ||
           (starts_with(entry, "GPU-") && shorter > strlen("GPU-"));
}

struct planned_gpu {
    const char *names;
    bool listed;
};

struct planned_gpus {
    struct planned_gpu *list;
    int count;
    bool has_uuids;
};

static struct planned_gpu *find_planned(const struct planned_gpus *planned, const char *entry)
{
    for (int i = 0; i < planned->count; i++)
        for (const char *name = planned->list[i].names; name;
             name = *name == '|' ? name + 1 : NULL) {
            if (name_covers(name, entry))
                return &planned->list[i];
            name += strcspn(name, "|,");
        }
    return NULL;
}

/* Whether an entry is known to name a GPU outside the plan. A MIG instance has a UUID of its own,
 * and an entry such as -1 names nothing. */
static bool is_foreign(const struct planned_gpus *planned, const char *entry)
{
    bool checkable = isdigit((unsigned char)*entry) ||
                     (starts_with(entry, "GPU-") && (planned->has_uuids || planned->count == 0)) ||
                     (starts_with(entry, "MIG-") && planned->count == 0);
    return checkable && !find_planned(planned, entry);
}

/* A wrapper that writes the local rank means "my GPU number N". Indices that are in the plan keep
 * their GPUs, so those are passed over, and ranks 0 to 2 on GPUs 1 to 3 all get their own. */
static struct planned_gpu *find_substitute(const struct planned_gpus *planned, const char *entry)
{
    int count = planned->count;
    unsigned long place = count ? strtoul(entry, NULL, 10) % count : 0;
    for (int step = 0; step < count; step++) {
        const char *name = planned->list[place].names;
        if (isdigit((unsigned char)*name) && strtol(name, NULL, 10) < count)
            place = strtoul(name, NULL, 10);
    }
    for (int step = 0; step < count; step++, place = (place + 1) % count)
        if (!planned->list[place].listed)
            return &planned->list[place];
    return NULL;
}

static void write_entry(const char *entry, FILE *out)
{
    fprintf(out, "%s%.*s", ftell(out) > 0 ? "," : "", (int)strcspn(entry, "|,"), entry);
}

/* Returns whether any entry had to go. */
static bool write_within_plan(const struct planned_gpus *planned, const char *found, FILE *out)
{
    bool changed = false;
    for (const char *entry = found; *entry; entry = next_entry(entry)) {
        struct planned_gpu *gpu = find_planned(planned, entry + strspn(entry, " "));
        if (gpu)
            gpu->listed = true;
    }
    for (const char *entry = found; *entry; entry = next_entry(entry)) {
        entry += strspn(entry, " ");
        if (!is_foreign(planned, entry)) {
            write_entry(entry, out);
            continue;
        }
        changed = true;
        struct planned_gpu *gpu = find_substitute(planned, entry);
        if (!gpu)
            continue;
        gpu->listed = true;
        write_entry(gpu->names, out);
        const char *tile = entry + strcspn(entry, ".,");
        if (*tile == '.' && gpu->names[strcspn(gpu->names, ".,")] != '.')
            fprintf(out, "%.*s", (int)strcspn(tile, ","), tile);
    }
    return changed;
}

/* The list that the variable should have, for the caller to free. found is NULL if it shows all. */
static char *list_within_plan(const char *names, const char *found, bool *changed)
{
    struct planned_gpus planned = {calloc(strlen(names) + 1, sizeof *planned.list),
                                   .has_uuids = strcasestr(names, "GPU-") != NULL};
    char *list = NULL;
    size_t length;
    FILE *out = planned.list ? open_memstream(&list, &length) : NULL;
    *changed = !found;
    if (out) {
        for (const char *entry = names; *entry; entry = next_entry(entry))
            planned.list[planned.count++].names = entry;
        if (found)
            *changed = write_within_plan(&planned, found, out);
        for (int i = 0; !found && i < planned.count; i++)
            write_entry(planned.list[i].names, out);
        fclose(out);
    }
    free(planned.list);
    return list;
}

static void restore_variable(const char *name, char *names, struct observation *observation)
{
    const char *found = getenv(name);
    bool shows_all = !found, changed, unused;
    if (strcmp(name, GPU_LIST_LEVEL_ZERO) == 0) {
        const char *hierarchy = getenv(GPU_INTEL_HIERARCHY);
        char *cards = strsep(&names, "/");
        names = !names || (hierarchy && strcmp(hierarchy, "COMPOSITE") == 0) ? cards : names;
        shows_all = !found || (!*found && *names);
    }
    char *list = list_within_plan(names, shows_all ? NULL : found, &changed),
         *whole = list_within_plan(names, NULL, &unused);
    if (changed) {
        observation_note(observation, VERDICT_CORRECTED, "%s was %.80s", name,
                         found ? found : "unset");
        if (!list || setenv(name, list, 1) < 0)
            observation_note(observation, VERDICT_DRIFT, "%s could not be set", name);
    } else if (found && whole && strcmp(found, whole) != 0) {
        observation_note(observation, VERDICT_OK, "the program's own %s=%.80s stands", name, found);
    }
    free(list);
    free(whole);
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
