#include "launcher/hosts/slurm_conf.h"

#include <ctype.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum key { KEY_SCHEDULER, KEY_SELECT_TYPE, KEY_SLURMD, KEY_COUNT };
enum { MAX_INCLUDE_DEPTH = 4, NO_SUCH_COMMAND = 127 };

static enum key find_key(const char *name)
{
    static const char *const names[] = {"SchedulerParameters", "SelectTypeParameters",
                                        "SlurmdParameters"};
    enum key key = 0;
    while (key < KEY_COUNT && strcasecmp(name, names[key]) != 0)
        key++;
    return key;
}

static bool read_parameter(struct slurm_settings *settings, enum key key, const char *word)
{
    if (key == KEY_SCHEDULER && strcasecmp(word, "spec_cores_first") == 0)
        settings->first_cores = true;
    else if (key == KEY_SELECT_TYPE && strcasecmp(word, "CR_CORE_DEFAULT_DIST_BLOCK") == 0)
        settings->fills_sockets = true;
    else if (key == KEY_SLURMD && strcasecmp(word, "l3cache_as_socket") == 0)
        settings->socket_unit = SOCKET_L3;
    else if (key == KEY_SLURMD && strcasecmp(word, "numa_node_as_socket") == 0)
        settings->socket_unit = SOCKET_NUMA_NODE;
    else
        return false;
    return true;
}

static void copy_key(struct slurm_settings *to, const struct slurm_settings *from, enum key key)
{
    if (key == KEY_SCHEDULER)
        to->first_cores = from->first_cores;
    else if (key == KEY_SELECT_TYPE)
        to->fills_sockets = from->fills_sockets;
    else
        to->socket_unit = from->socket_unit;
}

bool slurm_settings_read(struct slurm_settings *settings, const char *name, const char *value,
                         struct words *unused)
{
    enum key key = find_key(name);
    if (key == KEY_COUNT)
        return false;
    /* As in Slurm, the last line with a key counts. */
    copy_key(settings, &(struct slurm_settings){0}, key);
    settings->stated |= 1U << key;
    struct words parameters = {0};
    words_split(&parameters, value, ',');
    for (int i = 0; i < parameters.count; i++) {
        const char *word = words_trim(parameters.list[i]);
        if (*word && !read_parameter(settings, key, word))
            words_add(unused, alloc_string(word));
    }
    words_clear(&parameters);
    return true;
}

/* Takes "KEY=VALUE", as many as a line of slurm.conf holds, or scontrol's "KEY = VALUE". */
static void learn_line(struct slurm_settings *settings, char *line)
{
    static const char separators[] = " \t=\"";
    /* The words that count are ASCII, so anything else is a pasted space or quote, or of no use. */
    for (char *at = line; *at; at++)
        if (!isascii(*at))
            *at = ' ';
    struct words unused = {0};
    char *rest, *name = strtok_r(line, separators, &rest);
    /* A partition's SelectTypeParameters are its own. */
    while (name && strcasecmp(name, "PartitionName") != 0 && strcasecmp(name, "NodeName") != 0) {
        char *value = strtok_r(NULL, separators, &rest);
        if (value)
            slurm_settings_read(settings, name, value, &unused);
        name = value;
    }
    words_clear(&unused);
}

static bool learn_file(struct slurm_settings *settings, const char *path, int depth);

static void learn_included(struct slurm_settings *settings, const char *includer, const char *name,
                           int depth)
{
    const char *slash = strrchr(includer, '/');
    int folder_length = slash && *name != '/' ? (int)(slash + 1 - includer) : 0;
    char *pattern = alloc_printf("%.*s%s", folder_length, includer, name);
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        learn_file(settings, found.gl_pathv[i], depth);
    globfree(&found);
    free(pattern);
}

/* Without its comment, and joined with the next if it ends in a backslash. Moves past them. */
static char *read_line(const char **at)
{
    struct text joined;
    FILE *out = text_open(&joined);
    for (bool continues = true; continues && **at; *at = source_next_line(*at)) {
        char *line = alloc_checked(strndup(*at, strcspn(*at, "#\n")));
        words_trim(line);
        size_t length = strlen(line);
        continues = length > 0 && line[length - 1] == '\\';
        fwrite(line, 1, length - continues, out);
        free(line);
    }
    return text_close(&joined);
}

static void learn_lines(struct slurm_settings *settings, const struct source *source, int depth)
{
    for (const char *at = source->text; *at;) {
        char *line = read_line(&at), *text = words_trim(line);
        if (strncasecmp(text, "include", 7) != 0)
            learn_line(settings, text);
        else if (depth < MAX_INCLUDE_DEPTH)
            learn_included(settings, source->name, words_trim(text + 7), depth + 1);
        free(line);
    }
}

static bool learn_file(struct slurm_settings *settings, const char *path, int depth)
{
    struct source source;
    if (source_read(&source, path, &(struct error){0}) < 0)
        return false;
    learn_lines(settings, &source, depth);
    source_clear(&source);
    return true;
}

static void learn_all(struct slurm_settings *settings, struct warnings *warnings)
{
    /* As Slurm looks for it. The last is slurmd's copy of what it fetched from the controller. */
    const char *named = getenv("SLURM_CONF");
    if (named ? learn_file(settings, named, 0)
              : learn_file(settings, "/etc/slurm/slurm.conf", 0) ||
                    learn_file(settings, "/run/slurm/conf/slurm.conf", 0))
        return;

    /* NOLINTNEXTLINE(cert-env33-c): the command is a constant. */
    FILE *answer = popen("exec scontrol show config 2>/dev/null </dev/null", "re");
    if (!answer)
        return;
    char *text = NULL;
    struct source source = {0};
    if (getdelim(&text, &(size_t){0}, '\0', answer) > 0 &&
        source_from_text(&source, "scontrol", text, &(struct error){0}) == 0)
        learn_lines(settings, &source, MAX_INCLUDE_DEPTH);
    source_clear(&source);
    free(text);
    int status = pclose(answer);
    if (status > 0 && WEXITSTATUS(status) != NO_SUCH_COMMAND)
        error_set(warnings_add(warnings),
                  "\"scontrol show config\" failed, so sockets are taken to be packages; "
                  "SlurmdParameters in the site file can say otherwise");
}

void slurm_settings_learn(struct slurm_settings *settings, struct warnings *warnings)
{
    struct slurm_settings learned = {0};
    learn_all(&learned, warnings);
    for (enum key key = 0; key < KEY_COUNT; key++)
        if (!(settings->stated & 1U << key))
            copy_key(settings, &learned, key);
}
