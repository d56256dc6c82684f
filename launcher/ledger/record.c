#include "launcher/ledger/record.h"

#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "base/process.h"
#include "base/sets.h"
#include "base/text.h"

#define HELD "held"
#define WAITING "wait"
/* Others pass over a record of a version that they do not know. New keys need no new version. */
enum { VERSION_OF_RECORDS = 1 };
enum { MOST_TEXT_BYTES = MAX_HOST_NAME, MOST_DESCRIBED = 4 };
static const long long MOST_MIB = 1LL << 40;

char *place_name(const struct place *place)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return alloc_printf("%s.%d.%lld.%d.%ld", place->waiting ? WAITING : HELD, place->priority,
                        place->ticket, place->pid, now.tv_nsec);
}

bool place_parse(const char *name, struct place *place)
{
    place->waiting = strncmp(name, WAITING, strlen(WAITING)) == 0;
    if (!place->waiting && strncmp(name, HELD, strlen(HELD)) != 0)
        return false;
    long long numbers[4];
    const char *at = name + strlen(place->waiting ? WAITING : HELD);
    for (int i = 0; i < LENGTH(numbers); i++) {
        char *end;
        if (at[0] != '.' || at[1] < '0' || at[1] > '9')
            return false;
        numbers[i] = strtoll(at + 1, &end, 10);
        at = end;
    }
    if (*at || numbers[0] >= INT_MAX || numbers[2] > INT_MAX)
        return false;
    *place = (struct place){place->waiting, (int)numbers[0], numbers[1], (int)numbers[2]};
    return true;
}

int place_compare(const struct place *a, const struct place *b)
{
    if (a->priority != b->priority)
        return b->priority - a->priority;
    if (a->ticket != b->ticket)
        return a->ticket < b->ticket ? -1 : 1;
    return a->pid - b->pid;
}

char *record_printable(const char *text)
{
    char *copy = text_force_utf8(alloc_checked(strndup(text, MOST_TEXT_BYTES)));
    for (unsigned char *at = (unsigned char *)copy; *at; at++) {
        if (at[0] == 0xc2 && at[1] < 0xa0)
            at[0] = at[1] = '?';
        else if (*at < ' ' || *at == 0x7f)
            *at = '?';
    }
    return copy;
}

static json_t *holding_json(const struct holding *holding)
{
    json_t *gpus = json_array();
    for (int i = 0; i < holding->gpu_count; i++) {
        const struct held_gpu *gpu = &holding->gpus[i];
        char *identity = record_printable(gpu->identity);
        json_array_append_new(gpus, json_pack("{ss si sI}", "id", identity, "number", gpu->number,
                                              "reserved_mib", (json_int_t)gpu->mib));
        free(identity);
    }
    char *host = record_printable(holding->host), *cpus = set_list(holding->cpus),
         *spare = set_list(holding->spare);
    json_t *json = json_pack("{ss ss ss si so}", "host", host, "cpus", cpus, "spare_cpus", spare,
                             "allotted", holding->allotted, "gpus", gpus);
    free(host);
    free(cpus);
    free(spare);
    return alloc_checked(json);
}

json_t *record_hosts(const struct record *record)
{
    json_t *hosts = json_array();
    for (int i = 0; i < record->claim.count; i++)
        json_array_append_new(hosts, holding_json(&record->claim.hosts[i]));
    return hosts;
}

char *record_text(const struct record *record)
{
    json_t *json = json_pack(
        "{si ss ss ss ss ss si sI sb sb sb so}", "version", VERSION_OF_RECORDS, "program",
        record->program, "queue", record->queue, "allocation", record->allocation, "lineage",
        record->lineage, "mps_group", record->mps_group, "ranks", record->ranks, "since",
        (json_int_t)record->since, "waits", record->waits, "shares_gpus", record->shares_gpus,
        "preemptible", record->preemptible, "hosts", record_hosts(record));
    char *text = alloc_checked(json_dumps(json, JSON_COMPACT));
    json_decref(json);
    return text;
}

static bool parse_cpus(const char *list, hwloc_cpuset_t cpus)
{
    struct error unused;
    return !*list || number_parse_set(list, cpus, &unused) == 0;
}

static bool parse_holding(struct claim *claim, json_t *json)
{
    const char *host, *cpus, *spare, *identity;
    json_t *gpus;
    int allotted;
    if (json_unpack(json, "{ss ss ss si so}", "host", &host, "cpus", &cpus, "spare_cpus", &spare,
                    "allotted", &allotted, "gpus", &gpus) < 0 ||
        json_array_size(gpus) > MAX_GPUS || allotted < 0)
        return false;
    struct holding *holding = claim_add_host(claim, record_printable(host));
    holding->allotted = allotted;
    for (size_t i = 0; i < json_array_size(gpus); i++) {
        int number;
        json_int_t mib;
        if (json_unpack(json_array_get(gpus, i), "{ss si sI}", "id", &identity, "number", &number,
                        "reserved_mib", &mib) < 0 ||
            mib < 0 || mib > MOST_MIB)
            return false;
        APPEND(holding->gpus, holding->gpu_count,
               (struct held_gpu){record_printable(identity), number, mib});
    }
    return parse_cpus(cpus, holding->cpus) && parse_cpus(spare, holding->spare);
}

static bool parse_fields(struct record *record, json_t *json)
{
    const char *program, *queue, *allocation, *lineage, *mps_group;
    int version, waits, shares_gpus, preemptible;
    json_int_t since;
    json_t *hosts;
    if (json_unpack(json, "{si ss ss ss ss ss si sI sb sb sb so}", "version", &version, "program",
                    &program, "queue", &queue, "allocation", &allocation, "lineage", &lineage,
                    "mps_group", &mps_group, "ranks", &record->ranks, "since", &since, "waits",
                    &waits, "shares_gpus", &shares_gpus, "preemptible", &preemptible, "hosts",
                    &hosts) < 0 ||
        version != VERSION_OF_RECORDS || since < 0 || json_array_size(hosts) == 0)
        return false;
    record->program = record_printable(program);
    record->queue = record_printable(queue);
    record->allocation = alloc_string(allocation);
    record->lineage = alloc_string(lineage);
    record->mps_group = alloc_string(mps_group);
    record->since = since;
    record->waits = waits;
    record->shares_gpus = shares_gpus;
    record->preemptible = preemptible;
    for (size_t i = 0; i < json_array_size(hosts); i++)
        if (!parse_holding(&record->claim, json_array_get(hosts, i)))
            return false;
    return true;
}

struct record *record_parse(const char *name, const char *text)
{
    struct record *record = NEW(struct record, 1);
    record->name = alloc_string(name);
    json_t *json = json_loads(text, 0, NULL);
    bool whole = json && place_parse(name, &record->place) && parse_fields(record, json);
    json_decref(json);
    if (whole)
        return record;
    record_clear(record);
    free(record);
    return NULL;
}

struct record *record_read(const struct folder *ledger, const char *name)
{
    struct author author;
    char *text = place_parse(name, &(struct place){0}) ? entry_read(ledger, name, &author) : NULL;
    struct record *record = text ? record_parse(name, text) : NULL;
    if (record)
        record->author = author;
    free(text);
    return record;
}

void record_clear(struct record *record)
{
    free(record->name);
    free(record->program);
    free(record->queue);
    free(record->allocation);
    free(record->lineage);
    free(record->mps_group);
    claim_clear(&record->claim);
}

bool record_is_stopped_waiter(const struct record *record)
{
    return record->place.waiting && process_read(record->author.pid).stopped;
}

char *record_user(const struct record *record)
{
    const struct passwd *user = getpwuid(record->author.uid);
    return user ? record_printable(user->pw_name) : alloc_printf("%u", record->author.uid);
}

void records_add(struct records *records, const struct record *record)
{
    APPEND(records->list, records->count, record);
}

void records_add_all(struct records *records, const struct records *more)
{
    for (int i = 0; i < more->count; i++)
        records_add(records, more->list[i]);
}

void records_destroy(struct records *records)
{
    for (int i = 0; i < records->count; i++) {
        record_clear((struct record *)records->list[i]);
        free((struct record *)records->list[i]);
    }
    free(records->list);
    *records = (struct records){0};
}

static void describe(const struct record *record, struct error *message)
{
    const struct holding *first = &record->claim.hosts[0];
    char *user = record_user(record), *gpus = holding_list_gpus(first);
    int more = record->claim.count - 1;
    char *elsewhere =
        more ? alloc_printf(", and seats on %d more host%s", more, plural(more)) : alloc_string("");
    if (record->place.waiting)
        error_add(message, "launch %d (%s, %s) is ahead in the queue", record->place.pid, user,
                  record->program);
    else
        error_add(message, "launch %d (%s, %s) holds CPUs %s%s%.60s on %s%s", record->place.pid,
                  user, record->program, set_brief(first->cpus).text, *gpus ? " and GPUs " : "",
                  gpus, first->host, elsewhere);
    free(user);
    free(gpus);
    free(elsewhere);
}

void records_describe(const struct records *records, struct error *message)
{
    for (int i = 0; i < records->count && i < MOST_DESCRIBED; i++)
        describe(records->list[i], message);
    if (records->count > MOST_DESCRIBED)
        error_add(message, "and %d more, which \"rankseat ps\" lists",
                  records->count - MOST_DESCRIBED);
}
