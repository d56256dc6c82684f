#include "launcher/rank/edits.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pmix-server/export.h"

void edits_add(struct words *edits, enum edit edit, const char *name, const char *value)
{
    words_add(edits, alloc_printf("%c%s=%s", edit, name, value ? value : ""));
}

void edits_set(struct words *edits, const char *name, const char *value)
{
    edits_add(edits, value ? EDIT_SET : EDIT_REMOVE, name, value);
}

void edits_take(struct words *edits, const char *name, char *value)
{
    edits_set(edits, name, value);
    free(value);
}

void edits_number(struct words *edits, const char *name, long long value)
{
    words_add(edits, alloc_printf("%c%s=%lld", EDIT_SET, name, value));
}

void edits_assign(struct words *edits, const char *assignment)
{
    words_add(edits,
              alloc_printf("%c%s", strchr(assignment, '=') ? EDIT_SET : EDIT_REMOVE, assignment));
}

static void apply(enum edit edit, const char *name, const char *value, int rank)
{
    if ((edit == EDIT_DEFAULT || edit == EDIT_SEAT_DEFAULT) && getenv(name))
        return;
    if (edit == EDIT_RANK || edit == EDIT_PID)
        export_number(name, edit == EDIT_RANK ? rank : getpid());
    else
        export_text(name, edit == EDIT_REMOVE ? NULL : value);
    if (edit == EDIT_SEAT || edit == EDIT_SEAT_DEFAULT)
        export_mark_as_seat(name);
}

void edits_apply(const struct seat_map *seat_map, seat_map_ref edits, int rank)
{
    const struct seat_map_list *list = seat_map_at(seat_map, edits);
    for (uint32_t i = 0; list && i < list->count; i++) {
        const char *text = seat_map_at(seat_map, list->texts[i]);
        char *copy = alloc_string(text + 1), *value = copy;
        const char *name = strsep(&value, "=");
        if (*name)
            apply(*text, name, value, rank);
        free(copy);
    }
}
