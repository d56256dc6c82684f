#include "pmix-server/pmix/compat/wire.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "pmix-server/pmix/compat/version.h"

/* Facts of the wire, which no header of PMIx's publishes. */
enum {
    MEMBERS_SINCE = 0x040204, /* a group's members come with the reply, and go with its end */
    MEMBERS_UNTIL = 0x060000, /* changed again */
    GROUP_CONSTRUCT = 24,
    GROUP_DESTRUCT = 28,
    ANSWER_BYTES = 8, /* libpmix's answer to the greeting */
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

struct wire {
    enum { AWAITS_GREETING, AWAITS_ANSWER, TRANSLATES, COPIES } state;
    pmix_proc_t client;
    struct evbuffer *received[2]; /* by sender */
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
 * the version. Returns the version, or 0 when it does not. */
static long read_greeting(struct span greeting, pmix_proc_t *client)
{
    const char *at = past_string(greeting.start, greeting.end);
    uint32_t credential;
    if (greeting.end - at < (long)sizeof credential)
        return 0;
    memcpy(&credential, at, sizeof credential);
    if (ntohl(credential) + sizeof credential >= (size_t)(greeting.end - at))
        return 0;
    const char *name = at + sizeof credential + ntohl(credential) + 1;
    at = past_string(name, greeting.end);
    if (greeting.end - at <= (long)sizeof(pmix_rank_t))
        return 0;
    snprintf(client->nspace, sizeof client->nspace, "%s", name);
    memcpy(&client->rank, at, sizeof client->rank);
    client->rank = ntohl(client->rank);
    at += sizeof(pmix_rank_t);
    char *text = alloc_checked(strndup(at, greeting.end - at));
    long version = version_parse(text);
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

static void translate_request(struct wire *wire, struct header header, struct span body,
                              struct evbuffer *out)
{
    struct span rest = body, cut = {body.end, body.end};
    uint8_t command = 0;
    unpack(&rest, &command, 1, PMIX_COMMAND);
    if (command == GROUP_CONSTRUCT) {
        struct span members = find_members(rest);
        struct request request = {header.tag, alloc_checked(evbuffer_new())};
        add(request.members, members.start, members.end);
        APPEND(wire->requests, wire->request_count, request);
    } else if (command == GROUP_DESTRUCT) {
        cut = find_members(rest);
    }
    pass_on(header, body, cut, NULL, out);
}

static void translate_reply(struct wire *wire, struct header header, struct span body,
                            struct evbuffer *out)
{
    struct evbuffer *members = NULL;
    for (int i = 0; i < wire->request_count && !members; i++) {
        if (wire->requests[i].tag == header.tag) {
            members = wire->requests[i].members;
            wire->requests[i] = wire->requests[--wire->request_count];
        }
    }
    struct span rest = body;
    if (members)
        unpack(&rest, &(pmix_status_t){0}, 1, PMIX_STATUS);
    pass_on(header, body, (struct span){rest.start, rest.start}, members, out);
    if (members)
        evbuffer_free(members);
}

/* False when no whole message has been received. */
static bool translate_next(struct wire *wire, enum sender sender, struct evbuffer *out)
{
    struct evbuffer *received = wire->received[sender];
    if (sender == SENDER_LIBRARY && wire->state != TRANSLATES) {
        if (evbuffer_get_length(received) < ANSWER_BYTES)
            return false;
        wire->state = TRANSLATES;
        return evbuffer_remove_buffer(received, out, ANSWER_BYTES) > 0;
    }
    struct header header;
    if (evbuffer_copyout(received, &header, sizeof header) != sizeof header)
        return false;
    bool greeting = wire->state == AWAITS_GREETING;
    size_t size = sizeof header + (greeting ? header.size : ntohl(header.size));
    if (evbuffer_get_length(received) < size)
        return false;

    const char *message = alloc_checked(evbuffer_pullup(received, (ev_ssize_t)size));
    struct span body = {message + sizeof header, message + size};
    if (greeting) {
        long version = read_greeting(body, &wire->client);
        bool differs = version_of_libpmix() < MEMBERS_SINCE && version >= MEMBERS_SINCE &&
                       version < MEMBERS_UNTIL;
        wire->state = differs ? AWAITS_ANSWER : COPIES;
        add(out, message, body.end);
    } else if (sender == SENDER_CLIENT) {
        translate_request(wire, header, body, out);
    } else {
        translate_reply(wire, header, body, out);
    }
    evbuffer_drain(received, size);
    return true;
}

void wire_translate(struct wire *wire, enum sender sender, const char *bytes, size_t size,
                    struct evbuffer *out)
{
    add(wire->received[sender], bytes, bytes + size);
    while (wire->state != COPIES && translate_next(wire, sender, out))
        continue;
    if (wire->state == COPIES)
        evbuffer_add_buffer(out, wire->received[sender]);
}

const pmix_proc_t *wire_client(const struct wire *wire)
{
    return wire->state == AWAITS_GREETING ? NULL : &wire->client;
}

struct wire *wire_create(void)
{
    struct wire *wire = NEW(struct wire, 1);
    for (int i = 0; i < LENGTH(wire->received); i++)
        wire->received[i] = alloc_checked(evbuffer_new());
    return wire;
}

void wire_destroy(struct wire *wire)
{
    for (int i = 0; i < LENGTH(wire->received); i++)
        evbuffer_free(wire->received[i]);
    for (int i = 0; i < wire->request_count; i++)
        evbuffer_free(wire->requests[i].members);
    free(wire->requests);
    free(wire);
}
