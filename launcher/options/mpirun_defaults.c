/* The settings that each launcher takes from variables and files. One that stands for an option
 * counts where the line is silent. The others are named in a warning. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/pasted.h"
#include "launcher/options/mpirun.h"
#include "launcher/options/values.h"
#include "shim/tuning/parameters.h"

static const char *const launchers_variables[][7] = {
    [MPIRUN_OPEN_MPI] = {"OMPI_MCA_*", "PRTE_MCA_*", "MPIEXEC_TIMEOUT*"},
    [MPIRUN_HYDRA] = {"HYDRA_*", "MPIEXEC_TIMEOUT*", "MPIEXEC_UNIVERSE_SIZE"},
    [MPIRUN_INTEL] = {"I_MPI_HYDRA_*", "I_MPI_JOB_*", "I_MPI_P*", "I_MPI_MPIEXEC_*",
                      "MPIEXEC_TIMEOUT*", "MPIEXEC_UNIVERSE_SIZE"},
    [MPIRUN_PALS] = {"PALS_*", "MPIEXEC_TIMEOUT*"}};

/* clang-format off */
static const char *const not_to_be_named[] = {
    /* read elsewhere */
    "HYDRA_CONFIG_FILE", "I_MPI_PIN", "I_MPI_PIN_DOMAIN", "I_MPI_PIN_ORDER", "I_MPI_PIN_CELL", "I_MPI_PIN_PROC*",
    /* the library's */
    "I_MPI_PMI*", "I_MPI_PLATFORM*", "I_MPI_PRINT_*",
    /* set by Slurm in every job */
    "OMPI_MCA_plm_slurm_args", "PRTE_MCA_plm_slurm_args", "HYDRA_BOOTSTRAP", "HYDRA_LAUNCHER_EXTRA_ARGS",
    "I_MPI_HYDRA_BOOTSTRAP", "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS",
    /* left by MPI_Init in a process that was started alone */
    "OMPI_MCA_orte_ess_*", "OMPI_MCA_orte_hnp_uri", "OMPI_MCA_orte_launch", "OMPI_MCA_orte_local_daemon_uri",
    "OMPI_MCA_orte_precondition_transports",
    NULL};
/* clang-format on */

static struct words variables_of(const struct option_row *row)
{
    struct words names = {0};
    if (row->variables)
        words_split(&names, row->variables, ' ');
    return names;
}

const struct option_row *mpirun_option_for_parameter(const char *name)
{
    const struct option_row *found = NULL;
    FOR_EACH_OPTION (row, &mpirun_dialect) {
        struct words variables = variables_of(row);
        for (int i = 0; i < variables.count; i++) {
            const char *infix = strstr(variables.list[i], "_MCA_");
            if (infix && strcmp(infix + strlen("_MCA_"), name) == 0)
                found = row;
        }
        words_clear(&variables);
    }
    return found;
}

bool mpirun_is_launchers_parameter(const char *name)
{
    static const char *const families[] = {"errmgr",         "ess_base_forward_signals",
                                           "grpcomm",        "hwloc_base_bind",
                                           "hwloc_base_cpu", "hwloc_base_slot",
                                           "hwloc_default",  "iof",
                                           "odls",           "oob",
                                           "orte",           "plm",
                                           "prte",           "ras",
                                           "rmaps",          "routed",
                                           "state"};
    for (int i = 0; i < LENGTH(families); i++) {
        size_t length = strlen(families[i]);
        if (strncmp(name, families[i], length) == 0 && (!name[length] || name[length] == '_'))
            return true;
    }
    return false;
}

const char *mpirun_parameter_value(const struct option_row *row, const char *value)
{
    static const char *const spellings[] = {"f", "t", "disabled", "enabled"};
    if (row->value && strcmp(row->value, "[=0|1]") != 0)
        return value;
    for (int i = 0; i < LENGTH(spellings); i++)
        if (strcasecmp(value, spellings[i]) == 0)
            return i % 2 ? "1" : "0";
    char *end;
    long number = strtol(value, &end, 10);
    return end == value || *end ? value : number ? "1" : "0";
}

/* The settings that have no effect, by name. */
struct gathering {
    struct parse *parse;
    struct words idle;
};

static void add_default(struct parse *parse, const struct option_row *row, const char *value,
                        char *origin, bool from_file)
{
    struct words *kept = &parse->invocation->kept;
    words_add(kept, origin);
    words_add(kept, alloc_string(mpirun_parameter_value(row, value)));
    parse_add_weaker_default(parse, row, kept->list[kept->count - 1], origin, from_file);
}

static void gather_variables(struct gathering *gathering)
{
    enum mpirun_kind kind = gathering->parse->invocation->mpirun.kind;
    struct words used = {0};
    FOR_EACH_OPTION (row, &mpirun_dialect) {
        struct words names = variables_of(row);
        for (int i = 0; i < names.count; i++) {
            const char *value = getenv(names.list[i]);
            char *variable = alloc_printf("%s=", names.list[i]);
            /* No other launcher would misread a host file, so that one holds for all. */
            bool counts = environment_names(launchers_variables[kind], variable) ||
                          strcmp(names.list[i], "HYDRA_HOST_FILE") == 0;
            if (value && *value && counts)
                add_default(gathering->parse, row, value,
                            alloc_printf("the variable %s", names.list[i]), false);
            free(variable);
        }
        words_add_copies(&used, names.list);
        words_clear(&names);
    }

    /* In a rank, such variables are its launcher's word to it, and not the user's. */
    bool in_rank = getenv("PMIX_RANK") || getenv("PMI_RANK") || getenv("RANKSEAT_RANK");
    for (char **variable = environ; variable && *variable && !in_rank; variable++) {
        if (!environment_names(launchers_variables[kind], *variable) ||
            environment_names(not_to_be_named, *variable))
            continue;
        char *name = alloc_checked(strndup(*variable, strcspn(*variable, "=")));
        const char *value = getenv(name), *parameter = strstr(name, "_MCA_");
        parameter = parameter ? parameter + strlen("_MCA_") : NULL;
        const struct option_row *row = parameter ? mpirun_option_for_parameter(parameter) : NULL;
        bool of_library = parameter && *name == 'O' && !mpirun_is_launchers_parameter(parameter);
        if (value && *value && row)
            add_default(gathering->parse, row, value, alloc_printf("the variable %s", name), false);
        else if (value && *value && !of_library && !words_contain(&used, name))
            words_add(&gathering->idle, alloc_string(name));
        free(name);
    }
    words_clear(&used);
}

static void take_parameter(struct gathering *gathering, const char *name, const char *value,
                           char *place, bool all_launchers)
{
    const struct option_row *row = mpirun_option_for_parameter(name);
    struct words *variables = &gathering->parse->invocation->job.rank.variables;
    if (row && *value) {
        add_default(gathering->parse, row, value, alloc_printf("%s: %s", place, name), true);
    } else if (strncmp(name, "mca_base_env_list", strlen("mca_base_env_list")) == 0) {
        char *variable = alloc_printf(MCA_PREFIX "%s", name);
        struct environment of_ranks = mpirun_environment(gathering->parse->invocation, 0);
        if (!environment_get(&of_ranks, variable))
            words_add(variables, alloc_printf("%s=%s", variable, value));
        environment_clear(&of_ranks);
        free(variable);
    } else if (!row && (all_launchers || *name == '-' || pasted_find(name) ||
                        mpirun_is_launchers_parameter(name))) {
        words_add(&gathering->idle, alloc_printf("%s (%s)", name, place));
    }
    free(place);
}

/* A line reads "NAME = VALUE" or "--mca NAME VALUE". The last with a name counts. */
static int read_parameters(struct gathering *gathering, const char *folder, const char *file,
                           bool all_launchers)
{
    char *path = folder ? alloc_printf("%s%s%s", folder, *folder ? "/" : "", file) : NULL;
    struct source source = {0};
    int status =
        path && access(path, R_OK) == 0 ? source_read(&source, path, gathering->parse->error) : 0;
    struct words lines = {0};
    if (status == 0 && source.text)
        words_split(&lines, source.text, '\n');
    for (int i = lines.count - 1; i >= 0; i--) {
        char *line = lines.list[i];
        line[strcspn(line, "#")] = '\0';
        const char *name = source_skip_blanks(line), *end = source_word_end(name, "=");
        if (strncmp(name + strspn(name, "-"), "mca", 3) == 0 && name + strspn(name, "-") + 3 == end)
            end = source_word_end(name = source_skip_blanks(end), "=");
        if (end == name || *name == '/')
            continue;
        const char *rest = source_skip_blanks(end);
        source_accept(&rest, "=");
        char *key = alloc_checked(strndup(name, end - name)),
             *value = words_trim(line + (rest - line));
        size_t length = strlen(value);
        if (length > 1 && strchr("\"'", *value) && value[length - 1] == *value) {
            value[length - 1] = '\0';
            value++;
        }
        take_parameter(gathering, key, value, alloc_printf("%s:%d", path, i + 1), all_launchers);
        free(key);
    }
    words_clear(&lines);
    source_clear(&source);
    free(path);
    return status;
}

/* The strongest first. */
static int gather_for_open_mpi(struct gathering *gathering, const char *libraries)
{
    struct environment environment = mpirun_environment(gathering->parse->invocation, 0);
    char *site = libraries ? parameters_site_folder(libraries, environment.variables.list) : NULL;
    const char *home = getenv("HOME"),
               *named = environment_get(&environment, MCA_PREFIX "mca_base_param_files");
    struct words files = {0};
    if (named)
        words_split(&files, named, strchr(named, ',') ? ',' : ':');

    int status = read_parameters(gathering, site, "openmpi-mca-params-override.conf", false);
    gather_variables(gathering);
    for (int i = 0; i < files.count && status == 0; i++)
        status = read_parameters(gathering, "", files.list[i], false);
    if (status < 0 ||
        read_parameters(gathering, named ? NULL : home, ".openmpi/mca-params.conf", false) < 0 ||
        read_parameters(gathering, home, ".prte/mca-params.conf", true) < 0 ||
        read_parameters(gathering, named ? NULL : site, "openmpi-mca-params.conf", false) < 0 ||
        read_parameters(gathering, site, "prte-mca-params.conf", true) < 0)
        status = -1;
    words_clear(&files);
    free(site);
    environment_clear(&environment);
    return status;
}

/* Hydra reads the first of its files that it finds, unless -configfile names one. */
static int read_hydra_file(struct parse *parse, const char *libraries)
{
    const char *named = getenv("HYDRA_CONFIG_FILE"), *home = getenv("HOME");
    if (parse->invocation->mpirun.app_file)
        return 0;
    if (named && *named)
        return mpirun_read_default_options(parse, named) == 0
                   ? 0
                   : error_add(parse->error, "HYDRA_CONFIG_FILE names this file");

    struct words paths = {0};
    if (home)
        words_add(&paths, alloc_printf("%s/.mpiexec.hydra.conf", home));
    if (libraries && strncmp(libraries, "/usr/lib", strlen("/usr/lib")) == 0)
        words_add(&paths, alloc_string("/etc/mpiexec.hydra.conf"));
    else if (libraries)
        words_add(&paths, alloc_printf("%s/../etc/mpiexec.hydra.conf", libraries));
    int first = 0;
    while (first < paths.count && access(paths.list[first], R_OK) < 0)
        first++;
    int status = first < paths.count ? mpirun_read_default_options(parse, paths.list[first]) : 0;
    words_clear(&paths);
    return status;
}

/* Intel MPI reads all of its files. The strongest comes first. */
static int read_intel_files(struct parse *parse)
{
    const char *const places[][2] = {{".", "mpiexec.conf"},
                                     {getenv("HOME"), ".mpiexec.conf"},
                                     {getenv("I_MPI_ROOT"), "intel64/etc/mpiexec.conf"}};
    int status = 0;
    for (int i = 0; i < LENGTH(places) && status == 0; i++) {
        char *path = places[i][0] ? alloc_printf("%s/%s", places[i][0], places[i][1]) : NULL;
        const char *named = parse->invocation->mpirun.app_file;
        if (path && access(path, R_OK) == 0 &&
            !(named && strcmp(basename(named), places[i][1]) == 0))
            status = mpirun_read_default_options(parse, path);
        free(path);
    }
    return status;
}

int mpirun_gather_defaults(struct parse *parse, const char *libraries)
{
    struct gathering gathering = {parse};
    enum mpirun_kind kind = parse->invocation->mpirun.kind;
    int status = kind == MPIRUN_HYDRA   ? read_hydra_file(parse, libraries)
                 : kind == MPIRUN_INTEL ? read_intel_files(parse)
                                        : 0;
    if (kind == MPIRUN_OPEN_MPI)
        status = gather_for_open_mpi(&gathering, libraries);
    else
        gather_variables(&gathering);

    if (gathering.idle.count > 0) {
        struct error *warning = warnings_add(parse->warnings);
        error_set(warning,
                  "rankseat does not act on these settings for the library's own launcher:");
        for (int i = 0; i < gathering.idle.count; i++)
            error_add(warning, "%s", gathering.idle.list[i]);
    }
    words_clear(&gathering.idle);
    return status;
}
