#include "shim/observation.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void observation_note(struct observation *observation, enum verdict verdict, const char *format,
                      ...)
{
    if (verdict < observation->verdict || (verdict == observation->verdict && observation->remark))
        return;
    observation->verdict = verdict;
    free(observation->remark);

    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&observation->remark, format, arguments) < 0)
        observation->remark = NULL;
    va_end(arguments);
}

void observation_clear(struct observation *observation)
{
    free(observation->cpus);
    free(observation->policy);
    free(observation->nodes);
    free(observation->remark);
    *observation = (struct observation){0};
}

socklen_t observation_address(struct sockaddr_un *address, const char *name)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    size_t length = strnlen(name, sizeof address->sun_path - 1);
    memcpy(address->sun_path + 1, name, length);
    return offsetof(struct sockaddr_un, sun_path) + 1 + length;
}

static const char *field(const char *text)
{
    return text ? text : "";
}

void observation_send(const struct observation *observation)
{
    const char *name = getenv(OBSERVATION_SOCKET);
    char *message;
    if (!name || asprintf(&message, "%d\t%d\t%d\t%d\t%s\t%s\t%s\t%s", observation->rank,
                          observation->stage, observation->verdict, observation->threads,
                          field(observation->cpus), field(observation->policy),
                          field(observation->nodes), field(observation->remark)) < 0)
        return;

    struct sockaddr_un address;
    socklen_t size = observation_address(&address, name);
    int channel = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (channel >= 0) {
        while (sendto(channel, message, strlen(message), MSG_NOSIGNAL, (struct sockaddr *)&address,
                      size) < 0 &&
               errno == EINTR)
            ;
        close(channel);
    }
    free(message);
}

static int next_number(char **message, int max)
{
    char *text = strsep(message, "\t"), *end;
    long number = text ? strtol(text, &end, 10) : -1;
    return number >= 0 && number <= max && end != text && !*end ? (int)number : -1;
}

static char *next_text(char **message)
{
    char *text = strsep(message, "\t");
    /* A remark may quote a variable, whose bytes are anyone's. */
    for (char *at = text; at && *at; at++)
        if (*at < ' ' || *at > '~')
            *at = '?';
    return text && *text ? strdup(text) : NULL;
}

int observation_parse(struct observation *observation, char *message)
{
    int rank = next_number(&message, INT_MAX);
    int stage = next_number(&message, STAGE_MPI_INIT);
    int verdict = next_number(&message, VERDICT_DRIFT);
    int threads = next_number(&message, INT_MAX);
    if (rank < 0 || stage <= STAGE_NONE || verdict < 0 || threads < 0)
        return -1;
    *observation =
        (struct observation){.rank = rank, .stage = stage, .verdict = verdict, .threads = threads};
    observation->cpus = next_text(&message);
    observation->policy = next_text(&message);
    observation->nodes = next_text(&message);
    observation->remark = next_text(&message);
    return 0;
}
