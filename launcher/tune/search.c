#include "launcher/tune/search.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"

enum { ROUNDS_BEFORE_HALVING = 2 };

struct runner {
    double *costs; /* of all its runs but the warm-up, in order */
    int run_count;
    double *ratios; /* for each round that it has finished: its cost over the round's median */
    int round_count;
    double score; /* of those */
};

struct search {
    struct runner *runners;
    int count;
    unsigned seed;
    enum stage_of_search stage;

    int *queue; /* the layouts of this round or pair */
    int queued, next;

    /* The other layouts, best first. The first `racing` of them are still in the race. */
    int *ranking;
    int ranked, racing, rounds;

    double gains[PAIRS];
    int pairs, wins;
};

static int compare_values(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

/* Sorts the values. Between two of them it takes the lower. */
static double quantile(double *values, int count, double share)
{
    qsort(values, count, sizeof *values, compare_values);
    return values[(int)(share * (count - 1))];
}

double median_of(double *values, int count)
{
    double lower = quantile(values, count, 0.5);
    return (lower + values[count / 2]) / 2;
}

struct search *search_create(int layout_count, unsigned seed)
{
    struct search *search = NEW(struct search, 1);
    *search = (struct search){.runners = NEW(struct runner, layout_count),
                              .count = layout_count,
                              .seed = seed,
                              .queue = NEW(int, layout_count),
                              .queued = 1,
                              .ranking = NEW(int, layout_count)};
    search->queue[0] = BASELINE;
    for (int layout = BASELINE + 1; layout < layout_count; layout++)
        search->ranking[search->ranked++] = layout;
    search->racing = search->ranked;
    return search;
}

void search_destroy(struct search *search)
{
    for (int layout = 0; layout < search->count; layout++) {
        free(search->runners[layout].costs);
        free(search->runners[layout].ratios);
    }
    free(search->runners);
    free(search->queue);
    free(search->ranking);
    free(search);
}

static int survivors(int racing, int rounds)
{
    return rounds < ROUNDS_BEFORE_HALVING ? racing : (racing + 1) / 2;
}

int search_most_runs(int layout_count)
{
    int runs = 1 + layout_count + (layout_count > 1 ? 2 * PAIRS : 0);
    for (int rounds = 1, racing = layout_count - 1; (racing = survivors(racing, rounds)) > 1;
         rounds++)
        runs += racing;
    return runs;
}

/* Queues the best `count` of the ranking, with or without the baseline, in a random order. */
static void enqueue(struct search *search, int count, bool with_baseline)
{
    search->next = 0;
    search->queued = count + with_baseline;
    for (int i = 0; i < search->queued; i++) {
        int place = rand_r(&search->seed) % (i + 1);
        search->queue[i] = search->queue[place];
        search->queue[place] = i < count ? search->ranking[i] : BASELINE;
    }
}

static double last_cost(const struct search *search, int layout)
{
    const struct runner *runner = &search->runners[layout];
    return runner->costs[runner->run_count - 1];
}

static int compare_runners(const void *a, const void *b, void *runners)
{
    int left = *(const int *)a, right = *(const int *)b;
    int order = compare_values(&((struct runner *)runners)[left].score,
                               &((struct runner *)runners)[right].score);
    return order ? order : left - right;
}

/* Ratios to the round's median take the machine's drift out. Of two middle ratios the lower counts,
 * since a disturbed run is slow and never quick. */
static void rank_round(struct search *search)
{
    double *costs = NEW(double, search->racing);
    int finished = 0;
    for (int i = 0; i < search->racing; i++)
        if (isfinite(last_cost(search, search->ranking[i])))
            costs[finished++] = last_cost(search, search->ranking[i]);
    double middle = finished ? median_of(costs, finished) : 1;
    free(costs);

    for (int i = 0; i < search->racing; i++) {
        struct runner *runner = &search->runners[search->ranking[i]];
        APPEND(runner->ratios, runner->round_count, last_cost(search, search->ranking[i]) / middle);
        runner->score = quantile(runner->ratios, runner->round_count, 0.5);
    }
    qsort_r(search->ranking, search->racing, sizeof(int), compare_runners, search->runners);
    search->racing = survivors(search->racing, ++search->rounds);
}

static void judge_pair(struct search *search)
{
    double gain = last_cost(search, BASELINE) / last_cost(search, search->ranking[0]) - 1;
    search->gains[search->pairs++] = gain;
    search->wins += gain > 0;
}

static void start_pair(struct search *search)
{
    search->stage = CONFIRMING;
    bool settled = search->ranked == 0 || search->wins == PAIRS_TO_WIN ||
                   search->pairs - search->wins > PAIRS - PAIRS_TO_WIN;
    enqueue(search, !settled, !settled);
}

static void advance(struct search *search)
{
    if (++search->next < search->queued)
        return;
    if (search->stage == WARMING_UP) {
        search->stage = RACING;
        enqueue(search, search->racing, true);
        return;
    }
    if (search->stage == RACING)
        rank_round(search);
    else
        judge_pair(search);
    if (search->racing > 1)
        enqueue(search, search->racing, false);
    else
        start_pair(search);
}

int search_next(const struct search *search)
{
    return search->next < search->queued ? search->queue[search->next] : SEARCH_OVER;
}

void search_record(struct search *search, double cost)
{
    struct runner *runner = &search->runners[search_next(search)];
    if (search->stage != WARMING_UP)
        APPEND(runner->costs, runner->run_count, cost);
    advance(search);
}

void search_disqualify(struct search *search)
{
    int place = 0;
    while (search->ranking[place] != search_next(search))
        place++;
    memmove(&search->ranking[place], &search->ranking[place + 1],
            (--search->ranked - place) * sizeof(int));
    if (search->stage == RACING) {
        search->racing--;
        advance(search);
    } else {
        search->pairs = search->wins = 0;
        start_pair(search);
    }
}

enum stage_of_search search_stage(const struct search *search)
{
    return search->stage;
}

/* A layout is confirmed 9 times in 10 when it wins 9 pairs in 10. For that, its gain has to pass 8
 * in 10 of the differences, up or down, between two runs of one layout. */
static double measure_noise(const struct search *search, int leader)
{
    double *steps = NULL;
    int count = 0, layouts[] = {BASELINE, leader};
    for (int i = 0; i < (leader == BASELINE ? 1 : 2); i++) {
        const struct runner *runner = &search->runners[layouts[i]];
        for (int run = 1; run < runner->run_count; run++) {
            double one = runner->costs[run - 1], other = runner->costs[run];
            if (isfinite(one) && isfinite(other))
                APPEND(steps, count, MAX(one, other) / MIN(one, other) - 1);
        }
    }
    double noise = 0;
    if (count > 0) {
        qsort(steps, count, sizeof *steps, compare_values);
        noise = steps[count * 8 / 10];
    }
    free(steps);
    return noise;
}

struct conclusion search_conclude(const struct search *search)
{
    bool has_leader = search->ranked > 0 && search->rounds > 0;
    struct conclusion found = {.verdict = SEARCH_NO_GAIN,
                               .leader = has_leader ? search->ranking[0] : BASELINE,
                               .pairs = search->pairs,
                               .wins = search->wins};
    double gains[PAIRS], noise = measure_noise(search, found.leader);
    memcpy(gains, search->gains, sizeof gains);
    found.gain = found.pairs ? median_of(gains, found.pairs) : 0;
    found.noise = MAX(noise, LEAST_GAIN);
    found.missable = MAX(found.noise, found.gain);

    if (search_next(search) != SEARCH_OVER) {
        found.verdict = SEARCH_INCONCLUSIVE;
    } else if (found.wins == PAIRS_TO_WIN && found.gain >= LEAST_GAIN) {
        found.verdict = SEARCH_FASTER;
        found.low = gains[1];
        found.high = gains[found.pairs - 2];
    }
    return found;
}
