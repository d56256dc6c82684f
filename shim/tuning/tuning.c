#include "shim/tuning/tuning.h"

#include <stdlib.h>
#include <string.h>

/* Beside the cards: there are other nodes, which ofi and UCX can reach over plain Ethernet. */
enum { OTHER_NODES = CARDS_ANY + 1, ANY_TRANSPORT = CARDS_FABRIC | CARDS_MEMORY | OTHER_NODES };

/* The parts of Open MPI that may be loaded only to find that they are of no use. btl tcp is never
 * among them: shared memory does not reach spawned ranks, and any program may spawn. */
static const struct component {
    const char *framework, *name;
    unsigned serves;
    const char *library; /* the word that a choice about it would contain */
} components[] = {
    {"mtl", "psm", CARDS_TRUE_SCALE, "psm"},   {"mtl", "psm2", CARDS_OMNI_PATH, "psm"},
    {"mtl", "ofi", ANY_TRANSPORT, "ofi"},      {"btl", "ofi", ANY_TRANSPORT, "ofi"},
    {"btl", "openib", CARDS_FABRIC, "openib"}, {"btl", "usnic", CARDS_FABRIC, "usnic"},
    {"btl", "uct", ANY_TRANSPORT, "uct"},      {"pml", "ucx", ANY_TRANSPORT, "ucx"},
    {"osc", "ucx", ANY_TRANSPORT, "ucx"},      {0},
};

void tuning_set(const struct tuning *tuning, const char *name, const char *value, const char *why)
{
    tuning->set(tuning->context, name, value);
    if (tuning->log)
        fprintf(tuning->log, "rankseat: setting %s=%s (%s)\n", name, value, why);
}

/* Whether somebody has asked for it, or tuned it. An exclusion does neither, nor does a path such
 * as /home/sofia. */
static bool is_wanted(const struct parameters *chosen, const char *word)
{
    for (int i = 0; i < chosen->count; i++) {
        const char *value = chosen->list[i].value;
        if (strstr(chosen->list[i].name, word) ||
            (*value != '^' && *value != '/' && strstr(value, word)))
            return true;
    }
    return false;
}

static bool lists(const char *list, const char *name)
{
    static const char separators[] = ", \t";
    for (size_t length; *(list += strspn(list, separators)); list += length) {
        length = strcspn(list, separators);
        if (length == strlen(name) && strncmp(list, name, length) == 0)
            return true;
    }
    return false;
}

/* A file's list of exclusions is made longer. Any other choice is left as it is. */
static void exclude_from(const struct tuning *tuning, const char *variable,
                         const struct parameters *chosen)
{
    const char *framework = variable + strlen(MCA_PREFIX);
    const struct parameter *choice = parameters_find(chosen, framework);
    if (choice && (choice->fixed || *choice->value != '^'))
        return;
    const char *excluded = choice ? choice->value + 1 : "";
    unsigned needs = tuning->cards | (tuning->one_node ? 0 : OTHER_NODES);
    char *value = NULL;
    size_t length;
    FILE *out = open_memstream(&value, &length);
    if (!out)
        return;
    fprintf(out, "^%s", excluded);
    bool added = false;
    for (const struct component *part = components; part->name; part++) {
        if (strcmp(part->framework, framework) != 0 || needs & part->serves ||
            is_wanted(chosen, part->library) || lists(excluded, part->name))
            continue;
        fprintf(out, "%s%s", *excluded || added ? "," : "", part->name);
        added = true;
    }
    if (fclose(out) == 0 && added)
        tuning_set(tuning, variable, value, "this node has no card for them");
    free(value);
}

/* Whoever turns away from ob1, Open MPI's own messaging, may be counting on any of the rest. */
static bool keeps_own_messaging(const struct parameters *chosen)
{
    const struct parameter *pml = parameters_find(chosen, "pml");
    if (!pml || !*pml->value)
        return true;
    return *pml->value == '^' ? !lists(pml->value + 1, "ob1") : strcmp(pml->value, "ob1") == 0;
}

/* Otherwise every two ranks pair up all of their interfaces, and complain if they cannot. */
static void keep_tcp_to_loopback(const struct tuning *tuning, const struct parameters *chosen)
{
    const struct parameter *btl = parameters_find(chosen, "btl");
    bool in_use = !btl || (*btl->value == '^' && !lists(btl->value + 1, "tcp"));
    if (tuning->one_node && tuning->closed && in_use && !is_wanted(chosen, "tcp"))
        tuning_set(tuning, MCA_PREFIX "btl_tcp_if_include", "lo", "all ranks are on this node");
}

void tuning_of_open_mpi(const struct tuning *tuning, const struct parameters *chosen)
{
    static const char *const variables[] = {MCA_PREFIX "mtl", MCA_PREFIX "btl", MCA_PREFIX "pml",
                                            MCA_PREFIX "osc", NULL};
    if (!chosen->whole && tuning->log)
        fprintf(tuning->log,
                "rankseat: Open MPI is left to probe: not all of its parameter files could be "
                "found and understood\n");
    if (!chosen->whole || !keeps_own_messaging(chosen))
        return;
    for (const char *const *variable = variables; *variable; variable++)
        exclude_from(tuning, *variable, chosen);
    keep_tcp_to_loopback(tuning, chosen);
}

/* UCX patches the C library to learn when registered memory is unmapped, and newer versions wait
 * 50 ms after each of eight patches. */
void tuning_of_ucx(const struct tuning *tuning, const struct parameters *chosen)
{
    for (int i = 0; i < chosen->count; i++)
        if (strncmp(chosen->list[i].name, "UCX_MEM_", strlen("UCX_MEM_")) == 0 ||
            strstr(chosen->list[i].name, "RCACHE_ENABLE"))
            return;
    if (!tuning->cards)
        tuning_set(tuning, "UCX_MEM_EVENTS", "no",
                   "this node has no device to register memory with");
}
