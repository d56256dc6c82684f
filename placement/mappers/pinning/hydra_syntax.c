/* Hydra's -bind-to and -map-by. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "base/sets.h"
#include "placement/mappers/pinning/syntax.h"

#define OBJECTS                                                                                    \
    "machine, socket, numa, l3cache, l2cache, l1cache, core, hwthread or a device such as gpu or " \
    "ib0, with :N for several"

static bool find_type(const char *name, hwloc_obj_type_t *type)
{
    static const struct {
        const char *name;
        hwloc_obj_type_t type;
    } types[] = {{"machine", HWLOC_OBJ_MACHINE}, {"socket", HWLOC_OBJ_PACKAGE},
                 {"package", HWLOC_OBJ_PACKAGE}, {"die", HWLOC_OBJ_DIE},
                 {"numa", HWLOC_OBJ_NUMANODE},   {"numanode", HWLOC_OBJ_NUMANODE},
                 {"core", HWLOC_OBJ_CORE},       {"hwthread", HWLOC_OBJ_PU}};
    for (int i = 0; i < LENGTH(types); i++) {
        if (strcasecmp(name, types[i].name) == 0) {
            *type = types[i].type;
            return true;
        }
    }
    /* An instruction cache has the CPUs of the data cache beside it. */
    if (*name != 'l' || name[1] < '1' || name[1] > '5' || !name[2])
        return false;
    *type = HWLOC_OBJ_L1CACHE + (name[1] - '1');
    return strcmp(name + (strchr("diu", name[2]) ? 3 : 2), "cache") == 0;
}

static bool is_device(const char *name)
{
    static const char *const kinds[] = {"pci:", "ib", "hfi", "hsn", "eth", "en"};
    for (int i = 0; i < LENGTH(kinds); i++)
        if (strncmp(name, kinds[i], strlen(kinds[i])) == 0)
            return true;
    return strncmp(name, "gpu", 3) == 0 && !name[3 + strspn(name + 3, "0123456789")];
}

static int parse_objects(struct pin_objects *objects, const char *text, const char *expected,
                         struct error *error)
{
    const char *end = strncmp(text, "pci:", 4) == 0 ? text + strlen(text) : strchrnul(text, ':');
    struct pin_objects read = {.count = 1};
    snprintf(read.device, sizeof read.device, "%.*s", (int)(end - text), text);
    if (find_type(read.device, &read.type))
        memset(read.device, 0, sizeof read.device);
    else if (!is_device(read.device))
        return error_set(error, "expected %s, not \"%s\"", expected, text);
    if (*end && number_parse(end + 1, 1, MAX_CPUS, &read.count, error) < 0)
        return error_prefix(error, "after \":\"");
    *objects = read;
    return 0;
}

/* "0+2,4-7x2": commas part the ranks, + joins, and xN repeats. */
static int parse_user_list(struct id_map *list, const char *text, struct error *error)
{
    struct words entries = {0};
    words_split(&entries, text, ',');
    hwloc_cpuset_t cpus = set_new();
    int status = 0;
    for (int i = 0; i < entries.count && status == 0; i++) {
        char *times = entries.list[i], *entry = strsep(&times, "x");
        for (char *plus = entry; (plus = strchr(plus, '+'));)
            *plus = ',';
        int repeats = 1;
        if (number_parse_set(entry, cpus, error) < 0 || hwloc_bitmap_iszero(cpus) ||
            (times && number_parse(times, 1, MAX_RANKS, &repeats, error) < 0))
            status = error_set(
                error, "expected the CPUs of each rank, as in user:0+2,4-7, not \"user:%s\"", text);
        else
            id_map_add_set(list, cpus, repeats);
    }
    hwloc_bitmap_free(cpus);
    words_clear(&entries);
    return status;
}

int hydra_parse_bind_to(struct pinning *pinning, const char *text, struct error *error)
{
    id_map_clear(&pinning->list);
    pinning->surplus = SURPLUS_WRAPS;
    if (strcasecmp(text, "none") == 0) {
        pinning->rule = PIN_NONE;
    } else if (strcasecmp(text, "rr") == 0) {
        pinning->rule = PIN_KERNEL_ORDER;
        pinning->width = 1;
    } else if (strncmp(text, "user:", strlen("user:")) == 0) {
        pinning->rule = PIN_LIST;
        pinning->surplus = SURPLUS_UNBOUND;
        return parse_user_list(&pinning->list, text + strlen("user:"), error);
    } else {
        pinning->rule = PIN_OBJECTS;
        return parse_objects(&pinning->bind, text, "none, rr, user:LIST, " OBJECTS, error);
    }
    return 0;
}

int hydra_parse_map_by(struct pinning *pinning, const char *text, struct error *error)
{
    return parse_objects(&pinning->map, text, OBJECTS, error);
}
