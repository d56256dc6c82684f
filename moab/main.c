/* rankseat-moab: "rankseat moab VERB", and through a link of a verb's name, that verb. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/complain.h"
#include "base/process.h"
#include "base/system.h"
#include "moab/node/agent.h"
#include "moab/run/supervisor.h"
#include "moab/store/store.h"
#include "moab/verbs/verbs.h"

static verb print_config, print_help;

enum { ANY = INT_MAX };

static const struct command {
    const char *name;
    verb *run;
    enum { MOABS, ADMINISTRATORS, OWN } caller;
    int least, most; /* arguments */
    const char *usage;
} COMMANDS[] = {
    {"cluster-query", verb_cluster_query, MOABS, 0, 0, ""},
    {"workload-query", verb_workload_query, MOABS, 0, 0, ""},
    {"job-submit", verb_job_submit, MOABS, 1, ANY, " NAME=ID UNAME=USER EXEC=FILE [KEY=VALUE]..."},
    {"job-start", verb_job_start, MOABS, 3, 3, " ID NODE,NODE,... USER"},
    {"job-cancel", verb_job_cancel, MOABS, 1, 2, " ID [TYPE]"},
    {"job-modify", verb_job_modify, MOABS, 2, ANY,
     " [-j] ID [--set|--clear|--increment|--decrement] NAME[=VALUE]..."},
    {"job-suspend", verb_job_suspend, MOABS, 1, 2, " ID [REASON]"},
    {"job-resume", verb_job_resume, MOABS, 1, 2, " ID [TYPE]"},
    {"job-requeue", verb_job_requeue, MOABS, 1, 2, " ID [TYPE]"},
    {"resource-create", verb_resource_create, MOABS, 2, ANY, " node NODES [NAME=VALUE]..."},
    {"system-modify", verb_system_modify, MOABS, 2, ANY,
     " NODES [--set|--clear] NAME[=VALUE]... | NODES --remove"},
    {"config", print_config, ADMINISTRATORS, 0, 0, ""},
    {"--help", print_help, ADMINISTRATORS, 0, ANY, ""},
    {"-h", print_help, ADMINISTRATORS, 0, ANY, ""},
    {"supervise", supervisor_main, OWN, 1, 1, " ID"},
    {"sweep", clean_up_main, OWN, 2, ANY, " COOKIE USER NODE..."},
    {"agent", agent_main, OWN, 0, 0, ""},
};

static int print_help(struct moab *moab, char **arguments)
{
    (void)arguments;
    puts("Usage: rankseat moab [--config FILE] VERB [ARGUMENTS]\n\n"
         "Serves Moab as a native resource manager. \"rankseat moab config\" prints the lines for\n"
         "moab.cfg, which point at these verbs:\n");
    for (int i = 0; i < LENGTH(COMMANDS); i++)
        if (COMMANDS[i].caller == MOABS)
            printf("  %s%s\n", COMMANDS[i].name, COMMANDS[i].usage);
    return close_written(stdout, "the output", &moab->error);
}

/* The links are in the folder "moab" beside this program. */
static int print_config(struct moab *moab, char **arguments)
{
    (void)arguments;
    puts("RMCFG[rankseat] TYPE=NATIVE\nRMCFG[rankseat] ADMINEXEC=jobsubmit");
    for (int i = 0; i < LENGTH(COMMANDS); i++) {
        if (COMMANDS[i].caller != MOABS)
            continue;
        fputs("RMCFG[rankseat] ", stdout);
        for (const char *at = COMMANDS[i].name; *at; at++)
            if (*at != '-')
                putchar(toupper((unsigned char)*at));
        printf("URL=exec://%.*s/moab/%s\n", (int)(strrchr(moab->program, '/') - moab->program),
               moab->program, COMMANDS[i].name);
    }
    if (getenv(SITE_FILE_VARIABLE) || getenv(STORE_VARIABLE))
        puts("# Moab's own environment needs the same " SITE_FILE_VARIABLE " and " STORE_VARIABLE
             " as this command's.");
    return close_written(stdout, "the output", &moab->error);
}

static const struct command *find_command(const char *name)
{
    for (int i = 0; i < LENGTH(COMMANDS); i++)
        if (strcmp(name, COMMANDS[i].name) == 0)
            return &COMMANDS[i];
    return NULL;
}

/* Supervisors and agents, which start from "/", learn of the option through the variable. */
static char **take_config_option(char **arguments)
{
    static const char joined[] = "--config=";
    if (arguments[0] && strncmp(arguments[0], joined, strlen(joined)) == 0) {
        setenv(SITE_FILE_VARIABLE, arguments[0] + strlen(joined), 1);
        return arguments + 1;
    }
    if (arguments[0] && arguments[1] && strcmp(arguments[0], "--config") == 0) {
        setenv(SITE_FILE_VARIABLE, arguments[1], 1);
        return arguments + 2;
    }
    return arguments;
}

static void make_absolute(const char *variable)
{
    const char *path = getenv(variable);
    if (!path || !*path)
        return;
    char *whole = absolute_path(path);
    setenv(variable, whole, 1);
    free(whole);
}

static int find_self(struct moab *moab)
{
    char name[HOST_NAME_MAX + 1] = "";
    gethostname(name, sizeof name - 1);
    moab->own_name = alloc_string(name);
    moab->program = realpath("/proc/self/exe", NULL);
    if (!moab->program)
        return error_set(&moab->error, "cannot find this program: %s", strerror(errno));
    return 0;
}

static int run_command(struct moab *moab, char **arguments)
{
    const struct command *command = find_command(program_invocation_short_name);
    arguments = take_config_option(arguments);
    if (!command && !*arguments)
        return error_set(&moab->error, "moab needs a verb; \"rankseat moab --help\" lists them");
    if (!command && !(command = find_command(*arguments++)))
        return error_set(&moab->error, "\"%s\" is not a verb; \"rankseat moab --help\" lists them",
                         arguments[-1]);
    arguments = take_config_option(arguments);

    int count = 0;
    while (arguments[count])
        count++;
    if (count > 0 && strcmp(arguments[0], "--help") == 0)
        return print_help(moab, arguments);
    if (count < command->least || count > command->most)
        return error_set(&moab->error, "usage: rankseat moab %s%s", command->name, command->usage);

    make_absolute(SITE_FILE_VARIABLE);
    make_absolute(STORE_VARIABLE);
    make_absolute("RANKSEAT_RUNTIME_DIR");
    if (find_self(moab) < 0 || (command->caller == OWN && chdir("/") < 0))
        return -1;
    /* An agent is told which file to read. */
    if (command->run != agent_main && command->run != print_help &&
        site_read(&moab->site, NULL, &moab->warnings, &moab->error) < 0)
        return -1;
    return command->run(moab, arguments);
}

/* Closes the descriptors and resets the signals inherited from Moab. They must not reach a job, and
 * an open pipe would keep Moab waiting. */
static int start_clean(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            return -1;
    system_close_from(STDERR_FILENO + 1);
    umask(077);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    process_survive_file_limit();
    sigset_t none;
    sigemptyset(&none);
    return sigprocmask(SIG_SETMASK, &none, NULL);
}

int main(int argc, char **argv)
{
    if (argc < 1 || start_clean() < 0)
        return EXIT_REFUSED;
    struct moab moab = {0};
    int status = run_command(&moab, argv + 1);
    complain_of_warnings(&moab.warnings);
    /* A store that has failed is the cause of whatever else went wrong. */
    if (status < 0 && moab.store)
        store_check(moab.store, &moab.error);
    if (status < 0)
        complain(stderr, &moab.error);

    store_close(moab.store);
    site_clear(&moab.site);
    free(moab.program);
    free(moab.own_name);
    return status < 0 ? EXIT_REFUSED : 0;
}
