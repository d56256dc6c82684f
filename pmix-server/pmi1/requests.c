#include "pmix-server/pmi1/requests.h"

#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "pmix-server/node/devices.h"
#include "pmix-server/node/leftovers.h"
#include "pmix-server/pmi1/line.h"

#define TOPOLOGY_KEY "PMI_hwloc_xmlfile"

/* Every answer returns false when the request is malformed. */
#define ANSWER(name)                                                                               \
    bool name(__attribute__((unused)) struct pmi1 *pmi1, struct connection *client,                \
              __attribute__((unused)) const struct pmi1_line *line)

/* A client waits for each reply, so one whose socket is full is not following the protocol. */
PRINTF_LIKE(2) static bool reply(const struct connection *client, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = alloc_vprintf(format, arguments);
    va_end(arguments);
    ssize_t size = (ssize_t)strlen(text);
    bool sent = send(client->fd, text, size, MSG_NOSIGNAL | MSG_DONTWAIT) == size;
    free(text);
    return sent;
}

static void store(json_t *table, const char *key, const char *value)
{
    if (json_object_set_new_nocheck(table, key, json_string_nocheck(value)) < 0)
        alloc_checked(NULL);
}

static ANSWER(identify)
{
    int size = plan_size(pmi1->job->plan), id;
    if (!pmi1_line_number(line, "pmiid", &id) || id < 0 || pmi1->ranks[id % size].id != id)
        return false;
    client->rank = id % size;
    /* MPICH connects again for each session, and leaves the old connection open. */
    if (pmi1->ranks[client->rank].connections++ == 0)
        nspace_join(pmi1->nspace, client->rank);
    return reply(client, "cmd=initack\ncmd=set size=%d\ncmd=set rank=%d\ncmd=set debug=0\n", size,
                 client->rank);
}

bool requests_greet_singleton(struct pmi1 *pmi1, struct connection *client)
{
    client->singleton = true;
    client->rank = 0;
    pmi1->ranks[0].connections++;
    nspace_join(pmi1->nspace, 0);
    return reply(client, "cmd=singinit authtype=none\n");
}

/* The singleton keeps its own standard streams. */
static ANSWER(accept_singleton)
{
    return client->singleton &&
           reply(client, "cmd=singinit_info versionok=yes stdio=no kvsname=%s\n", pmi1->job->name);
}

static ANSWER(agree_on_version)
{
    int version;
    return pmi1_line_number(line, "pmi_version", &version) &&
           reply(client, "cmd=response_to_init pmi_version=1 pmi_subversion=2 rc=%d\n",
                 version == 1 ? 0 : -1);
}

static ANSWER(tell_limits)
{
    return reply(client, "cmd=maxes kvsname_max=256 keylen_max=64 vallen_max=1024\n");
}

static ANSWER(tell_app)
{
    return reply(client, "cmd=appnum appnum=%d\n", plan_seat(pmi1->job->plan, client->rank)->app);
}

static ANSWER(tell_universe)
{
    return reply(client, "cmd=universe_size size=%d\n", pmi1->job->universe_size);
}

/* MPICH names its shared memory after this, so each program that a rank runs gets another. */
static ANSWER(tell_name)
{
    char *name = alloc_printf("%s-%d", pmi1->job->name, pmi1->nspace->clients[client->rank].joins);
    leftovers_expect_of_job(pmi1->job->folder, name, pmi1->ranks[client->rank].connections);
    bool sent = reply(client, "cmd=my_kvsname kvsname=%s\n", name);
    free(name);
    return sent;
}

static ANSWER(put)
{
    const char *key = pmi1_line_text(line, "key"), *value = pmi1_line_text(line, "value");
    if (!key || !value)
        return false;
    store(pmi1->values, key, value);
    leftovers_expect_of_value(pmi1->job->folder, value);
    return reply(client, "cmd=put_result rc=0\n");
}

/* With all that MPICH's own discovery would keep. */
static void share_topology(struct pmi1 *pmi1)
{
    char *path = alloc_printf("%s/topology.xml", pmi1->job->folder);
    hwloc_topology_t topology = devices_discover(HWLOC_TYPE_FILTER_KEEP_ALL);
    bool written = topology && hwloc_topology_export_xml(topology, path, 0) == 0;
    store(pmi1->values, TOPOLOGY_KEY, written && !strpbrk(path, " \\\n") ? path : "unavailable");
    if (topology)
        hwloc_topology_destroy(topology);
    free(path);
}

static ANSWER(get)
{
    const char *key = pmi1_line_text(line, "key");
    if (!key)
        return false;
    bool is_topology = strcmp(key, TOPOLOGY_KEY) == 0;
    struct pmi1 *keeper = is_topology ? pmi1->first : pmi1;
    if (is_topology && !json_object_get(keeper->values, key))
        share_topology(keeper);
    const char *value = json_string_value(json_object_get(keeper->values, key));
    return value ? reply(client, "cmd=get_result rc=0 value=%s\n", value)
                 : reply(client, "cmd=get_result rc=-1 msg=key_not_found\n");
}

static ANSWER(publish)
{
    const char *service = pmi1_line_text(line, "service"), *port = pmi1_line_text(line, "port");
    if (!service || !port)
        return false;
    if (json_object_get(pmi1->first->services, service))
        return reply(client, "cmd=publish_result rc=1 msg=already_published\n");
    store(pmi1->first->services, service, port);
    return reply(client, "cmd=publish_result rc=0\n");
}

static ANSWER(look_up)
{
    const char *service = pmi1_line_text(line, "service");
    if (!service)
        return false;
    const char *port = json_string_value(json_object_get(pmi1->first->services, service));
    return port ? reply(client, "cmd=lookup_result rc=0 port=%s\n", port)
                : reply(client, "cmd=lookup_result rc=1 msg=not_published\n");
}

static ANSWER(unpublish)
{
    const char *service = pmi1_line_text(line, "service");
    return service &&
           reply(client, "cmd=unpublish_result %s\n",
                 json_object_del(pmi1->first->services, service) == 0 ? "rc=0"
                                                                      : "rc=1 msg=not_published");
}

static void barrier_remove(struct barrier *barrier)
{
    LIST_REMOVE(barrier, link);
    free(barrier->group);
    free(barrier->waiting);
    free(barrier);
}

static struct barrier *barrier_of(struct pmi1 *pmi1, const char *group)
{
    struct barrier *barrier;
    for (barrier = LIST_FIRST(&pmi1->barriers); barrier; barrier = LIST_NEXT(barrier, link))
        if (strcmp(barrier->group, group) == 0)
            return barrier;
    barrier = NEW(struct barrier, 1);
    barrier->group = alloc_string(group);
    LIST_INSERT_HEAD(&pmi1->barriers, barrier, link);
    return barrier;
}

/* A group is WORLD, NODE or ranks with commas between them, and then ":TAG". */
static int group_size(const struct pmi1 *pmi1, const char *group)
{
    if (*group < '0' || *group > '9')
        return plan_size(pmi1->job->plan);
    int size = 1;
    for (; *group; group++)
        size += *group == ',';
    return size;
}

static ANSWER(enter_barrier)
{
    const char *group = pmi1_line_text(line, "group");
    struct barrier *barrier = barrier_of(pmi1, group ? group : "");
    APPEND(barrier->waiting, barrier->count, client);
    if (barrier->count < group_size(pmi1, barrier->group))
        return true;
    const char *tag = strchr(barrier->group, ':');
    for (int i = 0; i < barrier->count; i++)
        reply(barrier->waiting[i], "cmd=barrier_out%s%s\n", tag ? " tag=" : "", tag ? tag + 1 : "");
    barrier_remove(barrier);
    return true;
}

static void leave(struct pmi1 *pmi1, struct connection *client)
{
    if (client->rank >= 0 && !client->finalized)
        pmi1->ranks[client->rank].connections--;
    client->finalized = true;
}

static ANSWER(finalize)
{
    leave(pmi1, client);
    nspace_finalize(pmi1->nspace, client->rank);
    return reply(client, "cmd=finalize_ack\n");
}

/* There is no reply: the job ends. */
static ANSWER(abort_job)
{
    int code;
    nspace_abort(pmi1->nspace, client->rank, pmi1_line_number(line, "exitcode", &code) ? code : 1);
    return true;
}

static void answer_spawn(void *argument, const char *nspace)
{
    struct connection *client = argument;
    client->awaited = NULL;
    reply(client, "cmd=spawn_result %s\n", nspace ? "rc=0" : "rc=-1 msg=failed");
}

static bool read_spawn(struct pmi1 *pmi1, struct connection *client, const char *text)
{
    if (client->awaited)
        return false;
    if (!spawn_lines_add(&client->spawn_lines, text))
        return true;
    struct spawn_request *request = client->spawn_lines.request;
    client->spawn_lines.request = NULL;
    if (!*request->apps[0].argv.list[0]) {
        spawn_request_destroy(request);
        return reply(client, "cmd=spawn_result rc=-1 msg=not_supported\n");
    }
    client->awaited = request;
    request->nspace = alloc_string(pmi1->job->name);
    request->rank = client->rank;
    request->answer = answer_spawn;
    request->client = client;
    spawn_queue_add(pmi1->nspace->spawns, request);
    return true;
}

static const struct {
    const char *command;
    ANSWER((*answer));
} answers[] = {
    {"get", get},
    {"put", put},
    {"barrier_in", enter_barrier},
    {"init", agree_on_version},
    {"get_maxes", tell_limits},
    {"get_appnum", tell_app},
    {"get_my_kvsname", tell_name},
    {"get_universe_size", tell_universe},
    {"publish_name", publish},
    {"lookup_name", look_up},
    {"unpublish_name", unpublish},
    {"finalize", finalize},
    {"abort", abort_job},
    {"singinit", accept_singleton},
};

bool requests_answer(struct pmi1 *pmi1, struct connection *client, char *text)
{
    if (client->spawn_lines.request || (client->rank >= 0 && spawn_lines_start_with(text)))
        return read_spawn(pmi1, client, text);

    struct pmi1_line line;
    const char *command = pmi1_line_parse(text, &line) ? pmi1_line_text(&line, "cmd") : NULL;
    if (!command)
        return false;
    if (client->rank < 0)
        return strcmp(command, "initack") == 0 && identify(pmi1, client, &line);
    for (int i = 0; i < LENGTH(answers); i++)
        if (strcmp(command, answers[i].command) == 0)
            return answers[i].answer(pmi1, client, &line);
    return reply(client, "cmd=%s_result rc=-1 msg=not_supported\n", command);
}

void requests_forget(struct pmi1 *pmi1, struct connection *client)
{
    leave(pmi1, client);
    if (client->singleton) {
        pmi1->nspace->singleton_gone = true;
        eventfd_write(pmi1->nspace->wakeup_fd, 1);
    }
    spawn_request_destroy(client->spawn_lines.request);
    if (client->awaited)
        client->awaited->answer = NULL;
    for (struct barrier *barrier = LIST_FIRST(&pmi1->barriers), *next; barrier; barrier = next) {
        next = LIST_NEXT(barrier, link);
        for (int i = barrier->count - 1; i >= 0; i--)
            if (barrier->waiting[i] == client)
                barrier->waiting[i] = barrier->waiting[--barrier->count];
        if (barrier->count == 0)
            barrier_remove(barrier);
    }
}
