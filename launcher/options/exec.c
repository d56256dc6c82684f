/* rankseat exec: run's placement options, for a rank of another launcher. */
#include <stdlib.h>
#include <string.h>

#include "launcher/options/shared.h"
#include "shim/launchers.h"

/* clang-format off */
static const struct option_row own_options[] = {
    {0, "launch-host", "NAME", "the host that an ERF calls host 0; by default the first",
     take_text, FIELD(hosts.launch_host)},
    QUIET_OPTION,
    {0},
};
/* clang-format on */

static int finish(struct parse *parse, char **words)
{
    /* The shim puts "--" before the program. */
    if (getenv(PROGRAM_VARIABLE) && strcmp(words[-1], "--") != 0)
        return error_set(parse->error,
                         OPTIONS_VARIABLE " may hold only options, and \"%s\" is not one", *words);
    const struct launcher *launcher = launchers_find();
    if (launcher && launcher->kind == LAUNCHER_TORCHRUN && !parse_given(parse, "gpu-visibility"))
        parse->invocation->request.gpus.by_local_rank = true;
    parse->invocation->states_layout = parse->layout_option || parse_given(parse, "ntasks");
    return parse_finish_one_app(parse, words, parse->invocation->request.step.ranks);
}

const struct dialect exec_dialect = {
    .name = "exec",
    .usage = "[OPTIONS] PROGRAM [ARGS]",
    .examples = "  mpirun -n 4 rankseat exec --report ./app        check mpirun's own binding\n"
                "  mpirun -n 4 rankseat exec --erf job.erf ./app   replace it with this layout\n",
    .common = "report cpus-per-task gpus-per-task erf strict",
    .tables = {step_options, layout_options, seat_options, own_options, node_options, help_options},
    .finish = finish,
};
