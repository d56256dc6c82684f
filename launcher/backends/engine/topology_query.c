#include "launcher/backends/engine/topology_query.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launcher/backends/engine/frames.h"
#include "launcher/job/scratch.h"
#include "shim/gpu_visibility.h"

struct asking {
    struct topology_query *topology_query;
    struct engine_task task;
    json_t *indices; /* of the descriptions, by their text */
    int wait_status; /* of the engine */
};

const char *topology_query_answer(const struct topology_query *topology_query, const char *host)
{
    json_t *index =
        json_object_get(json_object_get(topology_query->answers.content, "hosts"), host);
    return index ? json_string_value(json_array_get(
                       json_object_get(topology_query->answers.content, "descriptions"),
                       json_integer_value(index)))
                 : NULL;
}

static void on_frame(void *context, int rank, enum frame_kind kind, const char *text, size_t size)
{
    (void)size;
    struct asking *asking = context;
    const char *host =
        rank < 0 ? NULL : cluster_name(asking->task.cluster, asking->task.hosts[rank]);
    if (kind == FRAME_ENGINE_TEXT)
        fprintf(stderr, "%s\n", text);
    else if (kind == FRAME_REFUSED)
        fprintf(stderr, "rankseat: %s: %s\n", host, text);
    if (kind != FRAME_NODE)
        return;

    json_t *descriptions = json_object_get(asking->topology_query->answers.content, "descriptions");
    if (!json_object_get(asking->indices, text)) {
        json_object_set_new(asking->indices, text,
                            json_integer((json_int_t)json_array_size(descriptions)));
        json_array_append_new(descriptions, json_string(text));
    }
    json_object_set(json_object_get(asking->topology_query->answers.content, "hosts"), host,
                    json_object_get(asking->indices, text));
}

static int listen_to_engine(struct asking *asking, const struct engine *engine,
                            const struct engine_command *command, struct error *error)
{
    int answers[2];
    if (pipe2(answers, O_CLOEXEC) < 0)
        return error_set(error, "cannot ask the hosts: %s", strerror(errno));
    pid_t pid = engine_start(engine, command, -1, answers[1], error);
    close(answers[1]);
    struct frame_reader *reader = frame_reader_create(asking->task.size, on_frame, asking);
    struct pollfd speaking = {answers[0], POLLIN};
    int ready;
    while ((ready = TEMP_FAILURE_RETRY(poll(&speaking, 1, engine->query_timeout_ms))) > 0 &&
           frame_reader_read(reader, answers[0]))
        ;
    frame_reader_destroy(reader);
    close(answers[0]);
    if (pid > 1 && ready == 0) {
        fprintf(stderr, "rankseat: %s has been silent for %d s\n", engine_name(engine),
                engine->query_timeout_ms / 1000);
        kill(-pid, SIGTERM);
    }
    if (pid > 0)
        TEMP_FAILURE_RETRY(waitpid(pid, &asking->wait_status, ready == 0 ? WNOHANG : 0));
    return pid > 0 ? 0 : -1;
}

static int ask(struct asking *asking, const struct engine *engine, enum machine_detail detail,
               struct error *error)
{
    struct scratch scratch = {0};
    if (scratch_create(&scratch, error) < 0)
        return -1;
    asking->task.folder = scratch.path;
    asking->indices = alloc_checked(json_object());
    words_add(&asking->task.arguments, alloc_string("topology-query"));
    words_add(&asking->task.arguments, alloc_string(engine_name(engine)));
    words_add(&asking->task.arguments, alloc_string(detail == MACHINE_WITH_GPUS ? "gpus" : "cpus"));

    struct engine_command command;
    int status = engine_prepare(engine, &asking->task, &command, error) < 0
                     ? -1
                     : listen_to_engine(asking, engine, &command, error);
    engine_command_clear(&command);
    words_clear(&asking->task.arguments);
    json_decref(asking->indices);
    scratch_remove(&scratch);
    return status;
}

/* Which GPUs a host shows depends on the launcher's list of visible ones. */
static void open_answers(struct cache *answers, const struct engine *engine,
                         enum machine_detail detail)
{
    char *gpus = detail == MACHINE_WITH_GPUS ? gpu_visibility_in_force() : NULL,
         *name = alloc_printf("%s%s%s", engine_name(engine),
                              detail == MACHINE_WITH_GPUS ? "-gpus" : "", gpus ? gpus : "");
    if (!cache_open(answers, name))
        json_object_update_new(answers->content, json_pack("{s{} s[]}", "hosts", "descriptions"));
    free(name);
    free(gpus);
}

/* The engine's own message is on stderr already, and says why. */
static int refuse_silent_host(const char *host, const struct engine *engine, int wait_status,
                              struct error *error)
{
    if (WIFEXITED(wait_status) && WEXITSTATUS(wait_status) != 0)
        return error_set(error, "%s did not tell its topology: %s exited with status %d", host,
                         engine_name(engine), WEXITSTATUS(wait_status));
    return error_set(error, "%s did not tell its topology through %s", host, engine_name(engine));
}

int topology_query_run(struct topology_query *topology_query, const struct engine *engine,
                       const struct cluster *cluster, const int *hosts, int count,
                       enum machine_detail detail, struct error *error)
{
    open_answers(&topology_query->answers, engine, detail);
    int *unknown = NULL, unknown_count = 0;
    for (int i = 0; i < count; i++)
        if (!topology_query_answer(topology_query, cluster_name(cluster, hosts[i])))
            APPEND(unknown, unknown_count, hosts[i]);

    struct asking asking = {topology_query,
                            {cluster, unknown, unknown_count, .input_rank = INPUT_TO_NONE}};
    int status = unknown ? ask(&asking, engine, detail, error) : 0;
    cache_release(&topology_query->answers, unknown);
    for (int i = 0; i < unknown_count && status == 0; i++) {
        const char *host = cluster_name(cluster, unknown[i]);
        if (!topology_query_answer(topology_query, host))
            status = refuse_silent_host(host, engine, asking.wait_status, error);
    }
    free(unknown);
    return status;
}

void topology_query_clear(struct topology_query *topology_query)
{
    cache_clear(&topology_query->answers);
}
