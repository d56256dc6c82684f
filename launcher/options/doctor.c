/* rankseat doctor: the options that say where its launches go. */
#include <string.h>

#include "launcher/options/shared.h"

enum { DEFAULT_TIME_LIMIT_S = 60 };

/* For an option of run's, which holds for the doctor and for each of its launches. */
static int pass_on(const struct use *use)
{
    words_add(&use->invocation->doctor.run_options,
              alloc_printf("--%s=%s", use->row->name, use->value));
    struct use as_run = *use;
    FOR_EACH_OPTION (row, &run_dialect)
        if (strcmp(row->name, use->row->name) == 0)
            as_run.row = row;
    as_run.field = (char *)use->invocation + as_run.row->field;
    return as_run.row->take(&as_run);
}

static int take_format(const struct use *use)
{
    static const char *const formats[] = {"table", "json", NULL};
    int format = choose(use, formats);
    use->invocation->format = format == 1 ? FORMAT_JSON : FORMAT_TABLE;
    return format < 0 ? -1 : 0;
}

/* clang-format off */
static const struct option_row own_options[] = {
    {0, "format", "table|json", "how to print the findings; json holds all that a bug report needs", take_format},
    {0, "mpi-library", "FILE", "the libmpi.so to try; by default that of mpicc, or else the dynamic loader's",
     take_text, FIELD(doctor.mpi_library)},
    {0, "hosts", "LIST", "the hosts to try; by default the allocation, else this machine", take_slot_list, FIELD(hosts.list)},
    {0, "hostfile", "FILE", "the same from a file", take_slot_file, FIELD(hosts.list)},
    {0, "engine", "auto|local|slurm|prrte", "what starts the ranks", pass_on},
    {0, "config", "FILE", "site settings, in place of the installed rankseat.conf", pass_on},
    {0, "topology", "X", "an hwloc XML file or synthetic string to put to the test", pass_on},
    {0, "time-limit", "SECONDS", "for each launch; 60 by default", pass_on},
    {0},
};
/* clang-format on */

static int finish(struct parse *parse, char **words)
{
    struct invocation *invocation = parse->invocation;
    if (*words)
        return error_set(parse->error, "doctor takes no argument, but got \"%s\"", *words);
    if (!parse_given(parse, "time-limit")) {
        invocation->job.time_limit_ms = DEFAULT_TIME_LIMIT_S * 1000LL;
        words_add(&invocation->doctor.run_options,
                  alloc_printf("--time-limit=%d", DEFAULT_TIME_LIMIT_S));
    }
    return 0;
}

const struct dialect doctor_dialect = {
    .name = "doctor",
    .usage = "[OPTIONS]",
    .tables = {own_options, help_options},
    .finish = finish,
};
