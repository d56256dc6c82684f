#include "tests/planning.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
    keep_messages(&warnings, last.plan ? NULL : &error);
    return last.plan;
}

const struct invocation *last_invocation(void)
{
    return &last.invocation;
}
