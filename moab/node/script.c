#include "moab/node/script.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "moab/node/environment.h"
#include "moab/node/facts.h"
#include "moab/node/output.h"
#include "shim/masks.h"

struct start {
    const struct node_job *job;
    const struct words *rpc;
    const char *program, *reason;
    const struct gpus *gpus;
};

static int bind_to(const char *cpus, struct error *error)
{
    struct mask *wanted = mask_for_cpus(), *got = mask_for_cpus();
    bool bound = mask_add_list(wanted, cpus) && mask_set_affinity(0, wanted) == 0 &&
                 mask_get_affinity(0, got) == 0 && mask_equal(wanted, got);
    free(wanted);
    free(got);
    return bound ? 0 : error_set(error, "the kernel does not give the job CPUs %s", cpus);
}

static int enter(const char *folder, struct error *error)
{
    if (folder && chdir(folder) < 0)
        return error_set(error, "cannot enter %s: %s", folder, strerror(errno));
    return 0;
}

/* Relative names start from where the job was submitted. */
static int enter_job_context(const struct start *start, struct error *error)
{
    umask((mode_t)message_number(start->rpc, "umask", 022));
    environment_of_job(start->job, start->rpc, start->program);
    return enter(message_text(start->rpc, "iwd"), error);
}

/* The #! line is read here as the kernel reads it, since the JobFolder may be mounted noexec. */
static struct words interpreter_of(const char *script)
{
    struct words command = {0};
    char *line = alloc_checked(strndup(script, strcspn(script, "\n")));
    char *rest = strncmp(line, "#!", 2) == 0 ? words_trim(line + 2) : NULL;
    words_add(&command, alloc_string(rest && *rest ? strsep(&rest, " \t") : getenv("SHELL")));
    if (rest && *rest)
        words_add(&command, alloc_string(words_trim(rest)));
    free(line);
    return command;
}

static void reset_signals(void)
{
    sigset_t none;
    sigemptyset(&none);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static int become_script(const void *context, struct error *error)
{
    const struct start *start = context;
    const struct words *rpc = start->rpc;
    setsid();
    reset_signals();
    if (enter_job_context(start, error) < 0 || output_redirect(rpc, error) < 0 ||
        enter(message_text(rpc, "folder"), error) < 0 ||
        bind_to(message_text(rpc, "cpus"), error) < 0)
        return -1;
    environment_show_gpus(start->gpus, message_text(rpc, "gpus"));
    const char *note;
    for (int i = 0; (note = message_next(rpc, "note", &i));)
        fprintf(stderr, "rankseat: warning: %s\n", note);

    const char *script = message_text(rpc, "script");
    char *path = node_job_write(start->job, "script", script, 0700, error);
    if (!path)
        return -1;
    struct words command = interpreter_of(script);
    words_add(&command, path);
    execv(command.list[0], command.list);
    error_set(error, "cannot run %s: %s", command.list[0], strerror(errno));
    words_clear(&command);
    return -1;
}

pid_t script_start(const struct node_job *job, struct moab *moab, const struct words *rpc)
{
    struct core_spec spec;
    struct machine *machine = facts_machine(&moab->site, job->node, &spec, &moab->error);
    if (!machine)
        return -1;
    struct start start = {job, rpc, moab->program, .gpus = &machine->gpus};
    pid_t script = account_start(&job->account, become_script, &start, &moab->error);
    machine_destroy(machine);
    return script;
}

static int write_reason(const void *context, struct error *error)
{
    const struct start *start = context;
    int fd = enter_job_context(start, error) < 0 ? -1 : output_open_errors(start->rpc, error);
    if (fd < 0)
        return -1;
    dprintf(fd, "rankseat: job %s was ended: %s\n", getenv("PBS_JOBID"), start->reason);
    return close(fd);
}

void script_tell_user(const struct node_job *job, const struct words *rpc, const char *reason)
{
    struct error unused;
    account_run(&job->account, write_reason, &(struct start){job, rpc, .reason = reason}, &unused);
}
