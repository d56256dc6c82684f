#include "launcher/options/values.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "launcher/options/spelling.h"
#include "placement/mappers/slurm/syntax.h"
#include "placement/model/host_slots.h"
#include "placement/model/hostlist.h"

int take_flag(const struct use *use)
{
    *(bool *)use->field = true;
    return 0;
}

int take_text(const struct use *use)
{
    *(const char **)use->field = use->value;
    return *use->value ? 0 : error_set(use->error, "the value is empty");
}

int take_count(const struct use *use)
{
    return number_parse(use->value, 1, MAX_RANKS, use->field, use->error);
}

int take_node_count(const struct use *use)
{
    return number_parse(use->value, 1, MAX_CPUS - 1, use->field, use->error);
}

int take_index(const struct use *use)
{
    return number_parse(use->value, 0, MAX_RANKS, use->field, use->error);
}

int take_mib(const struct use *use)
{
    return number_parse_mib(use->value, use->field, use->error);
}

int take_seconds(const struct use *use)
{
    char *end;
    double seconds = strtod(use->value, &end);
    if (end == use->value || *end || !(seconds >= 0 && seconds <= MAX_SECONDS))
        return error_set(use->error, "expected seconds from 0 to %d, not \"%s\"", MAX_SECONDS,
                         use->value);
    *(long long *)use->field = (long long)(seconds * 1000 + 0.999);
    return 0;
}

int take_host_file(const struct use *use)
{
    return hostlist_read(use->value, use->field, use->error);
}

int take_hosts(const struct use *use)
{
    words_clear(use->field);
    if (strchr(use->value, '/'))
        return take_host_file(use);
    return hostlist_expand(use->value, use->field, use->error);
}

/* mpirun may repeat the job's hosts before each program, but cannot give one others. */
static int take_slots(const struct use *use,
                      int (*read)(const char *value, struct words *entries, struct error *error))
{
    struct words *hosts = use->field, again = {0};
    if (hosts->count == 0 || !use->parse->dialect->read_on)
        return read(use->value, hosts, use->error);
    int status = read(use->value, &again, use->error);
    if (status == 0 && !words_equal(hosts, &again))
        status = error_set(use->error, "two lists of hosts were given; merge them into one, and "
                                       "pick each program's hosts with --host");
    words_clear(&again);
    return status;
}

int take_slot_list(const struct use *use)
{
    return take_slots(use, host_slots_expand);
}

int take_slot_file(const struct use *use)
{
    return take_slots(use, host_slots_read);
}

int take_kill_on_failure(const struct use *use)
{
    int kill = 1;
    if (use->value && number_parse(use->value, 0, INT_MAX, &kill, use->error) < 0)
        return -1;
    use->invocation->job.outlast_failures = !kill;
    return 0;
}

static int take_spec(const struct use *use, enum core_spec_unit unit)
{
    struct invocation *invocation = use->invocation;
    if (invocation->hosts.spec_unit && invocation->hosts.spec_unit != unit)
        return error_set(use->error, "--core-spec and --thread-spec exclude each other; keep one");
    invocation->hosts.spec_unit = unit;
    return number_parse(use->value, 0, MAX_CPUS, &invocation->hosts.spec_count, use->error);
}

int take_core_spec(const struct use *use)
{
    return take_spec(use, CORE_SPEC_CORES);
}

int take_thread_spec(const struct use *use)
{
    return take_spec(use, CORE_SPEC_THREADS);
}

int take_mem_bind(const struct use *use)
{
    bool verbose = false;
    int status =
        slurm_parse_mem_bind(&use->invocation->request.memory, use->value, &verbose, use->error);
    use->invocation->job.report.table |= verbose;
    return status;
}

int take_exported(const struct use *use)
{
    int status = pass_variable(use, use->value);
    /* "PREFIX*" asks for variables that the ranks inherit anyway. */
    if (status > 0 && !strchr(use->value, '*'))
        error_set(warnings_add(use->warnings),
                  "-x %s passes nothing, since that variable is not set", use->value);
    return status < 0 ? -1 : 0;
}

int choose(const struct use *use, const char *const *choices)
{
    for (int i = 0; choices[i]; i++)
        if (strcasecmp(use->value, choices[i]) == 0)
            return i;

    char *list = spelling_alternatives(choices);
    error_set(use->error, "expected %s, not \"%s\"", list, use->value);
    free(list);
    return -1;
}

int pass_variable(const struct use *use, const char *text)
{
    if (!*text || *text == '=')
        return error_set(use->error, "expected NAME or NAME=VALUE, not \"%s\"", text);
    if (spelling_check_start(text, use->error) < 0)
        return -1;
    if (strchr(text, '='))
        words_add(&use->invocation->job.rank.variables, alloc_string(text));
    else if (getenv(text))
        words_add(&use->invocation->job.rank.variables, alloc_printf("%s=%s", text, getenv(text)));
    else
        return 1;
    return 0;
}
