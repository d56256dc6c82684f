#include "placement/mappers/erf/findings.h"

#include <stdlib.h>

#include "base/sets.h"

static const char *const remedies[ERF_CHECK_COUNT] = {
    [ERF_OVERLAP] = "to let sets overlap",
    [ERF_SHARED_CPU] = "to let ranks share CPUs",
    [ERF_SHARED_GPU] = "to let ranks share GPUs",
    [ERF_SHARED_MEMORY] = "to let ranks share a memory range",
    [ERF_MISSING_CPU] = "to leave out missing CPUs",
    [ERF_MISSING_GPU] = "to leave out missing GPUs",
    [ERF_MISSING_MEMORY] = "to leave out missing memory",
};

bool findings_settled(struct findings *findings, enum erf_check check, const struct erf_line *line)
{
    struct finding *finding = &findings->of[check];
    if (finding->first_line && line != finding->first_line)
        hwloc_bitmap_set(finding->other_lines, line - findings->erf->lines);
    enum erf_policy policy = findings->erf->policies[check];
    if (policy == ERF_UNSTATED && (check == ERF_OVERLAP || check == ERF_SHARED_CPU))
        return findings->overcommit;
    return finding->first_line || policy == ERF_ALLOW;
}

int findings_add(struct findings *findings, enum erf_check check, const struct erf_line *line,
                 int at, const char *format, ...)
{
    if (findings_settled(findings, check, line))
        return 0;

    va_list arguments;
    va_start(arguments, format);
    char *fact = alloc_vprintf(format, arguments);
    va_end(arguments);

    const struct erf *erf = findings->erf;
    struct finding *finding = &findings->of[check];
    bool warn = erf->policies[check] == ERF_WARN;
    source_error(&erf->source, erf_text(erf, at), warn ? &finding->first : findings->error, "%s%s",
                 warn ? "warning: " : "", fact);
    free(fact);
    if (!warn)
        return error_add(findings->error, "%s, %s \"%s: allow\"", remedies[check],
                         erf->policies[check] == ERF_ERROR ? "write" : "add", erf_check_key(check));
    finding->first_line = line;
    finding->other_lines = set_new();
    return 0;
}

static void add_other_lines(const struct erf *erf, hwloc_const_bitmap_t lines,
                            struct error *warning)
{
    enum { NAMED = 3 };
    int count = 0;
    FOR_EACH_ID (line, lines) {
        if (++count > NAMED)
            break;
        error_add(warning, "also at %s:%d", erf->source.name,
                  source_line_number(&erf->source, erf_text(erf, erf->lines[line].at)));
    }
    int more = hwloc_bitmap_weight(lines) - NAMED;
    if (more > 0)
        error_add(warning, "and on %d more line%s", more, plural(more));
}

void findings_finish(struct findings *findings, struct warnings *warnings)
{
    for (struct finding *finding = findings->of; finding != findings->of + ERF_CHECK_COUNT;
         finding++) {
        if (!finding->first_line)
            continue;
        add_other_lines(findings->erf, finding->other_lines, &finding->first);
        *warnings_add(warnings) = finding->first;
        hwloc_bitmap_free(finding->other_lines);
    }
}
