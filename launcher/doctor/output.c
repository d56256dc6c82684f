/* The doctor's findings, for people and as JSON. docs/doctor.md describes both. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "launcher/doctor/doctor.h"
#include "placement/output/node_view.h"

static const char *const names[CHECK_COUNT] = {
    [CHECK_HOSTS] = "hosts",   [CHECK_ENGINE] = "engine",   [CHECK_CPUS] = "cpus",
    [CHECK_MEMORY] = "memory", [CHECK_GPUS] = "gpus",       [CHECK_MPI] = "mpi",
    [CHECK_SHIM] = "shim",     [CHECK_NETWORK] = "network",
};

static const struct {
    const char *in_table, *in_json;
} results[] = {[RESULT_NOT_TRIED] = {"not tried", "not_tried"},
               [RESULT_HELD] = {"held", "held"},
               [RESULT_FAILED] = {"FAILED", "failed"}};

static const char *fact_of(const struct check *check)
{
    return check->fact ? check->fact : "a check above has failed";
}

static const char *command_of(const struct check *check)
{
    return json_string_value(json_object_get(check->launch, "command"));
}

static void write_detail(const char *label, const char *text, FILE *out)
{
    if (text)
        fprintf(out, "%20s%s%s\n", "", label, text);
}

static void write_check(const char *name, const struct check *check, FILE *out)
{
    enum { MESSAGES_SHOWN = 8 };
    struct words lines = {0};
    words_split(&lines, fact_of(check), '\n');
    fprintf(out, "%-9s%-11s%s\n", name, results[check->result].in_table, lines.list[0]);
    for (int i = 1; i < lines.count; i++)
        write_detail("", words_trim(lines.list[i]), out);
    words_clear(&lines);

    const json_t *messages = json_object_get(check->launch, "messages");
    for (size_t i = 0; i < MIN(json_array_size(messages), MESSAGES_SHOWN); i++)
        write_detail("| ", json_string_value(json_array_get(messages, i)), out);
    write_detail(check->result == RESULT_FAILED ? "remedy: " : "to try it: ", check->remedy, out);
    write_detail("to see it again: ", command_of(check), out);
}

void doctor_write_table(const struct doctor *doctor, FILE *out)
{
    for (int kind = 0; kind < CHECK_COUNT; kind++)
        write_check(names[kind], &doctor->checks[kind], out);
    fprintf(out, "\n%d held, %d failed, %d not tried\n", doctor_count(doctor, RESULT_HELD),
            doctor_count(doctor, RESULT_FAILED), doctor_count(doctor, RESULT_NOT_TRIED));
}

static json_t *describe_first_node(const struct cluster *cluster)
{
    struct text text;
    node_write_json(cluster_node(cluster, 0), cluster_name(cluster, 0), text_open(&text));
    char *written = text_close(&text);
    json_t *node = json_loads(written, 0, NULL);
    free(written);
    return node;
}

void doctor_write_json(const struct doctor *doctor, FILE *out)
{
    json_t *checks = json_array();
    for (int kind = 0; kind < CHECK_COUNT; kind++) {
        const struct check *check = &doctor->checks[kind];
        json_array_append_new(checks,
                              json_pack("{ss ss ss ss? ss?}", "name", names[kind], "result",
                                        results[check->result].in_json, "fact", fact_of(check),
                                        "remedy", check->remedy, "command", command_of(check)));
    }
    json_t *whole = json_pack("{ss si ss ss sb so sO so?}", "format", "rankseat-doctor", "version",
                              1, "rankseat", PACKAGE_STRING, "hwloc", HWLOC_VERSION, "passed",
                              doctor_count(doctor, RESULT_FAILED) == 0, "checks", checks,
                              "launches", doctor->launches, "node",
                              doctor->cluster ? describe_first_node(doctor->cluster) : NULL);
    json_dumpf(alloc_checked(whole), out, JSON_INDENT(1));
    fputc('\n', out);
    json_decref(whole);
}
