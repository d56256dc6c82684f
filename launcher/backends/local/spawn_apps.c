#include "launcher/backends/local/spawn_apps.h"

#include <stdlib.h>
#include <string.h>

#include "base/bounds.h"
#include "launcher/hosts/scheduler.h"
#include "launcher/rank/programs.h"

/* One app while it is read. */
struct reading {
    struct spawn_apps *apps;
    const struct plan *parent;
    const char *folder, *search_path; /* or NULL */
    struct warnings *warnings;
    struct error *error;
};

/* A list such as "n1:4,localhost". */
static int check_hosts(const struct reading *reading, const char *key, const char *list)
{
    struct words hosts = {0};
    words_split(&hosts, list, ',');
    int status = 0, own = plan_seat(reading->parent, 0)->host;
    for (int i = 0; i < hosts.count && status == 0; i++) {
        *strchrnul(hosts.list[i], ':') = '\0';
        const char *host = words_trim(hosts.list[i]);
        if (*host && cluster_find(plan_cluster(reading->parent), host) != own &&
            !scheduler_is_this_machine(host))
            status = error_set(reading->error,
                               "the info key \"%s\" names %s, but ranks are spawned only on %s",
                               key, host, plan_host_name(reading->parent, 0));
    }
    words_clear(&hosts);
    return status;
}

static bool is(const char *word, const char *other)
{
    return strcasecmp(word, other) == 0;
}

static int read_info(struct reading *reading, const char *key, const char *value)
{
    if (is(key, "host") || is(key, "hosts") || is(key, "add-host"))
        return check_hosts(reading, key, value);
    if (is(key, "hostfile") || is(key, "add-hostfile"))
        return error_set(reading->error,
                         "the info key \"%s\" is refused, since ranks are spawned only on %s", key,
                         plan_host_name(reading->parent, 0));
    if (is(key, "wdir"))
        reading->folder = value;
    else if (is(key, "path"))
        reading->search_path = value;
    else if (is(key, "bind_to") && (is(value, "none") || is(value, "core")))
        reading->apps->unbound = is(value, "none");
    /* "soft" allows fewer ranks than were asked for, and all of them are started. */
    else if (!is(key, "soft"))
        error_set(warnings_add(reading->warnings), "a spawn's info key \"%s\" has no effect", key);
    return 0;
}

/* A relative wdir starts from the spawning rank's first folder. For the caller to free; or NULL. */
static char *join_folders(const char *spawners, const char *wdir)
{
    if (spawners && wdir && *wdir != '/')
        return alloc_printf("%s/%s", spawners, wdir);
    return wdir || spawners ? alloc_string(wdir ? wdir : spawners) : NULL;
}

static int add_app(struct reading *reading, const struct spawn_app *app,
                   const struct app_setting *spawners, const struct rank_options *options)
{
    struct spawn_apps *apps = reading->apps;
    struct request *request = &apps->request;
    if (app->count < 1 || app->count > MAX_RANKS - apps->size)
        return error_set(reading->error, "it asks for %d ranks of %s; expected 1 to %d in all",
                         app->count, app->argv.list[0], MAX_RANKS);
    for (int i = 0; i < app->info.count; i += 2)
        if (read_info(reading, app->info.list[i], app->info.list[i + 1]) < 0)
            return -1;

    int number = request->app_count++;
    struct app_setting *setting = &request->settings[number];
    words_add_copies(&request->apps[number], app->argv.list);
    setting->folder = join_folders(spawners->folder, reading->folder);
    words_add_copies(&setting->variables, spawners->variables.list);
    words_add_copies(&setting->variables, app->variables.list);
    APPEND(request->spans, request->span_count,
           (struct app_span){apps->size, apps->size + app->count - 1, number});
    apps->size += app->count;

    char *path = NULL;
    if (programs_find_app(app->argv.list[0], setting, options, reading->search_path, &path,
                          reading->error) != 0)
        return -1;
    words_add(&apps->programs, path);
    return 0;
}

int spawn_apps_read(struct spawn_apps *apps, const struct spawn_request *asked,
                    const struct plan *parent, const struct rank_options *options,
                    struct warnings *warnings, struct error *error)
{
    *apps = (struct spawn_apps){*plan_request(parent),
                                .unbound = request_leaves_unbound(plan_request(parent))};
    struct request *request = &apps->request;
    request->apps = NEW(struct words, asked->app_count);
    request->settings = NEW(struct app_setting, asked->app_count);
    request->spans = NULL;
    request->app_count = request->span_count = 0;
    request->multi_prog = false;
    request->order = (struct rank_order){0};
    if (asked->app_count == 0)
        return error_set(error, "it names no program");

    const struct app_setting *spawners =
        plan_app_setting(parent, plan_seat(parent, asked->rank)->app);
    for (int i = 0; i < asked->app_count; i++) {
        struct reading reading = {apps, parent, .warnings = warnings, .error = error};
        if (add_app(&reading, &asked->apps[i], spawners, options) < 0)
            return -1;
    }
    return 0;
}

void spawn_apps_clear(struct spawn_apps *apps)
{
    const struct request *request = &apps->request;
    request_clear(&(struct request){.apps = request->apps,
                                    .app_count = request->app_count,
                                    .settings = request->settings,
                                    .spans = request->spans});
    words_clear(&apps->programs);
}

int spawn_apps_app_of(const struct spawn_apps *apps, int rank)
{
    const struct app_span *span = apps->request.spans;
    while (rank > span->last)
        span++;
    return span->app;
}
