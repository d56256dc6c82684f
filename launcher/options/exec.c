/* rankseat exec: run's placement options, for a rank of another launcher. */
#include <stdlib.h>
#include <string.h>

#include "launcher/foreign/exec.h"
#include "launcher/options/seat_rows.h"
#include "shim/launchers.h"

/* clang-format off */
static const struct option_row own_options[] = {
    LAYOUT_OPTIONS,
    SEAT_OPTIONS,
    {0, "launch-host", "NAME", "the host that ERF host ID 0 means; by default the first",
     take_text, FIELD(launch_host)},
    {0},
};

static const struct option_row help_options[] = {
    HELP_OPTIONS,
    {0},
};
/* clang-format on */

static int finish(struct parse *parse, char **words)
{
    /* The shim puts "--" before the program. */
    if (getenv(PROGRAM_VARIABLE) && strcmp(words[-1], "--") != 0)
        return error_set(parse->error, OPTIONS_VARIABLE " holds options alone, but \"%s\" is none",
                         *words);
    parse->invocation->states_layout = parse->layout_option || parse_given(parse, "ntasks");
    return parse_finish_one_app(parse, words);
}

const struct dialect exec_dialect = {
    .name = "exec",
    .usage = "[OPTIONS] PROGRAM [ARGS]",
    .tables = {step_options, own_options, node_options, help_options},
    .finish = finish,
};
