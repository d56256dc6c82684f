#include "pmix-server/pmix/interpreter.h"

#include <arpa/inet.h>
#include <pmix.h>
#include <stdlib.h>

#include "base/alloc.h"

/* Facts of the wire, which no header of PMIx's publishes. */
enum {
    MEMBERS_SINCE = 0x040204, /* a group's members come with the reply, and go with its end */
    MEMBERS_UNTIL = 0x060000, /* changed again */
    GROUP_CONSTRUCT = 24,
    GROUP_DESTRUCT = 28,
    WELCOME_BYTES = 8, /* libpmix's answer to the greeting */
};

/* In network byte order, except in the greeting. */
struct header {
    uint32_t client, tag, size;
#if SIZE_MAX > UINT32_MAX
    uint32_t padding;
#endif
};

struct span {
    const char *start, *end;
};

/* A group that the client has asked for. */
struct request {
    uint32_t tag;
    struct evbuffer *members; /* packed */
};

struct interpreter {
    enum { AWAITS_GREETING, AWAITS_WELCOME, INTERPRETS, COPIES } state;
    struct evbuffer *heard[2]; /* by speaker */
    struct request *requests;
    int request_count;
};

static void add(struct evbuffer *buffer, const char *start, const char *end)
{
    if (evbuffer_add(buffer, start, end - start) < 0)
        alloc_checked(NULL);
}

static const char *past_string(const char *at, const char *end)
{
    const char *last = at < end ? memchr(at, '\0', end - at) : NULL;
    return last ? last + 1 : end;
}

/* A greeting holds a security module, a counted credential, a byte, a namespace, a rank, and then
 * the version. 0 when it does not. */
static long version_in(struct span greeting)
{
    const char *at = past_string(greeting.start, greeting.end);
    uint32_t credential;
    if (greeting.end - at < (long)sizeof credential)
        return 0;
    memcpy(&credential, at, sizeof credential);
    if (ntohl(credential) + sizeof credential >= (size_t)(greeting.end - at))
        return 0;
    at = past_string(at + sizeof credential + ntohl(credential) + 1, greeting.end);
    if (greeting.end - at <= (long)sizeof(pmix_rank_t))
        return 0;
    at += sizeof(pmix_rank_t);
    char *text = alloc_checked(strndup(at, greeting.end - at)), *digits = text;
    long version = 0;
    for (int part = 0; part < 3; part++)
        version = version << 8 | (strtol(digits + (*digits == '.'), &digits, 10) & 0xff);
    free(text);
    return version;
}

/* Takes values off the front of rest. */
static bool unpack(struct span *rest, void *values, int32_t count, pmix_data_type_t type)
{
    size_t size = rest->end - rest->start;
    char *start = (char *)rest->start;
    pmix_data_buffer_t buffer = {start, start + size, start, size, size};
    if (size == 0 || PMIx_Data_unpack(NULL, &buffer, values, &count, type) != PMIX_SUCCESS)
        return false;
    rest->start = buffer.unpack_ptr;
    return true;
}

/* Both requests go on with the group's name, a count and the members. Returns the last two. */
static struct span find_members(struct span rest)
{
    char *name = NULL;
    size_t count = 0;
    bool named = unpack(&rest, &name, 1, PMIX_STRING);
    free(name);
    const char *start = rest.start;
    if (!named || !unpack(&rest, &count, 1, PMIX_SIZE) || count > (size_t)(rest.end - start))
        return (struct span){start, start};
    pmix_proc_t *members = NEW(pmix_proc_t, count);
    bool listed = unpack(&rest, members, (int32_t)count, PMIX_PROC);
    free(members);
    return (struct span){start, listed ? rest.start : start};
}

/* With the bytes of insertion, if any, in the place of cut. */
static void pass_on(struct header header, struct span body, struct span cut,
                    struct evbuffer *insertion, struct evbuffer *out)
{
    header.size = htonl(ntohl(header.size) - (cut.end - cut.start) +
                        (insertion ? evbuffer_get_length(insertion) : 0));
    add(out, (char *)&header, (char *)(&header + 1));
    add(out, body.start, cut.start);
    if (insertion)
        evbuffer_add_buffer(out, insertion);
    add(out, cut.end, body.end);
}

static void interpret_request(struct interpreter *interpreter, struct header header,
                              struct span body, struct evbuffer *out)
{
    struct span rest = body, cut = {body.end, body.end};
    uint8_t command = 0;
    unpack(&rest, &command, 1, PMIX_COMMAND);
    if (command == GROUP_CONSTRUCT) {
        struct span members = find_members(rest);
        struct request request = {header.tag, alloc_checked(evbuffer_new())};
        add(request.members, members.start, members.end);
        APPEND(interpreter->requests, interpreter->request_count, request);
    } else if (command == GROUP_DESTRUCT) {
        cut = find_members(rest);
    }
    pass_on(header, body, cut, NULL, out);
}

static void interpret_reply(struct interpreter *interpreter, struct header header, struct span body,
                            struct evbuffer *out)
{
    struct evbuffer *members = NULL;
    for (int i = 0; i < interpreter->request_count && !members; i++) {
        if (interpreter->requests[i].tag == header.tag) {
            members = interpreter->requests[i].members;
            interpreter->requests[i] = interpreter->requests[--interpreter->request_count];
        }
    }
    struct span rest = body;
    if (members)
        unpack(&rest, &(pmix_status_t){0}, 1, PMIX_STATUS);
    pass_on(header, body, (struct span){rest.start, rest.start}, members, out);
    if (members)
        evbuffer_free(members);
}

/* False when no whole message has been heard. */
static bool interpret_next(struct interpreter *interpreter, enum speaker speaker,
                           struct evbuffer *out)
{
    struct evbuffer *heard = interpreter->heard[speaker];
    if (speaker == SPEAKER_LIBRARY && interpreter->state != INTERPRETS) {
        if (evbuffer_get_length(heard) < WELCOME_BYTES)
            return false;
        interpreter->state = INTERPRETS;
        return evbuffer_remove_buffer(heard, out, WELCOME_BYTES) > 0;
    }
    struct header header;
    if (evbuffer_copyout(heard, &header, sizeof header) != sizeof header)
        return false;
    bool greeting = interpreter->state == AWAITS_GREETING;
    size_t size = sizeof header + (greeting ? header.size : ntohl(header.size));
    if (evbuffer_get_length(heard) < size)
        return false;

    const char *message = alloc_checked(evbuffer_pullup(heard, (ev_ssize_t)size));
    struct span body = {message + sizeof header, message + size};
    if (greeting) {
        long version = version_in(body);
        interpreter->state =
            version >= MEMBERS_SINCE && version < MEMBERS_UNTIL ? AWAITS_WELCOME : COPIES;
        add(out, message, body.end);
    } else if (speaker == SPEAKER_CLIENT) {
        interpret_request(interpreter, header, body, out);
    } else {
        interpret_reply(interpreter, header, body, out);
    }
    evbuffer_drain(heard, size);
    return true;
}

void interpreter_hear(struct interpreter *interpreter, enum speaker speaker, const char *bytes,
                      size_t size, struct evbuffer *out)
{
    add(interpreter->heard[speaker], bytes, bytes + size);
    while (interpreter->state != COPIES && interpret_next(interpreter, speaker, out))
        continue;
    if (interpreter->state == COPIES)
        evbuffer_add_buffer(out, interpreter->heard[speaker]);
}

struct interpreter *interpreter_create(void)
{
    struct interpreter *interpreter = NEW(struct interpreter, 1);
    interpreter->state = PMIX_NUMERIC_VERSION < MEMBERS_SINCE ? AWAITS_GREETING : COPIES;
    for (int i = 0; i < LENGTH(interpreter->heard); i++)
        interpreter->heard[i] = alloc_checked(evbuffer_new());
    return interpreter;
}

void interpreter_destroy(struct interpreter *interpreter)
{
    for (int i = 0; i < LENGTH(interpreter->heard); i++)
        evbuffer_free(interpreter->heard[i]);
    for (int i = 0; i < interpreter->request_count; i++)
        evbuffer_free(interpreter->requests[i].members);
    free(interpreter->requests);
    free(interpreter);
}
