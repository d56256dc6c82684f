#include "pmix-server/tuning/tuning.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* Beside the cards: ranks may have to talk without shared memory. */
enum { NO_SHARED_MEMORY = CARDS_ANY + 1 };

/* A part of Open MPI that is loaded only to find that it is of no use. */
struct component {
    const char *framework, *name;
    unsigned serves;
    const char *library; /* the word that a choice about it would contain */
};

static const struct component components[] = {
    {"mtl", "psm", CARDS_TRUE_SCALE, "psm"},
    {"mtl", "psm2", CARDS_OMNI_PATH, "psm"},
    {"mtl", "ofi", CARDS_FABRIC | CARDS_MEMORY, "ofi"},
    {"btl", "ofi", CARDS_FABRIC | CARDS_MEMORY, "ofi"},
    {"btl", "openib", CARDS_FABRIC, "openib"},
    {"btl", "usnic", CARDS_FABRIC, "usnic"},
    {"btl", "uct", CARDS_FABRIC | CARDS_MEMORY, "uct"},
    {"btl", "tcp", NO_SHARED_MEMORY, "tcp"},
    {"pml", "ucx", CARDS_FABRIC | CARDS_MEMORY, "ucx"},
    {"osc", "ucx", CARDS_FABRIC | CARDS_MEMORY, "ucx"},
};

static void set(const struct tuning *tuning, const char *name, const char *value, const char *why)
{
    environment_set_for_seat(tuning->environment, name, value);
    if (tuning->log)
        fprintf(tuning->log, "rankseat: setting %s=%s (%s)\n", name, value, why);
}

/* Whether somebody has asked for it, or tuned it. To exclude it is neither. */
static bool is_wanted(const struct parameters *parameters, const char *word)
{
    for (int i = 0; i < parameters->count; i++) {
        const struct parameter *parameter = &parameters->list[i];
        bool open_mpis = strncmp(parameter->name, "UCX_", strlen("UCX_")) != 0;
        if (open_mpis && (strstr(parameter->name, word) ||
                          (*parameter->value != '^' && strstr(parameter->value, word))))
            return true;
    }
    return false;
}

static bool lists(const char *list, const char *name)
{
    struct words names = {0};
    words_split(&names, list, ',');
    bool listed = false;
    for (int i = 0; i < names.count; i++)
        listed |= strcmp(words_trim(names.list[i]), name) == 0;
    words_clear(&names);
    return listed;
}

/* A file's list of exclusions is made longer. Any other choice is left as it is. */
static void exclude_from(const char *framework, const struct parameters *parameters, unsigned needs,
                         const struct tuning *tuning)
{
    const struct parameter *chosen = parameters_find(parameters, framework);
    if (chosen && (chosen->fixed || *chosen->value != '^'))
        return;
    const char *excluded = chosen ? chosen->value + 1 : "";
    struct text text;
    FILE *out = text_open(&text);
    fprintf(out, "^%s", excluded);
    bool added = false;
    for (const struct component *part = components; part != components + LENGTH(components);
         part++) {
        if (strcmp(part->framework, framework) != 0 || needs & part->serves ||
            is_wanted(parameters, part->library) || lists(excluded, part->name))
            continue;
        fprintf(out, "%s%s", *excluded || added ? "," : "", part->name);
        added = true;
    }
    char *value = text_close(&text), *name = alloc_printf(MCA_PREFIX "%s", framework);
    if (added)
        set(tuning, name, value, "the job has one node, and that has no card for them");
    free(name);
    free(value);
}

/* Whoever turns away from ob1, Open MPI's own messaging, may be counting on any of the rest. */
static bool keeps_own_messaging(const struct parameters *parameters)
{
    const struct parameter *pml = parameters_find(parameters, "pml");
    if (!pml || !*pml->value)
        return true;
    return *pml->value == '^' ? !lists(pml->value + 1, "ob1") : strcmp(pml->value, "ob1") == 0;
}

/* Open MPI 4 calls its transport vader, and Open MPI 5 sm. */
static bool keeps_shared_memory(const struct parameters *parameters)
{
    const struct parameter *btl = parameters_find(parameters, "btl");
    const char *excluded = btl && *btl->value == '^' ? btl->value + 1 : "";
    return !lists(excluded, "vader") && !lists(excluded, "sm") &&
           !is_wanted(parameters, "backing_directory") && !is_wanted(parameters, "segment_size");
}

static void tune_open_mpi(const struct parameters *parameters, const struct tuning *tuning)
{
    unsigned needs =
        tuning->cards | (tuning->roomy && keeps_shared_memory(parameters) ? 0 : NO_SHARED_MEMORY);
    static const char *const frameworks[] = {"mtl", "btl", "pml", "osc"};
    if (!parameters->whole && tuning->log)
        fprintf(tuning->log,
                "rankseat: Open MPI is left to probe: not all of its parameter files could be "
                "found and understood\n");
    for (int i = 0; parameters->whole && keeps_own_messaging(parameters) && i < LENGTH(frameworks);
         i++)
        exclude_from(frameworks[i], parameters, needs, tuning);
}

/* UCX patches the C library to learn when registered memory is unmapped, and newer versions wait
 * 50 ms after each of eight patches. */
static void tune_ucx(const struct parameters *parameters, const struct tuning *tuning)
{
    for (int i = 0; i < parameters->count; i++)
        if (strncmp(parameters->list[i].name, "UCX_MEM_", strlen("UCX_MEM_")) == 0 ||
            strstr(parameters->list[i].name, "RCACHE_ENABLE"))
            return;
    if (!tuning->cards)
        set(tuning, "UCX_MEM_EVENTS", "no", "this node has no device to register memory with");
}

void tuning_apply(const struct tuning *tuning, const struct linked *linked,
                  const struct parameters *parameters)
{
    if (tuning->crowded && !parameters_find(parameters, "mpi_oversubscribe"))
        set(tuning, MCA_PREFIX "mpi_oversubscribe", "1", "ranks outnumber their CPUs");
    if (linked->open_mpi)
        tune_open_mpi(parameters, tuning);
    if (linked->ucx)
        tune_ucx(parameters, tuning);
}
