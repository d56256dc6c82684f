#include "launcher/doctor/launches.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/text.h"
#include "launcher/doctor/probe.h"
#include "launcher/job/launch.h"

static FILE *file_in_memory(unsigned flags)
{
    return alloc_checked(fdopen(memfd_create("rankseat-doctor", flags), "r"));
}

/* Returns the exit status, with both files at their start. */
static int run_to_end(char *const *argv, FILE *output, FILE *messages)
{
    /* A child cannot be waited for while SIGCHLD is ignored. */
    signal(SIGCHLD, SIG_DFL);
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(fileno(output), STDOUT_FILENO);
        dup2(fileno(messages), STDERR_FILENO);
        if (getppid() == parent)
            execv(argv[0], argv);
        _exit(EXIT_REFUSED);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return EXIT_REFUSED;
    rewind(output);
    rewind(messages);
    return WIFSIGNALED(status) ? SIGNAL_STATUS + WTERMSIG(status) : WEXITSTATUS(status);
}

/* Closes the file. */
static json_t *read_lines(FILE *file)
{
    json_t *lines = json_array();
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, file) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        json_array_append_new(lines, json_string(text_force_utf8(line)));
    }
    free(line);
    fclose(file);
    return lines;
}

/* False for a line that is not the probe's. */
static bool take_answer(json_t *answers, const char *line)
{
    if (!answers || strncmp(line, PROBE_MARK, strlen(PROBE_MARK)) != 0)
        return false;
    char *key = alloc_string(line + strlen(PROBE_MARK)), *value = key;
    strsep(&value, " ");
    json_object_set_new(answers, key, json_string(value ? value : ""));
    free(key);
    return true;
}

/* Each line is labelled with its rank. What is no answer joins the messages. */
static void take_answers(json_t *ranks, FILE *output, json_t *messages)
{
    size_t i;
    json_t *lines = read_lines(output), *line, *rank;
    json_array_foreach (ranks, i, rank)
        json_object_set_new(rank, "probe", json_object());
    json_array_foreach (lines, i, line) {
        char *rest;
        rank = json_array_get(ranks, strtoul(json_string_value(line), &rest, 10));
        if (!take_answer(json_object_get(rank, "probe"), rest + strspn(rest, ": ")))
            json_array_append(messages, line);
    }
    json_decref(lines);
}

/* Closes the file. A launch that was refused has written nothing. */
static json_t *read_ranks(FILE *file)
{
    json_t *report = json_loadf(file, 0, NULL),
           *ranks = json_incref(json_object_get(report, "ranks"));
    json_decref(report);
    fclose(file);
    return ranks ? ranks : json_array();
}

json_t *probe_launch(const struct words *options, char *const *program)
{
    struct words words = {0};
    words_add(&words, alloc_checked(realpath("/proc/self/exe", NULL)));
    words_add_copies(&words, (char *[]){"run", "--label", "--report", NULL});
    int report_option = words.count - 1;
    words_add_copies(&words, options->list);
    words_add_copies(&words, program);
    char *command = words_join(&words);

    FILE *report = file_in_memory(0), *output = file_in_memory(MFD_CLOEXEC),
         *errors = file_in_memory(MFD_CLOEXEC);
    free(words.list[report_option]);
    words.list[report_option] = alloc_printf("--report=/proc/self/fd/%d", fileno(report));
    int status = run_to_end(words.list, output, errors);

    json_t *ranks = read_ranks(report), *messages = read_lines(errors);
    take_answers(ranks, output, messages);
    json_t *launch = json_pack("{ss si so so}", "command", text_force_utf8(command), "status",
                               status, "messages", messages, "ranks", ranks);
    free(command);
    words_clear(&words);
    return alloc_checked(launch);
}

json_t *probe_ask(char *const *program)
{
    FILE *output = file_in_memory(MFD_CLOEXEC);
    run_to_end(program, output, output);
    size_t i;
    json_t *answers = json_object(), *lines = read_lines(output), *line;
    json_array_foreach (lines, i, line)
        take_answer(answers, json_string_value(line));
    json_decref(lines);
    return answers;
}
