/* Which layout to run next, and what the results prove. It starts nothing and reads no clock.
 *
 * The layouts race in rounds, each in a fresh random order, and from the second round on the slower
 * half drops out. The race only picks a leader, which may have been lucky. So the leader then meets
 * the baseline in fresh pairs of runs, and those alone decide. Whatever the noise and the drift, an
 * equal layout wins 9 of 11 pairs in 67 of 2,048 searches. */
#ifndef TUNE_SEARCH_H
#define TUNE_SEARCH_H

#include <stdbool.h>

enum { BASELINE = 0, SEARCH_OVER = -1 };
enum { PAIRS = 11, PAIRS_TO_WIN = 9 };
#define LEAST_GAIN 0.02

enum stage_of_search { WARMING_UP, RACING, CONFIRMING };
enum search_verdict { SEARCH_FASTER, SEARCH_NO_GAIN, SEARCH_INCONCLUSIVE };

/* A gain is the baseline's cost over the leader's, less 1. */
struct conclusion {
    enum search_verdict verdict;
    int leader; /* the best of the other layouts so far; BASELINE when there is none */
    int pairs, wins;
    double gain;      /* the median of the pairs */
    double low, high; /* for SEARCH_FASTER: at least a 95% interval of that median */
    double noise;     /* layouts closer than this, as a gain, cannot be told apart */
    double missable;  /* gains up to about this may go unseen in the noise */
};

struct search;

/* Layouts are numbered from BASELINE. */
struct search *search_create(int layout_count, unsigned seed);
void search_destroy(struct search *search);

/* Unless a leader fails while it is being confirmed. */
int search_most_runs(int layout_count);

/* The layout to run, or SEARCH_OVER. It stays the same until one of the next two is called. */
int search_next(const struct search *search);
/* A cost is above 0, and lower is better. It is INFINITY for a run that was stopped as too slow. */
void search_record(struct search *search, double cost);
/* The layout is out for good. It must not be the baseline. */
void search_disqualify(struct search *search);

enum stage_of_search search_stage(const struct search *search);
/* Inconclusive until the search is over. */
struct conclusion search_conclude(const struct search *search);

/* Sorts the values, of which there is at least one. */
double median_of(double *values, int count);

#endif
