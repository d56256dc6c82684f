#include "placement/lsf/selection.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "placement/lsf/keys.h"
#include "placement/model/gpu_model.h"
#include "placement/model/hostlist.h"

enum { DEEPEST_NESTING = 64 };

/* Parses a condition and evaluates it in one pass. */
struct parser {
    const char *at;
    const struct node *node;
    const char *host;
    int depth;
    bool failed;
    struct error *error;
};

/* Numbers, then names. */
enum attribute_kind { COUNT, SIZE, MODEL, HOST_NAME };

struct attribute {
    enum attribute_kind kind;
    long long number;
    const struct gpu *gpu; /* NULL when the host lacks it */
};

static bool fail(struct parser *parser, const char *expectation, const char *at)
{
    if (!parser->failed) {
        lsf_unexpected(at, expectation, parser->error);
        error_prefix(parser->error, "select[]");
    }
    parser->failed = true;
    return false;
}

static char *read_word(struct parser *parser)
{
    const char *start = source_skip_blanks(parser->at);
    bool quoted = *start == '\'' || *start == '"';
    size_t length = strcspn(start + quoted, quoted ? (char[]){*start, '\0'} : " \t()&|!<>=");
    parser->at = start + quoted + length;
    if (quoted && *parser->at)
        parser->at++;
    else if (quoted || length == 0)
        fail(parser, quoted ? "a closing quote" : "a name or a number", start);
    return alloc_checked(strndup(start + quoted, length));
}

/* "gpu_model2" is about GPU 2. */
static bool names_gpu(const char *name, const char *prefix, const struct gpus *gpus,
                      struct attribute *attribute)
{
    if (strncasecmp(name, prefix, strlen(prefix)) != 0)
        return false;
    name += strlen(prefix);
    long long index = number_scan(&name);
    attribute->gpu = index >= 0 && index < gpus->count ? &gpus->list[index] : NULL;
    attribute->number = attribute->gpu ? attribute->gpu->mib : 0;
    return index >= 0 && !*name;
}

static bool find_attribute(const struct node *node, const char *name, struct attribute *attribute)
{
    const struct gpus *gpus = &node->machine->gpus;
    *attribute = (struct attribute){COUNT, gpus->count, NULL};
    if (strcasecmp(name, "ncpus") == 0 || strcasecmp(name, "ncores") == 0)
        attribute->number = node->core_count;
    else if (strcasecmp(name, "mem") == 0 || strcasecmp(name, "maxmem") == 0)
        *attribute = (struct attribute){SIZE, node->usable_mib, NULL};
    else if (strcasecmp(name, "hname") == 0)
        attribute->kind = HOST_NAME;
    else if (names_gpu(name, "gpu_model", gpus, attribute))
        attribute->kind = MODEL;
    else if (names_gpu(name, "gpu_mtotal", gpus, attribute))
        attribute->kind = SIZE;
    else
        return strcasecmp(name, "ngpus") == 0 || strcasecmp(name, "ngpus_physical") == 0 ||
               strcasecmp(name, "gpuhost") == 0;
    return true;
}

/* Below, at or above 0 as the attribute is less than, the same as or more than the value. */
static int compare(struct parser *parser, const struct attribute *attribute, const char *value)
{
    if (attribute->kind == HOST_NAME)
        return !host_name_same(parser->host, value);
    if (attribute->kind == MODEL)
        return !attribute->gpu || !gpu_is_model(attribute->gpu, value);
    const char *end = value;
    long long number = attribute->kind == SIZE ? lsf_scan_mib(&end, 'M') : number_scan(&end);
    if (number < 0 || *end)
        fail(parser, "a number", value);
    return (attribute->number > number) - (attribute->number < number);
}

static bool read_comparison(struct parser *parser)
{
    static const struct {
        const char *mark;
        bool less, equal, more;
    } operators[] = {{"==", false, true, false}, {"!=", true, false, true},
                     {"<=", true, true, false},  {">=", false, true, true},
                     {"=", false, true, false},  {"<", true, false, false},
                     {">", false, false, true}};
    const char *start = source_skip_blanks(parser->at);
    char *name = read_word(parser);
    struct attribute attribute;
    bool known = find_attribute(parser->node, name, &attribute);
    free(name);
    if (!known)
        return fail(parser, "ngpus, gpuhost, gpu_modelN, gpu_mtotalN, mem, ncpus or hname", start);

    for (int i = 0; i < LENGTH(operators); i++) {
        if (!source_accept(&parser->at, operators[i].mark))
            continue;
        if (attribute.kind >= MODEL && operators[i].less != operators[i].more)
            return fail(parser, "== or != after a name", start);
        char *value = read_word(parser);
        int order = compare(parser, &attribute, value);
        free(value);
        return order < 0 ? operators[i].less : order > 0 ? operators[i].more : operators[i].equal;
    }
    return attribute.kind >= MODEL ? fail(parser, "== or != after a name", start)
                                   : attribute.number > 0;
}

static bool read_any(struct parser *parser);

static bool read_factor(struct parser *parser)
{
    bool negated = false;
    while (source_accept(&parser->at, "!"))
        negated = !negated;
    if (!source_accept(&parser->at, "("))
        return read_comparison(parser) != negated;
    if (++parser->depth > DEEPEST_NESTING)
        return fail(parser, "fewer parentheses", parser->at);
    bool holds = read_any(parser);
    parser->depth--;
    return source_accept(&parser->at, ")") ? holds != negated : fail(parser, "\")\"", parser->at);
}

static bool read_all(struct parser *parser)
{
    bool holds = read_factor(parser);
    while (!parser->failed && source_accept(&parser->at, "&&"))
        holds &= read_factor(parser);
    return holds;
}

static bool read_any(struct parser *parser)
{
    bool holds = read_all(parser);
    while (!parser->failed && source_accept(&parser->at, "||"))
        holds |= read_all(parser);
    return holds;
}

int lsf_selection_check(const char *condition, struct error *error)
{
    static const struct machine bare_machine;
    struct parser parser = {.at = condition,
                            .node = &(struct node){.machine = &bare_machine},
                            .host = "",
                            .error = error};
    read_any(&parser);
    if (*source_skip_blanks(parser.at))
        fail(&parser, "&& or ||", parser.at);
    return parser.failed ? -1 : 0;
}

bool lsf_selects(const char *condition, const struct node *node, const char *host)
{
    struct error unused;
    return read_any(
        &(struct parser){.at = condition, .node = node, .host = host, .error = &unused});
}
