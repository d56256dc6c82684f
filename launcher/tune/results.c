#include "launcher/tune/results.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "placement/output/table.h"

enum { FORMAT_VERSION = 1 };

/* Above 1 when the first is the worse. */
static double compare_figures(const struct tuning *tuning, double one, double other)
{
    return tuning->options->higher_is_better ? other / one : one / other;
}

static struct result_row summarize(const struct candidate *candidate)
{
    struct result_row row = {candidate, .standing = ""};
    int count = candidate->figure_count;
    if (count == 0)
        return row;
    double *sorted = memcpy(NEW(double, count), candidate->figures, count * sizeof(double));
    row.median = median_of(sorted, count);
    row.least = sorted[0];
    row.most = sorted[count - 1];
    free(sorted);
    return row;
}

static bool is_in_running(const struct candidate *candidate)
{
    return !candidate->failure && candidate->figure_count > 0;
}

static bool goes_before(const struct tuning *tuning, struct result_row one, struct result_row other)
{
    if (!is_in_running(one.candidate) || !is_in_running(other.candidate))
        return is_in_running(one.candidate) ||
               (!one.candidate->failure && other.candidate->failure);
    return compare_figures(tuning, one.median, other.median) < 1;
}

static const char *standing_of(const struct tuning *tuning, int layout, double median)
{
    const struct conclusion *found = &tuning->conclusion;
    const struct candidate *candidate = tuning->candidates.list[layout];
    if (layout == BASELINE)
        return "baseline";
    if (candidate->failure)
        return "failed";
    if (layout == found->leader)
        return found->verdict == SEARCH_FASTER ? "best" : "leader";
    /* To beat the baseline is not to beat the runner-up. */
    if (found->verdict == SEARCH_FASTER && candidate->figure_count > 0 &&
        compare_figures(tuning, median, summarize(tuning_best(tuning)).median) <= 1 + found->noise)
        return "tie";
    return candidate->stopped ? "too slow" : "";
}

struct result_row *results_list(const struct tuning *tuning)
{
    struct result_row *rows = NEW(struct result_row, tuning->candidates.count);
    for (int layout = 0; layout < tuning->candidates.count; layout++) {
        struct result_row row = summarize(tuning->candidates.list[layout]);
        row.standing = standing_of(tuning, layout, row.median);
        int place = layout;
        for (; place > 0 && goes_before(tuning, row, rows[place - 1]); place--)
            rows[place] = rows[place - 1];
        rows[place] = row;
    }
    return rows;
}

char *results_headline(const struct tuning *tuning)
{
    const struct conclusion *found = &tuning->conclusion;
    if (found->verdict == SEARCH_INCONCLUSIVE)
        return alloc_printf("Inconclusive: %s ended the search after %d run%s.", tuning->ended_by,
                            tuning->runs, plural(tuning->runs));
    if (found->verdict == SEARCH_FASTER)
        return alloc_printf("Faster: a gain of %.0f%% over the baseline (%.0f%% to %.0f%%), in %d "
                            "of %d fresh pairs.",
                            100 * found->gain, 100 * found->low, 100 * found->high, found->wins,
                            found->pairs);
    if (found->leader == BASELINE)
        return alloc_printf("No gain shown: %s.", tuning->candidates.count > 1
                                                      ? "every other layout failed"
                                                      : "there is no other layout to try");
    return alloc_printf("No gain shown: a gain of up to about %.0f%% could have been missed.",
                        100 * found->missable);
}

void results_write_answer(const struct tuning *tuning, FILE *out)
{
    const struct conclusion *found = &tuning->conclusion;
    char *headline = results_headline(tuning), *line = words_join(&tuning_best(tuning)->line);
    fprintf(out, "%s\n", headline);
    if (found->verdict != SEARCH_FASTER && found->pairs > 0)
        fprintf(out,
                "The leader won %d of %d fresh pairs with the baseline. It needs %d of %d, and a "
                "gain of %.0f%%.\n",
                found->wins, found->pairs, PAIRS_TO_WIN, PAIRS, 100 * LEAST_GAIN);
    fprintf(out, "%s\n  rankseat %s\n", found->verdict == SEARCH_FASTER ? "Use:" : "Keep:", line);
    free(headline);
    free(line);
}

struct table {
    const struct tuning *tuning;
    const struct result_row *rows;
};

static void fill_row(const void *context, int index, struct words *cells)
{
    const struct table *table = context;
    bool ran = table->tuning->runs > 0;
    if (index < 0) {
        words_split(cells, "RANKS THREADS", ' ');
        if (ran)
            words_split(cells,
                        table->tuning->options->figure ? "RUNS FIGURE RANGE" : "RUNS SECONDS RANGE",
                        ' ');
        words_split(cells, "NOTE LAYOUT", ' ');
        return;
    }
    const struct result_row *row = &table->rows[index];
    const struct candidate *candidate = row->candidate;
    words_add(cells, alloc_printf("%d", candidate->ranks));
    words_add(cells, alloc_printf("%d", candidate->threads));
    if (ran)
        words_add(cells, alloc_printf("%d", candidate->figure_count + candidate->stopped));
    if (candidate->figure_count > 0) {
        words_add(cells, alloc_printf("%.5g", row->median));
        words_add(cells, alloc_printf("%.5g-%.5g", row->least, row->most));
    } else if (ran) {
        words_split(cells, "- -", ' ');
    }
    words_add(cells, alloc_string(*row->standing ? row->standing : "-"));
    words_add(cells, candidate_name(candidate));
}

void results_write_table(const struct tuning *tuning, FILE *out)
{
    int count = tuning->candidates.count;
    struct result_row *rows = results_list(tuning);
    table_write(fill_row, &(struct table){tuning, rows}, count, out);
    for (int i = 0; i < count; i++) {
        char *name = candidate_name(rows[i].candidate);
        if (rows[i].candidate->failure)
            fprintf(out, "%s: %s\n", name, rows[i].candidate->failure);
        free(name);
    }
    free(rows);
    fputc('\n', out);
    if (tuning->runs > 0)
        results_write_answer(tuning, out);
    else
        fprintf(out, "%d layout%s, at most %d runs\n", count, plural(count),
                search_most_runs(count));
}

static json_t *json_text(const char *text)
{
    char *copy = text_force_utf8(alloc_string(text));
    json_t *string = json_string(copy);
    free(copy);
    return string;
}

static json_t *describe_layout(const struct candidate *candidate)
{
    json_t *options = json_array();
    for (int i = 1; i <= candidate->option_count; i++)
        json_array_append_new(options, json_text(candidate->line.list[i]));
    return json_pack("{si si so}", "ranks", candidate->ranks, "threads", candidate->threads,
                     "options", options);
}

static json_t *describe_candidate(const struct candidate *candidate)
{
    json_t *described = describe_layout(candidate), *figures = json_array();
    for (int i = 0; i < candidate->figure_count; i++)
        json_array_append_new(figures, json_real(candidate->figures[i]));
    json_object_update_new(
        described, json_pack("{so si so?}", "figures", figures, "stopped", candidate->stopped,
                             "failure", candidate->failure ? json_text(candidate->failure) : NULL));
    return described;
}

static json_t *describe_verdict(const struct tuning *tuning)
{
    static const char *const verdicts[] = {[SEARCH_FASTER] = "faster",
                                           [SEARCH_NO_GAIN] = "no_gain",
                                           [SEARCH_INCONCLUSIVE] = "inconclusive"};
    const struct conclusion *found = &tuning->conclusion;
    bool has_leader = found->leader != BASELINE;
    json_t *best = describe_layout(tuning_best(tuning));
    json_object_update_new(best, found->verdict == SEARCH_FASTER
                                     ? json_pack("{sf s[ff]}", "gain", found->gain, "gain_interval",
                                                 found->low, found->high)
                                     : json_pack("{sf}", "gain", 0.0));
    return json_pack(
        "{ss so so? so* si si si sf sf}", "verdict", verdicts[found->verdict], "best", best,
        "leader", has_leader ? json_integer(found->leader) : NULL, "missable_gain",
        has_leader && found->verdict == SEARCH_NO_GAIN ? json_real(found->missable) : NULL, "pairs",
        found->pairs, "pairs_won", found->wins, "runs", tuning->runs, "seconds", tuning->seconds,
        "seconds_in_runs", tuning->seconds_in_runs);
}

/* One candidate a line. */
void results_write_json(const struct tuning *tuning, FILE *out)
{
    size_t flags = JSON_REAL_PRECISION(10);
    json_t *members =
        json_pack("{ss si si}", "format", "rankseat-tuning", "version", FORMAT_VERSION, "most_runs",
                  search_most_runs(tuning->candidates.count));
    if (tuning->runs > 0)
        json_object_update_new(members, describe_verdict(tuning));
    fputc('{', out);
    json_dumpf(members, out, flags | JSON_EMBED);
    json_decref(members);
    fputs(",\n \"candidates\": [", out);
    for (int i = 0; i < tuning->candidates.count; i++) {
        json_t *candidate = describe_candidate(tuning->candidates.list[i]);
        fputs(i ? ",\n  " : "\n  ", out);
        json_dumpf(candidate, out, flags);
        json_decref(candidate);
    }
    fputs("\n]}\n", out);
}
