/* The dialects' patterns for the files and labels of a rank's streams. */
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/text.h"
#include "launcher/io/streams.h"

enum { WIDEST_NUMBER = 10 };

static long long variable_number(const struct stream_terms *terms, const char *name,
                                 long long otherwise)
{
    const char *value = environment_get(&terms->environment, name);
    long long number = value ? number_scan(&value) : -1;
    return number >= 0 ? number : otherwise;
}

bool file_pattern_srun_field(char letter, int width, const struct stream_terms *terms, int rank,
                             FILE *out)
{
    const struct seat *seat = plan_seat(terms->plan, rank);
    const char *host = plan_host_name(terms->plan, rank),
               *name = environment_get(&terms->environment, "SLURM_JOB_NAME");
    long long job = variable_number(terms, "SLURM_JOB_ID", 0),
              step = variable_number(terms, "SLURM_STEP_ID", 0);
    const struct passwd *user = letter == 'u' ? getpwuid(getuid()) : NULL;
    switch (letter) {
    case 't':
        return fprintf(out, "%0*d", width, rank);
    case 'n':
        return fprintf(out, "%0*d", width, seat->host);
    case 'j':
        return fprintf(out, "%0*lld", width, job);
    case 'J':
        return fprintf(out, "%0*lld.%lld", width, job, step);
    case 's':
        return fprintf(out, "%0*lld", width, step);
    case 'A':
        return fprintf(out, "%0*lld", width, variable_number(terms, "SLURM_ARRAY_JOB_ID", job));
    case 'a':
        return fprintf(out, "%0*lld", width, variable_number(terms, "SLURM_ARRAY_TASK_ID", 0));
    case 'N':
        return fprintf(out, "%.*s", (int)strcspn(host, "."), host);
    case 'u':
        return user ? fprintf(out, "%s", user->pw_name) : fprintf(out, "%u", getuid());
    case 'x':
        return fputs(name ? name : basename(plan_app(terms->plan, seat->app)->list[0]), out) >= 0;
    default:
        return false;
    }
}

bool file_pattern_jsrun_field(char letter, int width, const struct stream_terms *terms, int rank,
                              FILE *out)
{
    if (letter == 'j')
        return fprintf(out, "%0*lld", width, variable_number(terms, "LSB_JOBID", getpid()));
    if (letter == 'h')
        return file_pattern_srun_field('N', width, terms, rank, out);
    return (letter == 't' || letter == 'p') &&
           file_pattern_srun_field('t', width, terms, rank, out);
}

/* Hydra's fields, and %R for the rank as Open MPI pads it. */
bool file_pattern_mpirun_field(char letter, int width, const struct stream_terms *terms, int rank,
                               FILE *out)
{
    switch (letter) {
    case 'r':
        return fprintf(out, "%0*d", width, rank);
    case 'R':
        return fprintf(out, "%0*d", snprintf(NULL, 0, "%d", plan_size(terms->plan)), rank);
    case 'g':
        return fprintf(out, "%0*d", width, 0);
    case 'p':
        return fprintf(out, "%0*d", width, plan_seat(terms->plan, rank)->host);
    case 'h':
        return fputs(plan_host_name(terms->plan, rank), out) >= 0;
    default:
        return false;
    }
}

char *file_pattern_expand(const char *pattern, const struct stream_terms *terms, int rank)
{
    const struct personality *personality = terms->ranks->personality;
    bool literal = personality->backslash_disables_fields && strchr(pattern, '\\');

    struct text built;
    FILE *out = text_open(&built);
    for (const char *at = pattern; *at; at++) {
        const char *letter = at + 1;
        long long width = *at == '%' && !literal ? number_scan(&letter) : -1;
        int digits = width < 0 ? 0 : width < WIDEST_NUMBER ? (int)width : WIDEST_NUMBER;
        if (literal && *at == '\\')
            continue;
        if (!literal && *at == '%' &&
            personality->write_file_field(*letter, digits, terms, rank, out))
            at = letter;
        else
            fputc(!literal && at[0] == '%' && at[1] == '%' ? *at++ : *at, out);
    }
    return text_close(&built);
}
