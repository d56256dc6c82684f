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
    free(observation->gpus);
    free(observation->remark);
    free(observation->usage);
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

char *observation_format(const struct observation *seen)
{
    char *message;
    int size =
        asprintf(&message, "%d\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%s\t%s\t%s\t%s\t%s\t%s",
                 seen->rank, seen->local_rank, seen->stage, seen->verdict, seen->threads,
                 seen->team, seen->strays, seen->near_share, seen->world_size, seen->abort_code,
                 field(seen->cpus), field(seen->policy), field(seen->nodes), field(seen->gpus),
                 field(seen->usage), field(seen->remark));
    return size < 0 ? NULL : message;
}

void observation_send(const struct observation *observation, const char *name)
{
    char *message = name ? observation_format(observation) : NULL;
    if (!message)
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

/* A bad number spoils the rest of the message. */
static int next_number(char **message, int min, int max)
{
    char *text = strsep(message, "\t"), *end = text;
    long number = text ? strtol(text, &end, 10) : 0;
    if (end == text || *end || number < min || number > max)
        *message = NULL;
    return (int)number;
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
    *observation = (struct observation){0};
    observation->rank = next_number(&message, 0, INT_MAX);
    observation->local_rank = next_number(&message, 0, INT_MAX);
    observation->stage = next_number(&message, STAGE_EXEC, STAGE_USAGE);
    observation->verdict = next_number(&message, VERDICT_OK, VERDICT_DRIFT);
    observation->threads = next_number(&message, 0, INT_MAX);
    observation->team = next_number(&message, 0, INT_MAX);
    observation->strays = next_number(&message, 0, INT_MAX);
    observation->near_share = next_number(&message, -1, INT_MAX);
    observation->world_size = next_number(&message, 0, INT_MAX);
    observation->abort_code = next_number(&message, INT_MIN, INT_MAX);
    if (!message)
        return -1;
    observation->cpus = next_text(&message);
    observation->policy = next_text(&message);
    observation->nodes = next_text(&message);
    observation->gpus = next_text(&message);
    observation->usage = next_text(&message);
    observation->remark = next_text(&message);
    return 0;
}
