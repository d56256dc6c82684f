/* mpirun's options for what ranks start with: their folder, variables and MCA parameters. */
#include <stdlib.h>
#include <string.h>

#include "launcher/options/mpirun.h"
#include "launcher/options/values.h"
#include "launcher/rank/variables.h"

static struct app_setting *open_setting(const struct use *use)
{
    return &use->invocation->request.settings[use->invocation->request.app_count - 1];
}

int mpirun_take_folder(const struct use *use)
{
    free(open_setting(use)->folder);
    open_setting(use)->folder = alloc_string(use->value);
    return *use->value ? 0 : error_set(use->error, "the value is empty");
}

int mpirun_take_path(const struct use *use)
{
    const char *rest = getenv("PATH");
    words_add(&open_setting(use)->variables,
              alloc_printf("PATH=%s%s%s", use->value, rest ? ":" : "", rest ? rest : ""));
    return *use->value ? 0 : error_set(use->error, "the value is empty");
}

/* "NAME VALUE", or "NAME=VALUE" in one word. */
static int add_assignment(const struct use *use, const char *prefix, struct words *variables)
{
    if (!*use->value || *use->value == '=')
        return error_set(use->error, "expected a name and a value, not \"%s\"", use->value);
    words_add(variables, alloc_printf("%s%s%s%s", prefix, use->value, use->second ? "=" : "",
                                      use->second ? use->second : ""));
    return 0;
}

int mpirun_take_job_variable(const struct use *use)
{
    return add_assignment(use, "", &use->invocation->job.rank.variables);
}

int mpirun_take_app_variable(const struct use *use)
{
    return add_assignment(use, "", &open_setting(use)->variables);
}

int mpirun_take_exported(const struct use *use)
{
    struct words *variables = &use->invocation->job.rank.variables;
    int before = variables->count, status = take_exported(use);
    if (use->invocation->request.app_count > 1) {
        words_add_copies(&open_setting(use)->variables, variables->list + before);
        words_truncate(variables, before);
    }
    return status;
}

int mpirun_take_error_handler(const struct use *use)
{
    static const char *const handlers[] = {"mpi_errors_are_fatal", "mpi_errors_abort",
                                           "mpi_errors_return", NULL};
    int handler = choose(use, handlers);
    if (handler >= 0)
        words_add(&use->invocation->job.rank.variables,
                  alloc_printf("OMPI_MCA_mpi_initial_errhandler=%s", handlers[handler]));
    return handler < 0 ? -1 : 0;
}

/* With no prefix, the parameter is the launcher's whatever its name. */
static int take_parameter(const struct use *use, const char *prefix)
{
    char *name = alloc_checked(strndup(use->value, strcspn(use->value, "=")));
    const struct option_row *row = mpirun_option_for_parameter(name);
    const char *value = use->second ? use->second : use->value + strlen(name) + 1;
    int status = 0;
    if (row)
        parse_add_default(use->parse, row, mpirun_parameter_value(row, value));
    else if (prefix && !mpirun_is_launchers_parameter(name))
        status = add_assignment(use, prefix, &use->invocation->job.rank.variables);
    else
        error_set(warnings_add(use->warnings),
                  "the parameter %s has no effect, since it is for Open MPI's own launcher", name);
    free(name);
    return status;
}

int mpirun_take_mca(const struct use *use)
{
    return take_parameter(use, "OMPI_MCA_");
}

int mpirun_take_prte_mca(const struct use *use)
{
    return take_parameter(use, NULL);
}

int mpirun_take_pmix_mca(const struct use *use)
{
    return add_assignment(use, "PMIX_MCA_", &use->invocation->job.rank.variables);
}

/* As the ranks will have it. */
static const char *parameter(const struct words *variables, const char *name)
{
    size_t length = strlen(name);
    for (int i = variables->count - 1; i >= 0; i--)
        if (strncmp(variables->list[i], name, length) == 0 && variables->list[i][length] == '=')
            return variables->list[i] + length + 1;
    return getenv(name);
}

int mpirun_pass_listed_variables(struct invocation *invocation, struct error *error)
{
    struct words *variables = &invocation->job.rank.variables, given = *variables, items = {0};
    const char *list = parameter(&given, "OMPI_MCA_mca_base_env_list"),
               *delimiter = parameter(&given, "OMPI_MCA_mca_base_env_list_delimiter");
    if (!list)
        return 0;
    if (delimiter && strlen(delimiter) != 1)
        return error_set(error, "mca_base_env_list_delimiter: expected one character, not \"%s\"",
                         delimiter);
    words_split(&items, list, *(delimiter ? delimiter : ";"));

    /* The options' variables come last, and so win. */
    *variables = (struct words){0};
    struct use use = {.invocation = invocation, .error = error};
    int status = 0;
    for (int i = 0; i < items.count && status >= 0; i++)
        status = *items.list[i] ? pass_variable(&use, items.list[i]) : 0;
    words_add_copies(variables, given.list);
    words_clear(&given);
    words_clear(&items);
    return status < 0 ? error_prefix(error, "mca_base_env_list") : 0;
}

struct environment mpirun_environment(const struct invocation *invocation, int app)
{
    struct environment environment = variables_inherit(&invocation->job.rank);
    environment_merge(&environment, invocation->request.settings[app].variables.list);
    return environment;
}
