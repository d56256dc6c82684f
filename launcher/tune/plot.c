/* A row for each layout, with a dot for each run and a bar at their median. */
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/text.h"
#include "launcher/tune/results.h"
#include "placement/output/svg.h"

enum {
    MARGIN = 20,
    LINE = 20,
    ROW = 38,
    TOP = MARGIN + 3 * LINE,
    LEAST_LABEL_WIDTH = 240,
    MOST_LABEL_WIDTH = 480,
    AXIS_WIDTH = 460,
    DOT = 8,
    MOST_STEPS = 6,
};

struct axis {
    int x;
    double start, step;
    int steps;
};

/* Steps of 1, 2 or 5 times a power of ten, around all the figures. */
static struct axis choose_axis(const struct result_row *rows, int count, int x)
{
    double least = INFINITY, most = 0;
    for (int i = 0; i < count; i++) {
        if (rows[i].candidate->figure_count > 0) {
            least = MIN(least, rows[i].least);
            most = MAX(most, rows[i].most);
        }
    }
    if (most == 0)
        return (struct axis){x, 0, 1, 1};

    /* A span of at least a tenth keeps mere noise from looking large. */
    double span = MAX(most - least, most / 10), power = 1;
    while (power > span / MOST_STEPS)
        power /= 10;
    while (power * 10 <= span / MOST_STEPS)
        power *= 10;
    static const int factors[] = {1, 2, 5, 10};
    struct axis axis = {x};
    for (int i = 0; i < LENGTH(factors) && axis.step < span / MOST_STEPS; i++)
        axis.step = power * factors[i];
    axis.start = (double)(long long)(MAX(least + most - span, 0) / 2 / axis.step) * axis.step;
    axis.steps = (int)((MAX(most, axis.start + span) - axis.start) / axis.step) + 1;
    return axis;
}

static int x_of(struct axis axis, double figure)
{
    return axis.x + (int)((figure - axis.start) / axis.step / axis.steps * AXIS_WIDTH);
}

static void draw_axis(struct axis axis, int bottom, const struct tune_options *options, FILE *out)
{
    for (int i = 0; i <= axis.steps; i++) {
        int x = axis.x + i * AXIS_WIDTH / axis.steps;
        svg_rect(out, (struct box){x, TOP, 1, bottom - TOP}, 0, "idle");
        svg_text(out, (struct box){x - 40, bottom, 80, LINE}, FONT_CORE, "%g",
                 axis.start + i * axis.step);
    }
    svg_text(out, (struct box){axis.x, bottom + LINE, AXIS_WIDTH, LINE}, FONT_CORE,
             "%s; %s is better", options->figure ? "the program's figure" : "seconds",
             options->higher_is_better ? "higher" : "lower");
}

static void draw_row(const struct result_row *row, struct axis axis, int y, const char *colour,
                     FILE *out)
{
    const struct candidate *candidate = row->candidate;
    struct box label = {MARGIN, y + 3, axis.x - 2 * MARGIN, ROW / 2 - 3};
    char *name = candidate_name(candidate);
    svg_text(out, label, FONT_NAME, "%d rank%s × %d thread%s%s%s", candidate->ranks,
             plural(candidate->ranks), candidate->threads, plural(candidate->threads),
             *row->standing ? ": " : "", row->standing);
    label.y += label.height;
    svg_text(out, label, FONT_HEADING, "%s", name);
    free(name);

    if (candidate->figure_count == 0) {
        svg_text(out, (struct box){axis.x + DOT, y, AXIS_WIDTH - DOT, ROW}, FONT_NOTE, "%s",
                 candidate->failure   ? candidate->failure
                 : candidate->stopped ? "stopped"
                                      : "not run");
        return;
    }
    /* Runs go down the row in their order, so that equal ones do not hide each other. */
    for (int run = 0; run < candidate->figure_count; run++) {
        int drop = (ROW - 2 * DOT) * (2 * run + 1) / (2 * candidate->figure_count);
        svg_open_tip(out, "%g", candidate->figures[run]);
        svg_rect(out,
                 (struct box){x_of(axis, candidate->figures[run]) - DOT / 2, y + DOT / 2 + drop,
                              DOT, DOT},
                 DOT / 2, colour);
        svg_close_tip(out);
    }
    svg_open_tip(out, "median %g", row->median);
    svg_rect(out, (struct box){x_of(axis, row->median) - 1, y + 3, 2, ROW - 6}, 1, "name");
    svg_close_tip(out);
}

static int measure_labels(const struct result_row *rows, int count)
{
    int width = LEAST_LABEL_WIDTH;
    for (int i = 0; i < count; i++) {
        char *name = candidate_name(rows[i].candidate);
        width = MAX(width, svg_text_width(FONT_HEADING, name));
        free(name);
    }
    return MIN(width, MOST_LABEL_WIDTH);
}

void results_write_svg(const struct tuning *tuning, FILE *out)
{
    int count = tuning->candidates.count, bottom = TOP + count * ROW;
    struct result_row *rows = results_list(tuning);
    struct axis axis = choose_axis(rows, count, measure_labels(rows, count) + 2 * MARGIN);
    int width = axis.x + AXIS_WIDTH + 2 * MARGIN;
    const struct candidate *baseline = tuning->candidates.list[BASELINE];
    char *headline = results_headline(tuning), *program = words_join(plan_app(baseline->plan, 0));

    struct text drawing;
    FILE *page = text_open(&drawing);
    svg_text(page, (struct box){MARGIN, MARGIN, width - 2 * MARGIN, LINE}, FONT_TITLE, "%s",
             program);
    svg_text(page, (struct box){MARGIN, MARGIN + LINE, width - 2 * MARGIN, LINE}, FONT_NOTE, "%s",
             headline);
    svg_text(page, (struct box){MARGIN, bottom + LINE, axis.x - MARGIN, LINE}, FONT_HEADING,
             "A dot is a run, and a bar their median.");
    draw_axis(axis, bottom, tuning->options, page);
    for (int i = 0; i < count; i++) {
        const char *colour = rows[i].candidate == baseline              ? "c1"
                             : rows[i].candidate == tuning_best(tuning) ? "c2"
                             : rows[i].candidate->failure               ? "crowd"
                                                                        : "c0";
        draw_row(&rows[i], axis, TOP + i * ROW, colour, page);
    }
    char *drawn = text_close(&drawing);
    svg_write_page(out, width, bottom + 2 * LINE + MARGIN, headline, drawn);
    free(drawn);
    free(headline);
    free(program);
    free(rows);
}
