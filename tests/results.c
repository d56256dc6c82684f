#include "tests/results.h"

#include <stdlib.h>
#include <string.h>

#include "base/sets.h"
#include "base/text.h"
#include "placement/model/gpu_visibility.h"

static char *messages, *description;
static const struct plan *described;

void keep_messages(struct warnings *warnings, const struct error *error)
{
    struct text text;
    FILE *out = text_open(&text);
    for (int i = 0; i < warnings->count; i++)
        fprintf(out, "%s\n", warnings->list[i].text);
    fputs(error ? error->text : "", out);
    free(messages);
    messages = text_close(&text);
    warnings_clear(warnings);
}

void write_file(const char *name, const char *text)
{
    FILE *file = fopen(name, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

const char *last_messages(void)
{
    return messages;
}

static const char *describe(const struct plan *plan,
                            void (*write_seat)(const struct seat *, FILE *))
{
    if (!plan)
        fail_msg("refused: %s", messages);
    described = plan;
    size_t length;
    free(description);
    FILE *out = open_memstream(&description, &length);
    for (int rank = 0; rank < plan_size(plan); rank++) {
        fputs(rank ? " " : "", out);
        write_seat(plan_seat(plan, rank), out);
    }
    fclose(out);
    return description;
}

static void write_cpus(const struct seat *seat, FILE *out)
{
    fputs(set_brief(seat->binding->cpus).text, out);
}

static void write_host(const struct seat *seat, FILE *out)
{
    fputs(cluster_name(plan_cluster(described), seat->host), out);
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
    if (!strstr(messages, text))
        fail_msg("expected \"%s\" in: %s", text, messages);
}

void assert_refused(const struct plan *plan, const char *text)
{
    if (plan)
        fail_msg("expected a refusal with \"%s\", but got: %s", text, cpus_of(plan));
    assert_mentions(text);
}

const char *variables_of(const struct plan *plan, int rank)
{
    static char text[256];
    assert_non_null(plan);
    struct gpu_variables all = gpu_variables_of(plan, rank);
    for (int i = 0, used = 0; i < all.count; i++)
        used += snprintf(text + used, sizeof text - used, "%s%s%s%s%s", i ? " " : "",
                         all.list[i].value ? "" : "-", all.list[i].name,
                         all.list[i].value ? "=" : "", all.list[i].value ? all.list[i].value : "");
    gpu_variables_clear(&all);
    return text;
}
