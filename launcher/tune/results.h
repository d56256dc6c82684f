/* A tuning as a table, as JSON and as a plot. docs/tune.md describes them. */
#ifndef TUNE_RESULTS_H
#define TUNE_RESULTS_H

#include "launcher/tune/tuning.h"

void results_write_table(const struct tuning *tuning, FILE *out);
void results_write_json(const struct tuning *tuning, FILE *out);
void results_write_svg(const struct tuning *tuning, FILE *out);

/* The verdict in sentences, and the line to paste. */
void results_write_answer(const struct tuning *tuning, FILE *out);

/* What the table and the plot share. */
struct result_row {
    const struct candidate *candidate;
    double median, least, most; /* of its figures, if it has any */
    const char *standing;       /* such as "baseline"; or "" */
};
/* A row for each candidate, best first. For the caller to free. */
struct result_row *results_list(const struct tuning *tuning);
/* The verdict's first sentence, for the caller to free. */
char *results_headline(const struct tuning *tuning);

#endif
