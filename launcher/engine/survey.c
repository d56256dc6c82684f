#include "launcher/engine/survey.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launcher/engine/frames.h"
#include "launcher/engine/survey_memory.h"
#include "launcher/job/scratch.h"

struct asking {
    struct survey *survey;
    struct errand errand;
    json_t *indices; /* of the descriptions, by their text */
};

const char *survey_description(const struct survey *survey, const char *host)
{
    json_t *index = json_object_get(json_object_get(survey->answers, "hosts"), host);
    return index ? json_string_value(json_array_get(
                       json_object_get(survey->answers, "descriptions"), json_integer_value(index)))
                 : NULL;
}

static void on_frame(void *context, int rank, enum frame_kind kind, const char *text, size_t size)
{
    (void)size;
    struct asking *asking = context;
    const char *host =
        rank < 0 ? NULL : cluster_name(asking->errand.cluster, asking->errand.hosts[rank]);
    if (kind == FRAME_CHATTER)
        fprintf(stderr, "%s\n", text);
    else if (kind == FRAME_REFUSED)
        fprintf(stderr, "rankseat: %s: %s\n", host, text);
    if (kind != FRAME_NODE)
        return;

    json_t *descriptions = json_object_get(asking->survey->answers, "descriptions");
    if (!json_object_get(asking->indices, text)) {
        json_object_set_new(asking->indices, text,
                            json_integer((json_int_t)json_array_size(descriptions)));
        json_array_append_new(descriptions, json_string(text));
    }
    json_object_set(json_object_get(asking->survey->answers, "hosts"), host,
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
    struct frame_reader *reader = frame_reader_create(asking->errand.size, on_frame, asking);
    struct pollfd speaking = {answers[0], POLLIN};
    int ready;
    while ((ready = TEMP_FAILURE_RETRY(poll(&speaking, 1, engine->patience_ms))) > 0 &&
           frame_reader_read(reader, answers[0]))
        ;
    frame_reader_destroy(reader);
    close(answers[0]);
    if (pid > 1 && ready == 0) {
        fprintf(stderr, "rankseat: %s has been silent for %d s\n", engine_name(engine),
                engine->patience_ms / 1000);
        kill(-pid, SIGTERM);
    }
    if (pid > 0)
        TEMP_FAILURE_RETRY(waitpid(pid, NULL, ready == 0 ? WNOHANG : 0));
    return pid > 0 ? 0 : -1;
}

static int ask(struct asking *asking, const struct engine *engine, enum machine_detail detail,
               struct error *error)
{
    struct scratch scratch = {0};
    if (scratch_create(&scratch, error) < 0)
        return -1;
    asking->errand.folder = scratch.path;
    asking->indices = alloc_checked(json_object());
    words_add(&asking->errand.arguments, alloc_string("survey"));
    words_add(&asking->errand.arguments, alloc_string(engine_name(engine)));
    words_add(&asking->errand.arguments,
              alloc_string(detail == MACHINE_WITH_GPUS ? "gpus" : "cpus"));

    struct engine_command command;
    int status = engine_prepare(engine, &asking->errand, &command, error) < 0
                     ? -1
                     : listen_to_engine(asking, engine, &command, error);
    engine_command_clear(&command);
    words_clear(&asking->errand.arguments);
    json_decref(asking->indices);
    scratch_remove(&scratch);
    return status;
}

int survey_hosts(struct survey *survey, const struct engine *engine, const struct cluster *cluster,
                 const int *hosts, int count, enum machine_detail detail, struct error *error)
{
    int lock = survey_recall(survey, engine, detail), *unknown = NULL, unknown_count = 0;
    for (int i = 0; i < count; i++)
        if (!survey_description(survey, cluster_name(cluster, hosts[i])))
            APPEND(unknown, unknown_count, hosts[i]);

    struct asking asking = {survey, {cluster, unknown, unknown_count, .input_rank = INPUT_TO_NONE}};
    int status = unknown ? ask(&asking, engine, detail, error) : 0;
    if (unknown)
        survey_remember(survey, lock);
    for (int i = 0; i < unknown_count && status == 0; i++) {
        const char *host = cluster_name(cluster, unknown[i]);
        if (!survey_description(survey, host)) {
            error_set(error, "%s did not tell its topology through %s", host, engine_name(engine));
            status = error_add(
                error,
                "each host must be reachable, and have rankseat at the same path as this one");
        }
    }
    free(unknown);
    close(lock);
    return status;
}

void survey_clear(struct survey *survey)
{
    json_decref(survey->answers);
    free(survey->path);
}
