#include "launcher/rank/chart_pages.h"

#include <search.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

struct stored {
    chart_ref ref;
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

void chart_pages_open(struct chart_pages *pages, int ranks)
{
    pages->known = NULL;
    pad(text_open(&pages->text), sizeof(struct chart) + ranks * sizeof(struct chart_rank));
}

struct chart *chart_pages_close(struct chart_pages *pages)
{
    tdestroy(pages->known, free);
    struct chart *chart = (struct chart *)text_close(&pages->text);
    chart->magic = CHART_MAGIC;
    chart->bytes = pages->text.length;
    if (chart->bytes == pages->text.length)
        return chart;
    free(chart);
    return NULL;
}

chart_ref chart_store(struct chart_pages *pages, const void *bytes, size_t size)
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
    pad(pages->text.out, -size % alignof(chart_ref));
    return fresh->ref;
}

chart_ref chart_store_text(struct chart_pages *pages, const char *text)
{
    return text ? chart_store(pages, text, strlen(text) + 1) : 0;
}

chart_ref chart_take_text(struct chart_pages *pages, char *text)
{
    chart_ref ref = chart_store_text(pages, text);
    free(text);
    return ref;
}

chart_ref chart_take_list(struct chart_pages *pages, struct words *words)
{
    size_t size = sizeof(struct chart_list) + words->count * sizeof(chart_ref);
    struct chart_list *list = alloc_zeroed(1, size);
    list->count = words->count;
    for (int i = 0; i < words->count; i++)
        list->texts[i] = chart_store_text(pages, words->list[i]);
    chart_ref ref = chart_store(pages, list, size);
    free(list);
    words_clear(words);
    return ref;
}
