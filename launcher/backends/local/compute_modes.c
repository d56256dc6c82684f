#include "launcher/backends/local/compute_modes.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/sets.h"
#include "base/text.h"
#include "launcher/job/runtime/entry.h"
#include "placement/model/request.h"

#define TOPIC "compute-modes"

/* A launch's note is " IDENTITY=MODE" for each GPU. Returns -1 when none has this one. */
static int noted_mode(const struct words *notes, const struct gpu *gpu)
{
    char *key = alloc_printf(" %s=", gpu->identity);
    const char *found = NULL;
    for (int i = 0; i < notes->count && !found; i++)
        found = strstr(notes->list[i], key);
    int mode = found ? (int)strtol(found + strlen(key), NULL, 10) : -1;
    free(key);
    return mode;
}

static void leave_note(struct compute_modes *modes, const struct folder *refs)
{
    struct text note;
    FILE *out = text_open(&note);
    for (int i = 0; i < modes->count; i++)
        fprintf(out, " %s=%d", modes->before[i].gpu->identity, modes->before[i].mode);
    char *text = text_close(&note), *name = alloc_printf("%d", getpid());
    struct error unused;
    entry_post(&modes->entry, refs, name, text, &unused);
    free(text);
    free(name);
}

void compute_modes_set(struct compute_modes *modes, const struct plan *plan,
                       struct warnings *warnings)
{
    if (!plan_request(plan)->gpus.exclusive_process)
        return;
    const struct gpu *gpus = plan_node(plan, 0)->machine->gpus.list;
    struct gpu_mode *changes = NULL;
    int count = 0;
    FOR_EACH_ID (index, plan_gpus_on(plan, plan_seat(plan, 0)->host))
        APPEND(changes, count, (struct gpu_mode){&gpus[index], NVML_MODE_EXCLUSIVE_PROCESS});

    struct folder refs;
    struct words notes = {0};
    struct error error;
    bool in_company = folder_lock_private(&refs, TOPIC, &error) == 0;
    if (in_company)
        entry_read_all(&refs, "", &notes);
    nvml_swap_compute_modes(changes, count, &error);

    hwloc_bitmap_t unchanged = set_new();
    for (int i = 0; i < count; i++) {
        int noted = noted_mode(&notes, changes[i].gpu), mode = noted < 0 ? changes[i].mode : noted;
        if (changes[i].mode < 0)
            hwloc_bitmap_set(unchanged, changes[i].gpu - gpus);
        else if (mode != NVML_MODE_EXCLUSIVE_PROCESS)
            APPEND(modes->before, modes->count, (struct gpu_mode){changes[i].gpu, mode});
    }
    if (in_company && modes->count > 0)
        leave_note(modes, &refs);
    folder_release(&refs);
    if (!hwloc_bitmap_iszero(unchanged))
        error_set(warnings_add(warnings), "mode=exclusive_process was not set for GPU %s: %s",
                  set_brief(unchanged).text, error.text);
    hwloc_bitmap_free(unchanged);
    words_clear(&notes);
    free(changes);
}

void compute_modes_restore(const struct compute_modes *modes)
{
    if (modes->count == 0)
        return;
    struct folder refs;
    struct words notes = {0};
    struct error unused;
    if (folder_lock_private(&refs, TOPIC, &unused) == 0) {
        if (modes->entry.name)
            entry_remove(&refs, modes->entry.name);
        entry_read_all(&refs, "", &notes);
    }
    struct gpu_mode *changes = NULL;
    int count = 0;
    for (int i = 0; i < modes->count; i++)
        if (noted_mode(&notes, modes->before[i].gpu) < 0)
            APPEND(changes, count, modes->before[i]);
    if (count > 0)
        nvml_swap_compute_modes(changes, count, &unused);
    folder_release(&refs);
    words_clear(&notes);
    free(changes);
}

void compute_modes_clear(struct compute_modes *modes)
{
    entry_close(&modes->entry);
    free(modes->before);
    *modes = (struct compute_modes){0};
}
