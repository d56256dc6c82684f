#include "launcher/rank/seat_map_buffer.h"

#include <search.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

struct stored {
    seat_map_ref ref;
    size_t size;
    char bytes[];
};

static int compare_stored(const void *a, const void *b)
{
    const struct stored *left = a, *right = b;
    if (left->size != right->size)
        return left->size < right->size ? -1 : 1;
    return memcmp(left->bytes, right->bytes, left->size);
}

static void pad(FILE *out, size_t size)
{
    static const char zeros[4096];
    for (size_t part; size > 0; size -= part)
        fwrite(zeros, 1, part = size < sizeof zeros ? size : sizeof zeros, out);
}

void seat_map_buffer_open(struct seat_map_buffer *pages, int ranks)
{
    pages->known = NULL;
    pad(text_open(&pages->text), sizeof(struct seat_map) + ranks * sizeof(struct seat_map_rank));
}

struct seat_map *seat_map_buffer_close(struct seat_map_buffer *pages)
{
    tdestroy(pages->known, free);
    struct seat_map *seat_map = (struct seat_map *)text_close(&pages->text);
    seat_map->magic = SEAT_MAP_MAGIC;
    seat_map->bytes = pages->text.length;
    if (seat_map->bytes == pages->text.length)
        return seat_map;
    free(seat_map);
    return NULL;
}

seat_map_ref seat_map_store(struct seat_map_buffer *pages, const void *bytes, size_t size)
{
    struct stored *fresh = alloc_zeroed(1, sizeof *fresh + size);
    fresh->size = size;
    memcpy(fresh->bytes, bytes, size);
    struct stored *known =
        *(struct stored **)alloc_checked(tsearch(fresh, &pages->known, compare_stored));
    if (known != fresh) {
        free(fresh);
        return known->ref;
    }
    fresh->ref = ftell(pages->text.out);
    fwrite(bytes, 1, size, pages->text.out);
    pad(pages->text.out, -size % alignof(seat_map_ref));
    return fresh->ref;
}

seat_map_ref seat_map_store_text(struct seat_map_buffer *pages, const char *text)
{
    return text ? seat_map_store(pages, text, strlen(text) + 1) : 0;
}

seat_map_ref seat_map_take_text(struct seat_map_buffer *pages, char *text)
{
    seat_map_ref ref = seat_map_store_text(pages, text);
    free(text);
    return ref;
}

seat_map_ref seat_map_take_list(struct seat_map_buffer *pages, struct words *words)
{
    size_t size = sizeof(struct seat_map_list) + words->count * sizeof(seat_map_ref);
    struct seat_map_list *list = alloc_zeroed(1, size);
    list->count = words->count;
    for (int i = 0; i < words->count; i++)
        list->texts[i] = seat_map_store_text(pages, words->list[i]);
    seat_map_ref ref = seat_map_store(pages, list, size);
    free(list);
    words_clear(words);
    return ref;
}
