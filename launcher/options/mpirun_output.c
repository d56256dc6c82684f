/* mpirun's options for the ranks' input and output. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "base/text.h"
#include "launcher/options/mpirun.h"
#include "launcher/options/values.h"

static void label_as_open_mpi(struct stream_options *streams, const char *pattern)
{
    streams->label = streams->label_names_stream = true;
    if (*pattern || !streams->label_pattern)
        streams->label_pattern = pattern;
}

int mpirun_take_tag(const struct use *use)
{
    label_as_open_mpi(&use->invocation->job.streams, "[1,%r]");
    return 0;
}

int mpirun_take_timestamp(const struct use *use)
{
    label_as_open_mpi(&use->invocation->job.streams, "");
    use->invocation->job.streams.timestamp = true;
    mpirun_imply(use->invocation, MPIRUN_OPEN_MPI);
    return 0;
}

static const char *keep_pattern(struct invocation *invocation, const char *name, size_t length,
                                const char *fields)
{
    struct text pattern;
    FILE *out = text_open(&pattern);
    for (size_t i = 0; i < length; i++)
        fprintf(out, name[i] == '%' ? "%%%c" : "%c", name[i]);
    fputs(fields, out);
    words_add(&invocation->kept, text_close(&pattern));
    return invocation->kept.list[invocation->kept.count - 1];
}

/* "NAME[:nocopy]". Open MPI puts the name of the job where this has 1. */
static int write_to_files(struct invocation *invocation, const char *text, bool in_folders,
                          struct error *error)
{
    struct stream_options *streams = &invocation->job.streams;
    const char *last = strrchr(text, ':');
    streams->copy = !last || strcasecmp(last, ":nocopy") != 0;
    bool qualified = last && (!streams->copy || strcasecmp(last, ":copy") == 0);
    size_t length = qualified ? (size_t)(last - text) : strlen(text);
    if (length == 0)
        return error_set(error, "expected the name of a file or a folder");
    streams->output =
        keep_pattern(invocation, text, length, in_folders ? "/1/rank.%R/stdout" : ".1.%R.out");
    streams->error =
        keep_pattern(invocation, text, length, in_folders ? "/1/rank.%R/stderr" : ".1.%R.err");
    streams->make_folders = true;
    mpirun_imply(invocation, MPIRUN_OPEN_MPI);
    return 0;
}

int mpirun_take_output_folder(const struct use *use)
{
    return write_to_files(use->invocation, use->value, true, use->error);
}

/* Open MPI takes a word's first letters for the word. */
static bool abbreviates(const char *text, const char *word)
{
    size_t length = strcspn(text, "=");
    return length >= 3 && strncasecmp(text, word, length) == 0;
}

static int take_directive(const struct use *use, const char *text)
{
    struct stream_options *streams = &use->invocation->job.streams;
    const char *value = strchr(text, '=');
    if (value && (abbreviates(text, "directory") || abbreviates(text, "filename")))
        return write_to_files(use->invocation, value + 1, abbreviates(text, "directory"),
                              use->error);
    if (strcasecmp(text, "tag") == 0)
        return mpirun_take_tag(use);
    mpirun_imply(use->invocation, MPIRUN_OPEN_MPI);
    if (!value && abbreviates(text, "timestamp"))
        return mpirun_take_timestamp(use);
    if (!value && abbreviates(text, "merge-stderr-to-stdout"))
        streams->merge = true;
    else if (strcasecmp(text, "rank") == 0)
        label_as_open_mpi(streams, "[%r]");
    else
        return error_set(use->error,
                         "expected tag, rank, timestamp, merge-stderr-to-stdout, dir=FOLDER or "
                         "file=NAME, not \"%s\"",
                         text);
    return 0;
}

int mpirun_take_output(const struct use *use)
{
    struct words directives = {0};
    words_split(&directives, use->value, ',');
    int status = 0;
    for (int i = 0; i < directives.count && status == 0; i++)
        status = take_directive(use, directives.list[i]);
    words_clear(&directives);
    return status;
}

/* Hydra's, for a label or a file. */
int mpirun_take_pattern(const struct use *use)
{
    for (const char *at = use->value; (at = strchr(at, '%')); at += 2)
        if (!at[1] || !strchr("rgph%", at[1]))
            return error_set(use->error,
                             "after %%, expected r (rank), g (group), p (host's number), h (host) "
                             "or %%, in \"%s\"",
                             use->value);
    use->invocation->job.streams.label |= use->field == &use->invocation->job.streams.label_pattern;
    mpirun_imply(use->invocation, MPIRUN_HYDRA);
    return take_text(use);
}

int mpirun_take_stdin(const struct use *use)
{
    struct stream_options *streams = &use->invocation->job.streams;
    streams->input = NULL;
    streams->input_rank = 0;
    if (strcasecmp(use->value, "all") == 0)
        streams->input_rank = -1;
    else if (strcasecmp(use->value, "none") == 0)
        streams->input = "/dev/null";
    else if (number_parse(use->value, 0, MAX_RANKS, &streams->input_rank, use->error) < 0)
        return error_add(use->error, "all and none are also accepted");
    return 0;
}

int mpirun_settle_output(struct invocation *invocation, struct error *error)
{
    const struct mpirun_options *options = &invocation->mpirun;
    struct stream_options *streams = &invocation->job.streams;
    streams->label |= options->prepend_rank;
    if (options->prepend_rank && !streams->label_pattern && options->kind != MPIRUN_OPEN_MPI)
        streams->label_pattern = options->kind == MPIRUN_PALS ? "%h %r: " : "[%r] ";
    if (options->output_name &&
        write_to_files(invocation, options->output_name, options->before_5, error) < 0)
        return error_prefix(error, "--output-filename");
    return 0;
}
