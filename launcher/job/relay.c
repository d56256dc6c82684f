#include "launcher/job/relay.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "launcher/job/sink.h"

struct relay {
    struct event_base *base;
    pthread_t thread;
    bool started;
    int trouble_fd;

    struct sink **sinks;
    struct stream **streams; /* the first carries the launcher's messages */
    int sink_count, stream_count;
    FILE *messages;
};

struct sink *relay_add_sink(struct relay *relay, int fd, const char *name)
{
    struct stat file = {0};
    fstat(fd, &file);
    for (int i = 0; i < relay->sink_count; i++) {
        if (sink_writes_to(relay->sinks[i], &file)) {
            close(fd);
            return relay->sinks[i];
        }
    }
    APPEND(relay->sinks, relay->sink_count,
           sink_create(relay->base, fd, &file, name, relay->trouble_fd));
    return relay->sinks[relay->sink_count - 1];
}

void relay_add_stream(struct relay *relay, int fd, struct sink *sink, int label)
{
    APPEND(relay->streams, relay->stream_count, stream_create(fd, sink, label));
}

struct relay *relay_create(struct error *error)
{
    struct relay *relay = NEW(struct relay, 1);
    int messages[2];
    relay->base = event_base_new();
    relay->trouble_fd = eventfd(0, EFD_CLOEXEC);
    if (!relay->base || relay->trouble_fd < 0 || pipe2(messages, O_CLOEXEC) < 0) {
        error_set(error, "cannot pass output on: %s", strerror(errno));
        free(relay);
        return NULL;
    }
    relay->messages = alloc_checked(fdopen(messages[1], "w"));
    struct sink *sink =
        relay_add_sink(relay, fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0), "standard error");
    relay_add_stream(relay, messages[0], sink, OWN_LINES);
    return relay;
}

static void *pass_output_on(void *argument)
{
    struct relay *relay = argument;
    /* The end of the messages is the sign to finish. Waiting for the end of the other streams would
     * mean waiting for any stranger that a rank has handed its output to. */
    while (!stream_ended(relay->streams[0]))
        event_base_loop(relay->base, EVLOOP_ONCE);
    for (int i = 1; i < relay->stream_count; i++)
        stream_drain(relay->streams[i]);
    for (int i = 0; i < relay->sink_count; i++)
        sink_drain(relay->sinks[i]);
    return NULL;
}

void relay_start(struct relay *relay)
{
    if (!relay->started && pthread_create(&relay->thread, NULL, pass_output_on, relay) != 0)
        alloc_checked(NULL);
    relay->started = true;
}

FILE *relay_messages(struct relay *relay)
{
    return relay->messages;
}

int relay_trouble_fd(const struct relay *relay)
{
    return relay->trouble_fd;
}

static bool join(struct relay *relay, long long patience_ms)
{
    if (patience_ms < 0)
        return pthread_join(relay->thread, NULL) == 0;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += 1 + patience_ms / 1000;
    return pthread_timedjoin_np(relay->thread, NULL, &deadline) == 0;
}

int relay_finish(struct relay *relay, long long patience_ms, struct error *error)
{
    relay_start(relay);
    fclose(relay->messages);
    if (!join(relay, patience_ms))
        return 0;

    int failure = 0;
    for (int i = 0; i < relay->stream_count; i++)
        stream_destroy(relay->streams[i]);
    for (int i = 0; i < relay->sink_count; i++) {
        failure = failure ? failure : sink_failure(relay->sinks[i], error);
        sink_destroy(relay->sinks[i]);
    }
    free(relay->streams);
    free(relay->sinks);
    event_base_free(relay->base);
    close(relay->trouble_fd);
    free(relay);
    return failure;
}
