#include "placement/output/svg.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static const struct font {
    const char *style;
    int size;
    int advance; /* of a character, in hundredths of the size */
    bool centred;
} fonts[] = {
    [FONT_TITLE] = {"title", 16, 70},       [FONT_NOTE] = {"note", 12, 54},
    [FONT_HEADING] = {"heading", 11, 57},   [FONT_NAME] = {"name", 11, 62},
    [FONT_LABEL] = {"label", 11, 66, true}, [FONT_CORE] = {"core", 11, 64, true},
    [FONT_CPU] = {"cpu", 9, 64, true},      [FONT_CACHE] = {"l3", 9, 64, true},
};

/* Neighbours differ in hue and in lightness, and each bears white text. */
static const char *const colours[SVG_COLOURS] = {
    "#2f6fd6", "#c8610c", "#178a5c", "#c23a73", "#7a52cc", "#947600",
    "#0d8399", "#cf4235", "#5a8a14", "#a544b8", "#4557b0", "#96603c",
};

struct theme {
    const char *page, *socket, *numa, *idle, *line, *ink, *faint_ink, *tint, *alert;
};
static const struct theme light = {"#ffffff", "#f1f3f6", "#ffffff", "#e6e9ee", "#c9d0d9",
                                   "#1f2630", "#586270", ".3",      "#d1242f"};
static const struct theme dark = {"#14181f", "#1f252e", "#14181f", "#2b333e", "#414b59",
                                  "#e8ecf1", "#9ba6b4", ".5",      "#ff6b6b"};

static void write_theme(FILE *out, const struct theme *theme)
{
    fprintf(out, ".page { fill: %s; stroke: %s }\n", theme->page, theme->line);
    fprintf(out, ".socket { fill: %s }\n", theme->socket);
    fprintf(out, ".numa { fill: %s; stroke: %s }\n", theme->numa, theme->line);
    fprintf(out, ".idle { fill: %s }\n", theme->idle);
    fprintf(out, ".absent { fill: none; stroke: %s; stroke-dasharray: 2 }\n", theme->line);
    fprintf(out, ".gpu { fill: %s; stroke: %s }\n", theme->socket, theme->faint_ink);
    fprintf(out, ".far { stroke: %s; stroke-width: 2; stroke-dasharray: 5 2 }\n", theme->alert);
    fprintf(out, ".card { fill: %s; stroke: %s }\n", theme->numa, theme->faint_ink);
    fprintf(out, ".cache { fill: %s; stroke: %s }\n", theme->socket, theme->line);
    fprintf(out, ".shared { fill: none; stroke: %s; stroke-opacity: .7 }\n", theme->ink);
    fprintf(out, ".tint { fill-opacity: %s }\n", theme->tint);
    fprintf(out, ".hatch { stroke: %s; stroke-opacity: .35 }\n", theme->faint_ink);
    fprintf(out, ".reserved { fill: url(#hatch); stroke: %s }\n", theme->line);
    fprintf(out, ".title, .name, .core, .cpu { fill: %s }\n", theme->ink);
    fprintf(out, ".note, .heading, .l3 { fill: %s }\n", theme->faint_ink);
}

static void write_styles(FILE *out)
{
    fputs("<style>\ntext { font-family: system-ui, 'Segoe UI', Helvetica, 'DejaVu Sans', "
          "sans-serif }\n.title, .label { font-weight: 600 }\n.label { fill: #ffffff }\n"
          ".crowd { fill: #5d6878 }\n.spare { fill-opacity: .1; stroke-opacity: .7 }\n",
          out);
    for (const struct font *font = fonts; font != fonts + LENGTH(fonts); font++)
        fprintf(out, ".%s { font-size: %dpx%s }\n", font->style, font->size,
                font->centred ? "; text-anchor: middle" : "");
    for (int i = 0; i < SVG_COLOURS; i++)
        fprintf(out, ".c%d { fill: %s } .c%d.spare { stroke: %s }\n", i, colours[i], i, colours[i]);
    write_theme(out, &light);
    fputs("@media (prefers-color-scheme: dark) {\n", out);
    write_theme(out, &dark);
    fputs("}\n</style>\n", out);
}

static bool starts_character(char byte)
{
    return (byte & 0xC0) != 0x80;
}

/* Takes over text, and puts "?" for bytes that are not valid in XML. */
static char *make_printable(char *text)
{
    for (char *at = text_force_utf8(text); *at; at++) {
        if (strncmp(at, "\xEF\xBF\xBE", 3) == 0 || strncmp(at, "\xEF\xBF\xBF", 3) == 0)
            memset(at, '?', 3);
        else if ((unsigned char)*at < ' ')
            *at = '?';
    }
    return text;
}

static void write_escaped(FILE *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("<>&", *text))
            fprintf(out, "&#%d;", *text);
        else
            fputc(*text, out);
    }
}

void svg_write_page(FILE *out, int width, int height, const char *title, const char *drawing)
{
    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" width=\"%d\" height=\"%d\" "
            "viewBox=\"0 0 %d %d\">\n<title>",
            width, height, width, height);
    write_escaped(out, title);
    fputs("</title>\n", out);
    write_styles(out);
    fprintf(out,
            "<pattern id=\"hatch\" width=\"4\" height=\"4\" patternUnits=\"userSpaceOnUse\" "
            "patternTransform=\"rotate(45)\"><path class=\"hatch\" d=\"M2 0v4\"/></pattern>\n"
            "<rect class=\"page\" x=\".5\" y=\".5\" width=\"%d\" height=\"%d\" rx=\"10\"/>\n"
            "%s</svg>\n",
            width - 1, height - 1, drawing);
}

void svg_rect(FILE *out, struct box box, int radius, const char *style)
{
    fprintf(out, "<rect class=\"%s\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" rx=\"%d\"/>",
            style, box.x, box.y, box.width, box.height, radius);
}

void svg_bar(FILE *out, struct box box, int left, int right, const char *style)
{
    if (left == right) {
        svg_rect(out, box, left, style);
        return;
    }
    int x = box.x, y = box.y, far_x = x + box.width, far_y = y + box.height;
    fprintf(out,
            "<path class=\"%s\" d=\"M%d %dH%dq%d 0 %d %dV%dq0 %d %d %dH%dq%d 0 %d %dV%dq0 %d %d "
            "%dz\"/>",
            style, x + left, y, far_x - right, right, right, right, far_y - right, right, -right,
            right, x + left, -left, -left, -left, y + left, -left, left, -left);
}

void svg_open_tip(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = make_printable(alloc_vprintf(format, arguments));
    va_end(arguments);
    fputs("<g><title>", out);
    write_escaped(out, text);
    fputs("</title>", out);
    free(text);
}

void svg_close_tip(FILE *out)
{
    fputs("</g>\n", out);
}

int svg_text_width(enum svg_font font, const char *text)
{
    long long characters = 0;
    for (; *text; text++)
        characters += starts_character(*text);
    return (int)((characters * fonts[font].size * fonts[font].advance + 99) / 100);
}

int svg_text(FILE *out, struct box box, enum svg_font font, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = make_printable(alloc_vprintf(format, arguments));
    va_end(arguments);

    int width = svg_text_width(font, text);
    bool cut = width > box.width;
    int room = box.width * 100 / (fonts[font].size * fonts[font].advance) - 1;
    for (char *at = text; cut && *at; at++) {
        if (starts_character(*at) && room-- <= 0) {
            *at = '\0';
            break;
        }
    }
    fprintf(out, "<text class=\"%s\" x=\"%d\" y=\"%d\">", fonts[font].style,
            box.x + (fonts[font].centred ? box.width / 2 : 0),
            box.y + (box.height * 50 + fonts[font].size * 36 + 50) / 100);
    write_escaped(out, text);
    fprintf(out, "%s</text>", cut ? "…" : "");
    free(text);
    return cut ? box.width : width;
}
