#include "launcher/backends/engine/port_query.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/complain.h"
#include "launcher/backends/engine/on_node.h"
#include "launcher/rank/framework.h"

/* Engines and login scripts add words of their own. */
#define ANSWER "rankseat-port="

int port_query_main(char **argv)
{
    (void)argv;
    struct error error;
    int port, fd = framework_reserve_port(&port, &error);
    if (fd < 0) {
        complain(stderr, &error);
        return EXIT_REFUSED;
    }
    close(fd);
    fprintf(stderr, ANSWER "%d\n", port);
    return 0;
}

int port_query_run(const struct engine *engine, const struct plan *plan, const char *scratch,
                   struct error *error)
{
    int host = plan_seat(plan, 0)->host;
    char *folder = alloc_printf("%s/port", scratch), *output = NULL;
    struct engine_task task = {plan_cluster(plan), &host, 1, .input_rank = INPUT_TO_NONE,
                               .folder = folder};
    words_add(&task.arguments, alloc_string("port-query"));
    mkdir(folder, 0700);

    struct engine_command command;
    if (engine_prepare(engine, &task, &command, error) == 0) {
        output = engine_capture_wait(engine_capture(engine, &command, -1), stderr);
        error_set(error, "%s did not name a free port for --framework through %s",
                  plan_host_name(plan, 0), engine_name(engine));
    }
    const char *answer = output ? strstr(output, ANSWER) : NULL;
    int port = answer ? (int)strtol(answer + strlen(ANSWER), NULL, 10) : -1;
    engine_command_clear(&command);
    words_clear(&task.arguments);
    free(output);
    free(folder);
    return port;
}
