/* Intel MPI's I_MPI_PIN variables. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "base/sets.h"
#include "placement/mappers/pinning/syntax.h"

static int parse_order(struct pinning *pinning, const char *text, struct error *error)
{
    static const struct {
        const char *name;
        enum pin_order order;
    } orders[] = {{"bunch", ORDER_BUNCH},     {"range", ORDER_BUNCH},   {"platform", ORDER_BUNCH},
                  {"compact", ORDER_COMPACT}, {"spread", ORDER_SPREAD}, {"scatter", ORDER_SCATTER}};
    for (int i = 0; i < LENGTH(orders); i++) {
        if (strcasecmp(text, orders[i].name) == 0) {
            pinning->order = orders[i].order;
            return 0;
        }
    }
    return error_set(error, "expected bunch, compact, spread or scatter, not \"%s\"", text);
}

static int parse_masks(struct pinning *pinning, const char *text, struct error *error)
{
    if (text[strlen(text) - 1] != ']')
        return error_set(error, "expected masks such as [0xf,0xf0], not \"%s\"", text);
    char *list = alloc_checked(strndup(text + 1, strlen(text) - 2));
    int status = 0;
    for (char *rest = list; rest && status == 0;) {
        char *mask = words_trim(strsep(&rest, ","));
        /* Scripts that print their masks leave a comma at the end. */
        if (*mask || rest || pinning->list.count == 0)
            status = id_map_add(&pinning->list, mask, ID_MAP_MASKS, error);
    }
    free(list);
    pinning->rule = PIN_LIST;
    pinning->surplus = SURPLUS_REFUSED;
    return status;
}

static bool parse_shape(struct pinning *pinning, const char *text)
{
    static const struct {
        const char *name;
        hwloc_obj_type_t type;
    } shapes[] = {{"core", HWLOC_OBJ_CORE},      {"socket", HWLOC_OBJ_PACKAGE},
                  {"sock", HWLOC_OBJ_PACKAGE},   {"numa", HWLOC_OBJ_NUMANODE},
                  {"node", HWLOC_OBJ_MACHINE},   {"cache1", HWLOC_OBJ_L1CACHE},
                  {"cache2", HWLOC_OBJ_L2CACHE}, {"cache3", HWLOC_OBJ_L3CACHE}};
    for (int i = 0; i < LENGTH(shapes); i++)
        if (strcasecmp(text, shapes[i].name) == 0)
            pinning->bind = (struct pin_objects){shapes[i].type, 1};
    return pinning->bind.count || strcasecmp(text, "auto") == 0 || strcasecmp(text, "cache") == 0;
}

static int parse_size(struct pinning *pinning, const char *text, const char *threads,
                      struct warnings *warnings, struct error *error)
{
    if (parse_shape(pinning, text))
        return 0;
    pinning->bind.type = pinning->first_threads ? HWLOC_OBJ_CORE : HWLOC_OBJ_PU;
    if (strcasecmp(text, "omp") != 0)
        return number_parse(text, 1, MAX_CPUS, &pinning->bind.count, error) == 0
                   ? 0
                   : error_set(error,
                               "expected auto, omp, a size, core, socket, numa, node, cache1 to "
                               "cache3 or [MASKS], not \"%s\"",
                               text);
    if (!threads) {
        error_set(
            warnings_add(warnings),
            "I_MPI_PIN_DOMAIN=omp needs OMP_NUM_THREADS; without it, each rank gets an even share");
        return 0;
    }
    /* The counts after a comma are for nested teams. */
    char *outer = alloc_checked(strndup(threads, strcspn(threads, ",")));
    int status = number_parse(outer, 1, MAX_CPUS, &pinning->bind.count, error);
    free(outer);
    return status < 0 ? error_prefix(error, "OMP_NUM_THREADS") : 0;
}

static int parse_domain(struct pinning *pinning, const struct intel_settings *settings,
                        struct warnings *warnings, struct error *error)
{
    if (*settings->domain == '[')
        return parse_masks(pinning, settings->domain, error);
    char *size = alloc_string(settings->domain), *order = size;
    strsep(&order, ":");
    int status = parse_size(pinning, size, settings->threads, warnings, error);
    if (status == 0 && order)
        status = parse_order(pinning, order, error);
    pinning->cores_if_they_fit = order && *size >= '0' && *size <= '9';
    free(size);
    return status;
}

/* Beside a domain, the list narrows the CPUs. Alone, it gives each rank one. */
static int parse_processors(struct pinning *pinning, const struct intel_settings *settings,
                            struct warnings *warnings, struct error *error)
{
    const char *text = settings->processors;
    if (strcasecmp(text, "allcores") == 0) {
        if (!settings->domain)
            *pinning =
                (struct pinning){PIN_DOMAINS, .bind = {HWLOC_OBJ_PU, 1}, .cores_if_they_fit = true,
                                 .order = ORDER_COMPACT, .first_threads = true};
        return 0;
    }
    if (strncasecmp(text, "all", 3) == 0 || strchr(text, '=')) {
        error_set(warnings_add(warnings),
                  "I_MPI_PIN_PROCESSOR_LIST=%s has no effect, as in Intel MPI 2021.17; "
                  "give allcores or a list of CPUs, or use I_MPI_PIN_DOMAIN",
                  text);
        return 0;
    }
    if (!settings->domain) {
        pinning->rule = PIN_KERNEL_ORDER;
        pinning->width = 1;
    } else if (!settings->order) {
        pinning->order = ORDER_COMPACT;
    }
    pinning->included = set_new();
    return number_parse_set(text, pinning->included, error);
}

int intel_parse_pinning(struct pinning *pinning, const struct intel_settings *settings,
                        struct warnings *warnings, struct error *error)
{
    bool pins = true;
    if (settings->pin && strcasecmp(settings->pin, "enable") != 0) {
        pins = false;
        if (strcasecmp(settings->pin, "disable") != 0 &&
            switch_parse(settings->pin, &pins, error) < 0)
            return error_prefix(error, "I_MPI_PIN");
    }
    pinning->rule = pins ? PIN_DOMAINS : PIN_NONE;
    if (!pins)
        return 0;

    pinning->first_threads = settings->cell && strcasecmp(settings->cell, "core") == 0;
    if (settings->cell && !pinning->first_threads && strcasecmp(settings->cell, "unit") != 0)
        return error_set(error, "I_MPI_PIN_CELL: expected unit or core, not \"%s\"",
                         settings->cell);
    if (settings->order && parse_order(pinning, settings->order, error) < 0)
        return error_prefix(error, "I_MPI_PIN_ORDER");
    if (settings->domain && parse_domain(pinning, settings, warnings, error) < 0)
        return error_prefix(error, "I_MPI_PIN_DOMAIN");
    if (settings->processors && parse_processors(pinning, settings, warnings, error) < 0)
        return error_prefix(error, "I_MPI_PIN_PROCESSOR_LIST");
    if (!settings->excluded)
        return 0;
    pinning->excluded = set_new();
    return number_parse_set(settings->excluded, pinning->excluded, error) < 0
               ? error_prefix(error, "I_MPI_PIN_PROCESSOR_EXCLUDE_LIST")
               : 0;
}
