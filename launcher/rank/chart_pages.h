/* The bytes of a chart while it is drawn up. What is stored twice takes room once. */
#ifndef LAUNCHER_CHART_PAGES_H
#define LAUNCHER_CHART_PAGES_H

#include <stdio.h>

#include "placement/base/text.h"
#include "placement/base/words.h"
#include "shim/chart.h"

struct chart_pages {
    struct text text;
    void *known;
};

/* Leaves room for the head and its table of ranks. */
void chart_pages_open(struct chart_pages *pages, int ranks);
/* For the caller to free; NULL when it is too large to be addressed. */
struct chart *chart_pages_close(struct chart_pages *pages);

chart_ref chart_store(struct chart_pages *pages, const void *bytes, size_t size);
chart_ref chart_store_text(struct chart_pages *pages, const char *text);
/* Each takes over its argument. */
chart_ref chart_take_text(struct chart_pages *pages, char *text);
chart_ref chart_take_list(struct chart_pages *pages, struct words *words);

#endif
