/* Shapes and text in SVG, in the pictures' light and dark styles. Lengths are pixels. */
#ifndef PLACEMENT_SVG_H
#define PLACEMENT_SVG_H

#include <stdio.h>

#include "base/alloc.h"

struct box {
    int x, y, width, height;
};

/* The styles "c0" to "c11" tell ranks apart. */
enum { SVG_COLOURS = 12 };

enum svg_font {
    FONT_TITLE,
    FONT_NOTE,
    FONT_HEADING,
    FONT_NAME,
    FONT_LABEL,
    FONT_CORE,
    FONT_CPU,
    FONT_CACHE
};

/* Wraps a drawing, on a page of its own that suits any background. */
void svg_write_page(FILE *out, int width, int height, const char *title, const char *drawing);

void svg_rect(FILE *out, struct box box, int radius, const char *style);
/* The same, with a radius for each end. */
void svg_bar(FILE *out, struct box box, int left, int right, const char *style);

/* What is drawn between the two shows the text when it is pointed at. */
void svg_open_tip(FILE *out, const char *format, ...) PRINTF_LIKE(2);
void svg_close_tip(FILE *out);

/* One line in the box: centred from FONT_LABEL on, else from the left, and cut short if need be.
 * Any bytes may be given. Returns the width taken. */
int svg_text(FILE *out, struct box box, enum svg_font font, const char *format, ...) PRINTF_LIKE(4);
/* An estimate for a wide typeface, since the viewer chooses one. */
int svg_text_width(enum svg_font font, const char *text);

#endif
