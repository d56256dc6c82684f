#include "launcher/hosts/site.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/installation.h"
#include "base/numbers.h"
#include "base/pasted.h"
#include "base/sets.h"
#include "placement/model/hostlist.h"

enum { UNSET = -1 };

/* The first section holds the settings above any heading, for every host. */
struct site_section {
    struct words hosts;
    char *topology;
    struct gpu_descriptions gpus;
    int spec_count;
    hwloc_bitmap_t spec_threads;
    long long spec_mib;
};

struct reader {
    struct site *site;
    struct source source;
    const char *line;
    enum { AT_TOP, IN_NODE, IN_PROFILE, IN_MOAB } place; /* a profile is a queue or application */
    struct warnings *warnings;
    struct error *error;
};

static struct site_section *add_section(struct site *site)
{
    APPEND(site->sections, site->section_count,
           (struct site_section){.spec_count = UNSET, .spec_mib = UNSET});
    return &site->sections[site->section_count - 1];
}

/* Takes LSF's "gpu01-gpu16" as well as "gpu[01-16]". */
static int read_hosts(const char *list, struct words *hosts, struct error *error)
{
    struct words items = {0};
    int status = hostlist_expand(list, &items, error);
    for (int i = 0; i < items.count && status == 0; i++) {
        int before = hosts->count;
        status = hostlist_expand_dashed(items.list[i], hosts, error);
        if (hosts->count == before)
            words_add(hosts, alloc_string(items.list[i]));
    }
    words_clear(&items);
    return status;
}

static int read_node_heading(struct site *site, const char *list, struct error *error)
{
    for (const char *at = list, *end; *at; at = end + (*end != '\0')) {
        end = hostlist_item_end(at);
        if (end > at && !memchr(at, '[', end - at))
            words_add(&site->typed_hosts, alloc_checked(strndup(at, end - at)));
    }
    return read_hosts(list, &add_section(site)->hosts, error);
}

/* Gets what follows the "[". */
static int read_heading(struct reader *reader, char *inside)
{
    inside = words_trim(inside);
    size_t size = strlen(inside);
    bool closed = size > 0 && inside[size - 1] == ']';
    inside[closed ? size - 1 : 0] = '\0';
    const char *kind = strsep(&inside, " \t"), *name = inside ? words_trim(inside) : "";

    if (pasted_is_quote(name))
        return error_set(reader->error,
                         "a curly quote would become part of the name; leave it out");

    int status = 0;
    bool queue = strcasecmp(kind, "queue") == 0;
    if (*name && (queue || strcasecmp(kind, "application") == 0)) {
        reader->place = IN_PROFILE;
        lsf_site_open_profile(&reader->site->lsf, queue ? LSF_QUEUE : LSF_APPLICATION, name);
    } else if (*name && strcasecmp(kind, "node") == 0) {
        reader->place = IN_NODE;
        status = read_node_heading(reader->site, name, reader->error);
    } else if (!*name && strcasecmp(kind, "moab") == 0) {
        reader->place = IN_MOAB;
    } else {
        status = error_set(reader->error, "expected a heading by itself: [node n[1-4]], "
                                          "[queue NAME], [application NAME] or [moab]");
    }
    return status;
}

/* False for a key that is not one of slurm.conf's lists of parameters. */
static bool read_slurm_parameters(struct reader *reader, const char *key, const char *value)
{
    struct words unused = {0};
    bool known = slurm_settings_read(&reader->site->slurm, key, value, &unused);
    for (int i = 0; i < unused.count; i++)
        source_error(&reader->source, reader->line, warnings_add(reader->warnings),
                     "warning: %s has no effect; rankseat reads only spec_cores_first in "
                     "SchedulerParameters, l3cache_as_socket and numa_node_as_socket in "
                     "SlurmdParameters, and CR_CORE_DEFAULT_DIST_BLOCK in SelectTypeParameters",
                     unused.list[i]);
    words_clear(&unused);
    return known;
}

/* A relative name of a file is taken from the folder of the site file. */
static char *locate_file(const char *site_path, const char *name)
{
    const char *slash = strrchr(site_path, '/');
    if (!slash || *name == '/')
        return alloc_string(name);
    return alloc_printf("%.*s/%s", (int)(slash - site_path), site_path, name);
}

static char *locate_topology(const char *site_path, const char *value)
{
    bool synthetic = strchr(value, ':') || !value[strspn(value, "0123456789 ")];
    return synthetic ? alloc_string(value) : locate_file(site_path, value);
}

/* Returns 1 for a key that is not one of these. */
static int read_host_key(struct reader *reader, const char *key, const char *value)
{
    struct site_section *section = &reader->site->sections[reader->site->section_count - 1];
    int status = 0;
    if (strcasecmp(key, "CoreSpecCount") == 0) {
        status = number_parse(value, 0, MAX_CPUS, &section->spec_count, reader->error);
    } else if (strcasecmp(key, "CpuSpecList") == 0) {
        section->spec_threads = section->spec_threads ? section->spec_threads : set_new();
        status = number_parse_set(value, section->spec_threads, reader->error);
    } else if (strcasecmp(key, "MemSpecLimit") == 0) {
        status = number_parse_mib(value, &section->spec_mib, reader->error);
    } else if (strcasecmp(key, "Topology") == 0) {
        if (!*value)
            return error_set(reader->error, "expected an hwloc XML file or synthetic string");
        free(section->topology);
        section->topology = locate_topology(reader->source.name, value);
    } else if (strncasecmp(key, "GPU", 3) == 0 && isdigit((unsigned char)key[3])) {
        status = gpu_descriptions_add(&section->gpus, key + 3, value, reader->error);
    } else {
        return 1;
    }
    if (status == 0 && section->spec_count != UNSET && section->spec_threads)
        return error_set(reader->error,
                         "CoreSpecCount and CpuSpecList cannot be combined; keep one");
    return status;
}

static int read_remote_shell(struct reader *reader, const char *value)
{
    struct words *command = &reader->site->remote_shell;
    struct error *error = reader->error;
    struct source line;
    words_clear(command);
    if (source_from_text(&line, "", value, error) < 0)
        return -1;
    int status = words_parse(command, &line, line.text, error);
    source_clear(&line);
    if (status < 0 || command->count == 0)
        return error_set(error, "expected a command such as ssh -x, with any quotes closed");
    char *program = command->list[0];
    if (strchr(program, '/')) {
        command->list[0] = locate_file(reader->source.name, program);
        free(program);
    }
    return 0;
}

static int read_moab_key(struct moab_settings *moab, const char *key, const char *value,
                         struct error *error)
{
    enum { DAY = 86400 };
    const struct {
        const char *key;
        int *seconds, least;
    } times[] = {{"NodeTimeout", &moab->node_timeout, 1},
                 {"LostAfter", &moab->lost_after, 1},
                 {"Grace", &moab->grace, 0},
                 {"KeepFinished", &moab->keep_finished, 0}};
    for (int i = 0; i < LENGTH(times); i++)
        if (strcasecmp(key, times[i].key) == 0)
            return number_parse(value, times[i].least, DAY, times[i].seconds, error);

    if (strcasecmp(key, "Nodes") == 0)
        return read_hosts(value, &moab->nodes, error);
    if (strcasecmp(key, "AllowRootJobs") == 0)
        return switch_parse(value, &moab->allow_root, error);
    if (strcasecmp(key, "Processors") == 0) {
        moab->threads_are_processors = strcasecmp(value, "threads") == 0;
        if (moab->threads_are_processors || strcasecmp(value, "cores") == 0)
            return 0;
        return error_set(error, "expected cores or threads, not \"%s\"", value);
    }
    if (strcasecmp(key, "JobFolder") == 0) {
        free(moab->job_folder);
        moab->job_folder = alloc_string(value);
        return *value == '/' ? 0 : error_set(error, "expected a path from /, not \"%s\"", value);
    }
    return error_set(error, "[moab] takes Nodes, Processors, NodeTimeout, LostAfter, Grace, "
                            "KeepFinished, JobFolder and AllowRootJobs; other keys go above the "
                            "first heading");
}

static int read_key(struct reader *reader, const char *key, const char *value)
{
    struct site *site = reader->site;
    if (reader->place == IN_MOAB)
        return read_moab_key(&site->moab, key, value, reader->error);
    int status = reader->place == IN_PROFILE ? 1 : read_host_key(reader, key, value);
    if (status > 0 && reader->place != IN_NODE)
        status = lsf_site_set(&site->lsf, reader->place == IN_PROFILE, key, value, reader->error);
    if (status <= 0)
        return status;
    if (reader->place != AT_TOP)
        return error_set(reader->error,
                         "a [node] section takes CoreSpecCount, CpuSpecList, MemSpecLimit, "
                         "Topology and GPU0; other keys go above the first heading");
    if (strcasecmp(key, "AllowSpecResourcesUsage") == 0)
        return switch_parse(value, &site->jobs_may_specialize, reader->error);
    if (strcasecmp(key, "ConstrainCores") == 0)
        return switch_parse(value, &site->constrain, reader->error);
    if (read_slurm_parameters(reader, key, value))
        return 0;
    if (strcasecmp(key, "RemoteShell") == 0)
        return read_remote_shell(reader, value);
    return error_set(reader->error,
                     "no such key; the keys are CoreSpecCount, CpuSpecList, MemSpecLimit, "
                     "Topology, GPU0, AllowSpecResourcesUsage, SchedulerParameters, "
                     "SelectTypeParameters, SlurmdParameters, "
                     "ConstrainCores, RemoteShell, and LSF's for GPUs, such as LSB_GPU_REQ");
}

static int read_setting(struct reader *reader, char *text)
{
    char *key = words_trim(strsep(&text, "="));
    if (!text || !*key)
        return error_set(reader->error, "expected KEY=VALUE");
    char *value = words_trim(text);
    if (pasted_is_quote(value))
        return error_set(reader->error, "%s: a curly quote quotes nothing; type \" in its place",
                         key);
    size_t length = strlen(value);
    if (length >= 2 && value[0] == '"' && value[length - 1] == '"') {
        value[length - 1] = '\0';
        value++;
    }
    return read_key(reader, key, value) < 0 ? error_prefix(reader->error, "%s", key) : 0;
}

/* With plain spaces, and up to any comment. Its mark starts the line or follows a blank:
 * gmodel=K80#12G has none. For the caller to free. */
static char *content_of(const char *at)
{
    static const char no_break_space[] = "\u00A0";
    char *text = NEW(char, strcspn(at, "\n") + 1), *to = text;
    while (*at != '\n' && !(strchr("#;", *at) && (to == text || isblank((unsigned char)to[-1])))) {
        bool no_break = strncmp(at, no_break_space, strlen(no_break_space)) == 0;
        *to++ = (char)(no_break ? ' ' : *at);
        at += no_break ? strlen(no_break_space) : 1;
    }
    return text;
}

static int read_line(struct reader *reader, const char *line)
{
    reader->line = source_skip_blanks(line);
    char *text = content_of(reader->line);
    int status = 0;
    if (*text == '[')
        status = read_heading(reader, text + 1);
    else if (*text)
        status = read_setting(reader, text);
    free(text);
    return status < 0 ? source_locate(&reader->source, reader->line, reader->error) : 0;
}

static int read_file(struct site *site, const char *path, struct warnings *warnings,
                     struct error *error)
{
    struct reader reader = {.site = site, .warnings = warnings, .error = error};
    if (source_read(&reader.source, path, error) < 0)
        return -1;
    int status = 0;
    for (const char *line = reader.source.text; *line && status == 0; line = source_next_line(line))
        status = read_line(&reader, line);
    source_clear(&reader.source);
    return status;
}

int site_read(struct site *site, const char *path, struct warnings *warnings, struct error *error)
{
    *site = (struct site){.jobs_may_specialize = true,
                          .constrain = true,
                          .moab = {.job_folder = alloc_string("/tmp"),
                                   .node_timeout = 10,
                                   .lost_after = 300,
                                   .grace = 5,
                                   .keep_finished = 120}};
    add_section(site);
    const char *named = getenv(SITE_FILE_VARIABLE);
    if (!path && named && *named)
        path = named;
    char *installed = installation_locate("etc/rankseat.conf", SITE_FILE);
    int status = path || access(installed, F_OK) == 0
                     ? read_file(site, path ? path : installed, warnings, error)
                     : 0;
    free(installed);
    return status;
}

void site_clear(struct site *site)
{
    for (int i = 0; i < site->section_count; i++) {
        words_clear(&site->sections[i].hosts);
        free(site->sections[i].topology);
        gpu_descriptions_clear(&site->sections[i].gpus);
        hwloc_bitmap_free(site->sections[i].spec_threads);
    }
    free(site->sections);
    words_clear(&site->typed_hosts);
    words_clear(&site->remote_shell);
    words_clear(&site->moab.nodes);
    free(site->moab.job_folder);
    lsf_site_clear(&site->lsf);
    *site = (struct site){0};
}

void site_list_hosts(const struct site *site, struct words *hosts)
{
    for (int i = 0; i < site->section_count; i++)
        words_add_copies(hosts, site->sections[i].hosts.list);
}

static void apply_section(const struct site_section *section, struct host_settings *settings)
{
    if (section->topology)
        settings->topology = section->topology;
    if (section->spec_count != UNSET || section->spec_threads) {
        settings->spec.count = section->spec_threads ? 0 : section->spec_count;
        settings->spec.threads = section->spec_threads;
    }
    if (section->gpus.count > 0)
        settings->gpus = &section->gpus;
    if (section->spec_mib != UNSET)
        settings->spec.memory_mib = section->spec_mib;
}

struct host_settings *site_settings(const struct site *site, const struct cluster *cluster)
{
    int host_count = cluster_host_count(cluster);
    struct host_settings *settings = NEW(struct host_settings, host_count);
    for (int host = 0; host < host_count; host++) {
        settings[host].spec = (struct core_spec){.first_cores = site->slurm.first_cores,
                                                 .socket_unit = site->slurm.socket_unit,
                                                 .fills_sockets = site->slurm.fills_sockets};
        apply_section(&site->sections[0], &settings[host]);
    }
    for (const struct site_section *section = site->sections + 1;
         section < site->sections + site->section_count; section++) {
        for (int i = 0; i < section->hosts.count; i++) {
            int named = cluster_find(cluster, section->hosts.list[i]);
            if (named >= 0)
                apply_section(section, &settings[named]);
        }
    }
    return settings;
}
