#include "tests/planning.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/sets.h"
#include "launcher/hosts/allocation.h"
#include "launcher/hosts/hosts.h"
#include "launcher/job/scratch.h"
#include "launcher/options/dialect.h"
#include "placement/planner.h"

static struct {
    struct words words;
    char **argv;
    struct invocation invocation;
    struct site site;
    struct allocation *allocation;
    struct plan *plan;
    char *messages, *description;
} last;

static struct scratch folder;

static void forget_last(void)
{
    plan_destroy(last.plan);
    allocation_destroy(last.allocation);
    site_clear(&last.site);
    invocation_clear(&last.invocation);
    words_clear(&last.words);
    free(last.argv);
    free(last.messages);
    free(last.description);
    memset(&last, 0, sizeof last);
}

int planning_start(void **state)
{
    (void)state;
    struct error error;
    if (scratch_create(&folder, &error) < 0 || chdir(folder.path) < 0)
        return -1;
    clearenv();
    /* Loading the plugins for each topology would take most of the time. */
    setenv("HWLOC_PLUGINS_PATH", folder.path, 1);
    write_file("site.conf", "");
    return 0;
}

int planning_stop(void **state)
{
    (void)state;
    forget_last();
    scratch_remove(&folder);
    return 0;
}

void write_file(const char *name, const char *text)
{
    FILE *file = fopen(name, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void split_command(const char *line)
{
    int name_length = (int)strcspn(line, " ");
    bool allocated = hosts_scheduler() != SCHEDULER_NONE;
    char *full = alloc_printf(
        "%.*s --config site.conf %s %s %s", name_length, line, allocated ? "" : "--launch-host n0",
        allocated || strstr(line, "--host") ? "" : "--hosts n1", line + name_length);
    struct source source;
    struct error error;
    assert_int_equal(source_from_text(&source, "test", full, &error), 0);
    assert_int_equal(words_parse(&last.words, &source, source.text, &error), 0);
    source_clear(&source);
    free(full);

    /* The parser may put words of its own into argv. */
    last.argv = NEW(char *, last.words.count + 1);
    memcpy(last.argv, last.words.list, last.words.count * sizeof(char *));
}

static void plan_command(struct warnings *warnings, struct error *error)
{
    const struct dialect *dialect = dialect_find(last.argv[0]);
    if (dialect_parse(dialect, last.argv, &last.invocation, warnings, error) < 0 ||
        site_read(&last.site, last.invocation.config, warnings, error) < 0 ||
        lsf_resolve(&last.site.lsf, &last.invocation.lsf, &last.invocation.request.gpus, warnings,
                    error) < 0)
        return;
    last.allocation = allocation_create(&last.invocation.hosts, &last.invocation.request,
                                        &last.site, warnings, error);
    if (last.allocation &&
        allocation_load_nodes(last.allocation, NULL, MACHINE_WITH_GPUS, error) == 0)
        last.plan = plan_create(&last.invocation.request, allocation_cluster(last.allocation),
                                warnings, error);
}

const struct plan *try_plan(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *line = alloc_vprintf(format, arguments);
    va_end(arguments);
    forget_last();
    split_command(line);
    free(line);

    struct warnings warnings = {0};
    struct error error = {0};
    plan_command(&warnings, &error);
    size_t length;
    FILE *messages = open_memstream(&last.messages, &length);
    for (int i = 0; i < warnings.count; i++)
        fprintf(messages, "%s\n", warnings.list[i].text);
    fputs(last.plan ? "" : error.text, messages);
    fclose(messages);
    warnings_clear(&warnings);
    return last.plan;
}

const struct invocation *last_invocation(void)
{
    return &last.invocation;
}

const char *last_messages(void)
{
    return last.messages;
}

static const char *describe(const struct plan *plan,
                            void (*write_seat)(const struct seat *, FILE *))
{
    if (!plan)
        fail_msg("refused: %s", last.messages);
    size_t length;
    free(last.description);
    FILE *out = open_memstream(&last.description, &length);
    for (int rank = 0; rank < plan_size(plan); rank++) {
        fputs(rank ? " " : "", out);
        write_seat(plan_seat(plan, rank), out);
    }
    fclose(out);
    return last.description;
}

static void write_cpus(const struct seat *seat, FILE *out)
{
    fputs(set_brief(seat->binding->cpus).text, out);
}

static void write_host(const struct seat *seat, FILE *out)
{
    fputs(cluster_name(plan_cluster(last.plan), seat->host), out);
}

static void write_gpus(const struct seat *seat, FILE *out)
{
    fputs(seat->binding->gpus ? set_brief(seat->binding->gpus).text : "-", out);
}

static void write_memory(const struct seat *seat, FILE *out)
{
    fprintf(out, "%s:%s", memory_policy_name(seat->binding->policy),
            set_brief(seat->binding->memory).text);
}

static void write_app(const struct seat *seat, FILE *out)
{
    fprintf(out, "%d", seat->app);
}

static void write_set(const struct seat *seat, FILE *out)
{
    fprintf(out, "%d", seat->resource_set);
}

const char *cpus_of(const struct plan *plan)
{
    return describe(plan, write_cpus);
}

const char *hosts_of(const struct plan *plan)
{
    return describe(plan, write_host);
}

const char *gpus_of(const struct plan *plan)
{
    return describe(plan, write_gpus);
}

const char *memory_of(const struct plan *plan)
{
    return describe(plan, write_memory);
}

const char *apps_of(const struct plan *plan)
{
    return describe(plan, write_app);
}

const char *sets_of(const struct plan *plan)
{
    return describe(plan, write_set);
}

void assert_mentions(const char *text)
{
    if (!strstr(last.messages, text))
        fail_msg("expected \"%s\" in: %s", text, last.messages);
}

void assert_refused(const struct plan *plan, const char *text)
{
    if (plan)
        fail_msg("expected a refusal with \"%s\", but got: %s", text, cpus_of(plan));
    assert_mentions(text);
}
