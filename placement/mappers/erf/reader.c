/* The grammar of an ERF: preamble keys, apps and resource sets. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/bounds.h"
#include "placement/mappers/deal.h"
#include "placement/mappers/erf/scanner.h"

/* The usual spellings, in the order of enum erf_check, and then the others. */
static const struct {
    const char *key;
    enum erf_check check;
} policy_keys[] = {
    {"overlapping-rs", ERF_OVERLAP},
    {"oversubscribe-cpu", ERF_SHARED_CPU},
    {"oversubscribe-gpu", ERF_SHARED_GPU},
    {"oversubscribe-mem", ERF_SHARED_MEMORY},
    {"skip-missing-cpus", ERF_MISSING_CPU},
    {"skip-missing-gpu", ERF_MISSING_GPU},
    {"skip-missing-mem", ERF_MISSING_MEMORY},
    {"skip-missing-cpu", ERF_MISSING_CPU},
    {"skip-missing-gpus", ERF_MISSING_GPU},
    {"skip-missing-memory", ERF_MISSING_MEMORY},
    {"oversubscribe-memory", ERF_SHARED_MEMORY},
};

struct reader {
    struct scanner scanner;
    bool numbering_stated;
    int highest_app, highest_app_at; /* of those that sets refer to */
};

const char *erf_check_key(enum erf_check check)
{
    return policy_keys[check].key;
}

static bool is(const struct keyword *keyword, const char *text)
{
    return strcmp(keyword->text, text) == 0;
}

/* Returns the position of the next word among the choices, or -1. */
static int read_choice(struct scanner *scanner, const char *const *choices, const char *expectation)
{
    struct keyword word = scan_keyword(scanner);
    for (int i = 0; choices[i]; i++)
        if (is(&word, choices[i]))
            return i;
    scan_to(scanner, word.at);
    return scan_unexpected(scanner, expectation);
}

static int refuse_second_value(struct scanner *scanner, const struct keyword *key)
{
    return scan_error(scanner, key->at, "%s has another value further up; keep one of the two",
                      key->text);
}

static int read_policy(struct scanner *scanner, const struct keyword *key, enum erf_policy *policy)
{
    static const char *const choices[] = {"error", "warn", "allow", NULL};
    int choice = read_choice(scanner, choices, "error, warn or allow");
    if (choice < 0)
        return -1;
    if (*policy != ERF_UNSTATED && (int)*policy != ERF_ERROR + choice)
        return refuse_second_value(scanner, key);
    *policy = ERF_ERROR + choice;
    return 0;
}

static int read_numbering(struct reader *reader, const struct keyword *key)
{
    static const char *const choices[] = {
        [ERF_LOGICAL] = "logical", [ERF_PHYSICAL] = "physical", NULL};
    struct scanner *scanner = &reader->scanner;
    int choice = read_choice(scanner, choices, "logical or physical");
    if (choice < 0)
        return -1;
    if (reader->numbering_stated && (int)scanner->erf->numbering != choice)
        return refuse_second_value(scanner, key);
    scanner->erf->numbering = choice;
    reader->numbering_stated = true;
    return 0;
}

static int read_distribution(struct scanner *scanner, const struct keyword *key)
{
    static const char *const choices[] = {"packed", "cyclic", "plane", NULL};
    int choice = read_choice(scanner, choices, "packed, cyclic or plane:N");
    int block = choice == 0 ? DEAL_PACKED : DEAL_CYCLIC;
    if (choice < 0)
        return -1;
    if (choice == 2) {
        if (scan_expect(scanner, ':', "the size of the plane, as in plane:4") < 0)
            return -1;
        const char *size = scanner->at;
        if (scan_number(scanner, "the size of the plane", &block) < 0)
            return -1;
        if (block == 0)
            return scan_error(scanner, size, "a plane holds at least one rank, as in plane:4");
    }
    if (scanner->erf->dealt_block && scanner->erf->dealt_block != block)
        return refuse_second_value(scanner, key);
    scanner->erf->dealt_block = block;
    return 0;
}

static int read_setting(struct reader *reader, const struct keyword *key)
{
    struct scanner *scanner = &reader->scanner;
    enum erf_policy *policy = NULL;
    for (int i = 0; i < LENGTH(policy_keys); i++)
        if (is(key, policy_keys[i].key))
            policy = &scanner->erf->policies[policy_keys[i].check];

    if (!policy && !is(key, "cpu-index-using") && !is(key, "launch-distribution")) {
        scan_to(scanner, key->at);
        scan_unexpected(scanner, "a count of ranks, \"rank:\", \"app N:\" or a preamble key");
        return error_add(scanner->error,
                         "the keys are launch_distribution, cpu_index_using, overlapping-rs, "
                         "oversubscribe-cpu, -gpu and -mem, and skip-missing-cpus, -gpu and -mem");
    }
    if (scan_expect(scanner, ':', "\":\" after the key") < 0)
        return -1;
    if (policy)
        return read_policy(scanner, key, policy);
    return is(key, "cpu-index-using") ? read_numbering(reader, key)
                                      : read_distribution(scanner, key);
}

static int read_app(struct scanner *scanner)
{
    struct erf *erf = scanner->erf;
    const char *number_at = scanner->at;
    int number;
    if (scan_number(scanner, "the number of the app", &number) < 0 ||
        scan_expect(scanner, ':', "\":\" and a command line") < 0)
        return -1;

    /* App 0 may come from the command line. */
    if (number == 1 && erf->app_count == 0)
        APPEND(erf->apps, erf->app_count, (struct erf_app){0});
    if (number != erf->app_count)
        return scan_error(scanner, number_at, "apps are numbered in order, and the next is app %d",
                          erf->app_count);
    if (source_at_end(scanner->at))
        return scan_unexpected(scanner, "a command line");

    APPEND(erf->apps, erf->app_count, (struct erf_app){.at = scan_offset(scanner)});
    if (words_parse(&erf->apps[number].command, &erf->source, scanner->at, scanner->error) < 0)
        return -1;
    scan_to(scanner, strchr(scanner->at, '\n'));
    return 0;
}

static int read_resource(struct scanner *scanner, struct erf_line *line)
{
    struct keyword key = scan_keyword(scanner);
    struct erf_list *list = NULL;
    const char *resource = NULL;
    if (is(&key, "host") || is(&key, "hosts") || is(&key, "hostname")) {
        list = &line->hosts;
    } else if (is(&key, "cpu")) {
        list = &line->cpus;
        resource = "CPU";
    } else if (is(&key, "gpu")) {
        list = &line->gpus;
        resource = "GPU";
    } else if (is(&key, "mem") || is(&key, "memory")) {
        list = &line->memory;
        resource = "memory range";
    } else {
        scan_to(scanner, key.at);
        return scan_unexpected(scanner, "host, cpu, gpu or mem");
    }
    if (list->count > 0)
        return scan_error(scanner, key.at, "%s is given twice in this set; join the two lists",
                          key.text);
    if (scan_expect(scanner, ':', "\":\" after the key") < 0)
        return -1;
    return resource ? scan_groups(scanner, resource, list) : scan_hosts(scanner, list);
}

static int read_resources(struct scanner *scanner, struct erf_line *line)
{
    const char *open = scanner->at;
    if (scan_expect(scanner, '{', "a resource set such as {host: 1; cpu: {0-3}}") < 0)
        return -1;
    do {
        if (read_resource(scanner, line) < 0)
            return -1;
    } while (scan_accept(scanner, ';') && *scanner->at != '}');
    if (scan_expect(scanner, '}', "\";\" or the \"}\" that ends the set") < 0)
        return -1;

    if (line->hosts.count == 0)
        return scan_error(scanner, open, "this set has no host; add \"host: 1\" or \"host: *\"");
    if (line->cpus.count == 0)
        return scan_error(scanner, open, "this set has no CPUs; add \"cpu: {0-3}\" or \"cpu: *\"");
    return 0;
}

static int read_ranks(struct scanner *scanner, struct erf_line *line)
{
    if (scan_expect(scanner, ':', "\":\" after \"rank\"") < 0 ||
        scan_groups(scanner, "rank", &line->ranks) < 0)
        return -1;
    FOR_EACH_SPAN (span, scanner->erf, line->ranks) {
        if (span->last >= MAX_RANKS ||
            (line->rank_count += span->last - span->first + 1) > MAX_RANKS)
            return scan_error(scanner, erf_text(scanner->erf, span->at),
                              "this goes past the limit of %d ranks", MAX_RANKS);
    }
    return 0;
}

static int read_count(struct scanner *scanner, struct erf_line *line)
{
    const char *at = scanner->at;
    if (scan_number(scanner, "a count of ranks", &line->rank_count) < 0)
        return -1;
    if (line->rank_count == 0)
        return scan_error(scanner, at, "a set holds at least one rank; remove the line for none");
    return 0;
}

static int read_app_reference(struct reader *reader, struct erf_line *line)
{
    static const char *const choices[] = {"app", NULL};
    struct scanner *scanner = &reader->scanner;
    if (read_choice(scanner, choices, "\"app N\"") < 0)
        return -1;
    int at = scan_offset(scanner);
    if (scan_number(scanner, "the number of an app", &line->app) < 0)
        return -1;
    if (line->app > reader->highest_app) {
        reader->highest_app = line->app;
        reader->highest_app_at = at;
    }
    return 0;
}

static int check_hosts(struct scanner *scanner, const struct erf_line *line)
{
    const struct erf *erf = scanner->erf;
    FOR_EACH_SPAN (span, erf, line->hosts) {
        const char *at = erf_text(erf, span->at);
        if (span->kind == SPAN_ALL && line->hosts.count > 1)
            return scan_error(scanner, at, "\"*\" means every compute host and must stand alone");
        if (span->kind == SPAN_ALL && line->ranks.count > 0)
            return scan_error(
                scanner, at,
                "a \"rank:\" line can name only one host; name it, or give a count of "
                "ranks in place of \"rank:\"");
    }
    return 0;
}

static int read_set(struct reader *reader, const char *start, bool named_ranks)
{
    struct scanner *scanner = &reader->scanner;
    struct erf *erf = scanner->erf;
    struct erf_line line = {.at = (int)(start - erf->source.text)};
    if (erf->line_count > 0 && named_ranks != (erf->lines[0].ranks.count > 0))
        return scan_error(scanner, start,
                          "counts of ranks and \"rank:\" lines cannot be mixed, since "
                          "the order would be ambiguous; use the form of line %d throughout",
                          source_line_number(&erf->source, erf_text(erf, erf->lines[0].at)));

    if ((named_ranks ? read_ranks(scanner, &line) : read_count(scanner, &line)) < 0 ||
        scan_expect(scanner, ':', "\":\" and a resource set") < 0 ||
        read_resources(scanner, &line) < 0 || check_hosts(scanner, &line) < 0 ||
        (scan_accept(scanner, ':') && read_app_reference(reader, &line) < 0))
        return -1;
    APPEND(erf->lines, erf->line_count, line);
    return 0;
}

static int read_line(struct reader *reader)
{
    struct scanner *scanner = &reader->scanner;
    if (source_at_end(scanner->at))
        return 0;

    int status;
    struct keyword key = scan_keyword(scanner);
    if (is(&key, "rank") || isdigit((unsigned char)*key.at))
        status = read_set(reader, key.at, is(&key, "rank"));
    else
        status = is(&key, "app") ? read_app(scanner) : read_setting(reader, &key);
    if (status == 0 && !source_at_end(scanner->at))
        return scan_unexpected(scanner, "the end of the line");
    return status;
}

static int check_host_forms(struct scanner *scanner)
{
    const struct erf *erf = scanner->erf;
    const struct erf_span *first = NULL;
    for (int i = 0; i < erf->line_count; i++) {
        FOR_EACH_SPAN (span, erf, erf->lines[i].hosts) {
            if (span->kind == SPAN_ALL)
                continue;
            if (first && first->kind != span->kind)
                return scan_error(scanner, erf_text(erf, span->at),
                                  "host names and IDs cannot be mixed in one file; line %d uses %s",
                                  source_line_number(&erf->source, erf_text(erf, first->at)),
                                  first->kind == SPAN_NAME ? "names" : "IDs");
            first = first ? first : span;
        }
    }
    return 0;
}

static int read_file(struct reader *reader)
{
    struct scanner *scanner = &reader->scanner;
    struct erf *erf = scanner->erf;
    FOR_EACH_LINE (line, &erf->source) {
        scan_to(scanner, line);
        if (read_line(reader) < 0)
            return -1;
    }
    if (erf->line_count == 0)
        return scan_error(scanner, erf->source.text,
                          "the file has no resource set; add a line such as "
                          "\"1 : {host: 1; cpu: *}\"");
    if (reader->highest_app > 0 && reader->highest_app >= erf->app_count)
        return scan_error(scanner, erf_text(erf, reader->highest_app_at),
                          "there is no app %d; add a line \"app %d: COMMAND\"", reader->highest_app,
                          reader->highest_app);
    return check_host_forms(scanner);
}

struct erf *erf_parse(struct source *source, struct error *error)
{
    struct erf *erf = NEW(struct erf, 1);
    erf->source = *source;
    *source = (struct source){0};

    struct reader reader = {.scanner = {.erf = erf, .error = error}};
    if (read_file(&reader) == 0)
        return erf;
    const char *start = erf->source.text + strspn(erf->source.text, " \t\n");
    if (*start == '{' || *start == '<' || strncmp(start, "RANK  HOST", strlen("RANK  HOST")) == 0)
        error_add(error, "this looks like a plan as %s; save it with --format erf instead",
                  *start == '{'   ? "JSON"
                  : *start == '<' ? "a picture"
                                  : "a table");
    erf_destroy(erf);
    return NULL;
}

const struct words *erf_command(const struct erf *erf, int app)
{
    return app < erf->app_count ? &erf->apps[app].command : NULL;
}

void erf_destroy(struct erf *erf)
{
    if (!erf)
        return;
    for (int i = 0; i < erf->app_count; i++)
        words_clear(&erf->apps[i].command);
    free(erf->apps);
    free(erf->lines);
    free(erf->spans);
    source_clear(&erf->source);
    free(erf);
}
