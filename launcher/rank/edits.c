#include "launcher/rank/edits.h"

#include <stdlib.h>
#include <string.h>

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

void edits_apply(struct environment *environment, const struct seat_map *seat_map,
                 seat_map_ref edits, int rank)
{
    const struct seat_map_list *list = seat_map_at(seat_map, edits);
    for (uint32_t i = 0; list && i < list->count; i++) {
        const char *text = seat_map_at(seat_map, list->texts[i]);
        char *value = alloc_string(text + 1), *name = strsep(&value, "=");
        bool is_default = *text == EDIT_DEFAULT || *text == EDIT_SEAT_DEFAULT;
        if (!*name || (is_default && environment_get(environment, name)))
            ;
        else if (*text == EDIT_RANK)
            environment_set_number(environment, name, rank);
        else if (*text == EDIT_SEAT || *text == EDIT_SEAT_DEFAULT)
            environment_set_for_seat(environment, name, value);
        else
            environment_set(environment, name, *text == EDIT_REMOVE ? NULL : value);
        free(name);
    }
}
