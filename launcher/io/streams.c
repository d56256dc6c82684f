#include "launcher/io/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "launcher/io/input.h"
#include "launcher/io/terminal.h"

struct streams {
    struct stream_terms terms;
    const struct stream_options *options;
    int folder;
    struct relay *relay;
    struct sink *(*sinks)[3]; /* by rank and descriptor; NULL discards */
    struct sink *copies[3];   /* by descriptor, or NULL */
    struct console console;
    int *copied_inputs; /* of the ranks that read the launcher's own */
};

static bool is_keyword(const struct streams *streams, const char *pattern, const char *word)
{
    return streams->terms.ranks->personality->output_may_name_ranks &&
           strcasecmp(pattern, word) == 0;
}

/* For the caller to free; NULL for the launcher's own stream. */
static char *output_pattern(const struct streams *streams, int fd)
{
    const struct stream_options *options = streams->options;
    const char *pattern = fd == STDOUT_FILENO ? options->output : options->error;
    if (!pattern && streams->terms.ranks->personality->error_follows_output)
        pattern = options->output;
    if (!pattern && options->file_per_rank)
        pattern = fd == STDOUT_FILENO ? "stdout" : "stderr";
    if (!pattern || is_keyword(streams, pattern, "all"))
        return NULL;
    bool add_rank = options->file_per_rank && !strstr(pattern, "%t") && !strstr(pattern, "%p");
    return alloc_printf("%s%s", pattern, add_rank ? ".%t" : "");
}

/* A failure shows when the file is opened. */
static void make_folders(int start, char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdirat(start, path, 0777);
        *slash = '/';
    }
}

static struct sink *own_sink(struct streams *streams, int fd)
{
    return relay_add_sink(streams->relay, fcntl(fd, F_DUPFD_CLOEXEC, 0),
                          fd == STDOUT_FILENO ? "standard output" : "standard error", false);
}

static struct sink *open_file(struct streams *streams, char *path, struct error *error)
{
    if (streams->options->make_folders && *path)
        make_folders(streams->folder, path);
    int fd = openat(streams->folder, path, O_WRONLY | O_CREAT | O_CLOEXEC | O_APPEND, 0666);
    if (fd < 0) {
        error_set(error, "cannot write %s: %s", path, strerror(errno));
        return NULL;
    }
    return relay_add_sink(streams->relay, fd, path, !streams->options->append);
}

static int find_sinks(struct streams *streams, int fd, struct error *error)
{
    int target = streams->options->merge ? STDOUT_FILENO : fd;
    char *pattern = output_pattern(streams, target), *previous_path = NULL;
    bool one_rank = pattern && streams->terms.ranks->personality->output_may_name_ranks &&
                    !pattern[strspn(pattern, "0123456789")];
    bool discard = pattern && is_keyword(streams, pattern, "none");
    struct sink *sink = NULL;
    if (!pattern || one_rank)
        sink = own_sink(streams, target);
    else if (streams->options->copy)
        streams->copies[fd] = own_sink(streams, target);

    int status = 0, size = plan_size(streams->terms.plan);
    if (one_rank && strtol(pattern, NULL, 10) >= size)
        status = error_set(error, "there is no rank %s to show the output of; the ranks are 0-%d",
                           pattern, size - 1);
    for (int rank = 0; rank < size && !discard && status == 0; rank++) {
        if (pattern && !one_rank) {
            char *path = file_pattern_expand(pattern, &streams->terms, rank);
            if (!previous_path || strcmp(path, previous_path) != 0)
                sink = open_file(streams, path, error);
            free(previous_path);
            previous_path = path;
            status = sink ? 0 : -1;
        }
        streams->sinks[rank][fd] = !one_rank || strtol(pattern, NULL, 10) == rank ? sink : NULL;
    }
    free(previous_path);
    free(pattern);
    return status;
}

static bool reads_input(const struct streams *streams, int rank)
{
    return streams->options->input_rank < 0 || streams->options->input_rank == rank;
}

/* For the caller to free; NULL when the rank reads no file. */
static char *input_path(const struct streams *streams, int rank)
{
    const char *pattern = streams->options->input;
    return pattern && reads_input(streams, rank)
               ? file_pattern_expand(pattern, &streams->terms, rank)
               : NULL;
}

int streams_open_input(const struct streams *streams, int rank, struct error *error)
{
    char *path = input_path(streams, rank);
    int fd = path || !reads_input(streams, rank)
                 ? openat(streams->folder, path ? path : "/dev/null", O_RDONLY | O_CLOEXEC)
                 : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        error_set(error, "cannot read %s: %s", path ? path : "standard input", strerror(errno));
    free(path);
    return fd;
}

static int check_inputs(const struct streams *streams, struct error *error)
{
    const struct stream_options *options = streams->options;
    int size = plan_size(streams->terms.plan), status = 0;
    if (options->input_rank >= size)
        return error_set(error, "standard input cannot go to rank %d; the ranks are 0-%d",
                         options->input_rank, size - 1);
    for (int rank = 0; rank < size && status == 0; rank++) {
        char *path = input_path(streams, rank);
        if (path && faccessat(streams->folder, path, R_OK, 0) < 0)
            status = error_set(error, "cannot read %s: %s", path, strerror(errno));
        free(path);
    }
    return status;
}

struct streams *streams_create(struct stream_terms terms, struct relay *relay, struct error *error)
{
    /* The ranks' folder may be on their hosts alone. */
    int folder =
        terms.ranks->folder ? open(terms.ranks->folder, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    struct streams *streams = NEW(struct streams, 1);
    *streams = (struct streams){terms, terms.options, .folder = folder < 0 ? AT_FDCWD : folder,
                                .relay = relay};
    streams->sinks = alloc_zeroed(plan_size(terms.plan), sizeof *streams->sinks);
    if (check_inputs(streams, error) < 0 || find_sinks(streams, STDOUT_FILENO, error) < 0 ||
        find_sinks(streams, STDERR_FILENO, error) < 0 ||
        relay_empty_stale_files(relay, error) < 0) {
        streams_destroy(streams);
        return NULL;
    }
    if (terms.options->pty)
        console_lend(&streams->console);
    return streams;
}

struct console *streams_console(struct streams *streams)
{
    return &streams->console;
}

void streams_destroy(struct streams *streams)
{
    if (!streams)
        return;
    close(streams->folder);
    environment_clear(&streams->terms.environment);
    free(streams->copied_inputs);
    free(streams->sinks);
    free(streams);
}

/* Whose output a stream has. For a rank of the launch, spawn is 0 and ancestor is the rank. */
struct origin {
    int ancestor, spawn, rank;
};

/* For the caller to free; NULL for none. */
static char *label_of(const struct streams *streams, struct origin origin, int fd)
{
    const struct stream_options *options = streams->options;
    if (!options->label)
        return NULL;
    if (origin.spawn)
        return alloc_printf("%d.%d: ", origin.spawn, origin.rank);
    if (!options->label_pattern)
        return alloc_printf("%d: ", origin.rank);
    char *start = file_pattern_expand(options->label_pattern, &streams->terms, origin.rank);
    const char *name = fd == STDOUT_FILENO ? "<stdout>: " : "<stderr>: ";
    char *label = alloc_printf("%s%s", start, options->label_names_stream ? name : "");
    free(start);
    return label;
}

static struct stream *add_output(struct streams *streams, struct origin origin, int fd, int source)
{
    struct sink *sink = streams->sinks[origin.ancestor][fd];
    if (!sink)
        return NULL;
    char *label = label_of(streams, origin, fd);
    struct stream *stream = relay_add_stream(streams->relay, source, sink, label);
    struct stream *copy = streams->copies[fd]
                              ? relay_add_stream(streams->relay, -1, streams->copies[fd], label)
                              : NULL;
    free(label);
    if (copy)
        stream_copy_to(stream, copy);
    if (streams->options->pty)
        stream_ignore_lines(stream);
    if (streams->options->timestamp)
        stream_stamp_lines(stream);
    return stream;
}

struct stream *streams_add_output(struct streams *streams, int rank, int fd, int source)
{
    return add_output(streams, (struct origin){rank, 0, rank}, fd, source);
}

static bool wants_terminal(const struct streams *streams, int rank, int fd)
{
    const struct sink *sink = streams->sinks[rank][fd];
    return sink && (streams->options->unbuffered || sink_is_terminal(sink));
}

static int open_output(struct streams *streams, struct origin origin, int fd, struct error *error)
{
    int ends[2] = {-1, -1}, rank = origin.ancestor;
    if (!streams->sinks[rank][fd])
        ends[1] = open("/dev/null", O_WRONLY | O_CLOEXEC);
    else if ((wants_terminal(streams, rank, fd) && terminal_open_output(ends) == 0) ||
             pipe2(ends, O_CLOEXEC) == 0)
        add_output(streams, origin, fd, ends[0]);
    if (ends[1] < 0)
        error_set(error, "cannot open the output of rank %d: %s", origin.rank, strerror(errno));
    return ends[1];
}

/* Ranks come in order. One that alone reads a pipe or a file does so itself, so that nothing is
 * copied or read ahead. */
static int open_rank_input(struct streams *streams, int rank, struct error *error)
{
    if (streams->options->input || !reads_input(streams, rank))
        return streams_open_input(streams, rank, error);
    int readers = streams->options->input_rank < 0 ? plan_size(streams->terms.plan) : 1;
    if (streams->copied_inputs)
        return streams->copied_inputs[rank];

    streams->copied_inputs = NEW(int, readers);
    if (isatty(STDIN_FILENO) &&
        input_pass_on(STDIN_FILENO, INPUT_TYPED, streams->copied_inputs, readers) == 0)
        return *streams->copied_inputs;
    if (readers == 1)
        return streams_open_input(streams, rank, error);
    if (input_pass_on(STDIN_FILENO, INPUT_PIPED, streams->copied_inputs, readers) < 0)
        return error_set(error, "cannot pass input on: %s", strerror(errno));
    return *streams->copied_inputs;
}

static int open_outputs(struct streams *streams, struct origin origin, int fds[3],
                        struct error *error)
{
    fds[STDOUT_FILENO] =
        fds[STDIN_FILENO] < 0 ? -1 : open_output(streams, origin, STDOUT_FILENO, error);
    /* One pipe keeps the lines of both in order, unless labels must tell them apart. */
    bool one_pipe = streams->options->merge && !streams->options->label_names_stream;
    if (fds[STDOUT_FILENO] < 0)
        fds[STDERR_FILENO] = -1;
    else if (!one_pipe || (fds[STDERR_FILENO] = fcntl(fds[STDOUT_FILENO], F_DUPFD_CLOEXEC, 0)) < 0)
        fds[STDERR_FILENO] = open_output(streams, origin, STDERR_FILENO, error);
    return fds[STDERR_FILENO] < 0 ? -1 : 0;
}

static int open_on_console(struct streams *streams, int fds[3], struct error *error)
{
    int ends[2];
    bool opened = console_open(&streams->console, ends) == 0;
    fds[STDIN_FILENO] = opened ? ends[1] : -1;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        fds[fd] = fds[fd - 1] < 0 ? -1 : fcntl(ends[1], F_DUPFD_CLOEXEC, 0);
    if (fds[STDERR_FILENO] < 0)
        error_set(error, "--pty: cannot open a pseudo-terminal: %s", strerror(errno));
    if (opened)
        streams_add_output(streams, 0, STDOUT_FILENO, ends[0]);
    return fds[STDERR_FILENO] < 0 ? -1 : 0;
}

int streams_open_rank(struct streams *streams, int rank, int fds[3], struct error *error)
{
    if (streams->options->pty && rank == 0)
        return open_on_console(streams, fds, error);
    fds[STDIN_FILENO] = open_rank_input(streams, rank, error);
    return open_outputs(streams, (struct origin){rank, 0, rank}, fds, error);
}

int streams_open_spawned(struct streams *streams, int ancestor, int spawn, int rank, int fds[3],
                         struct error *error)
{
    fds[STDIN_FILENO] = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (fds[STDIN_FILENO] < 0)
        error_set(error, "cannot read /dev/null: %s", strerror(errno));
    return open_outputs(streams, (struct origin){ancestor, spawn, rank}, fds, error);
}
