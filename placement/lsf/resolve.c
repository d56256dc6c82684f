/* Merges the levels of an LSF request into one GPU request. */
#include <stdlib.h>

#include "base/text.h"
#include "placement/lsf/resources.h"

/* The strongest first. */
enum { JOB, APPLICATION, QUEUE, CLUSTER, LEVEL_COUNT };

struct level {
    char *origin;
    const char *gpu;
    const struct lsf_profile *profile;
    struct lsf_values values;
};

struct resolver {
    struct lsf_reader reader;
    struct level levels[LEVEL_COUNT];
    const struct level *sources[KEY_COUNT]; /* the level whose value counts, or NULL */
};

static void record(const struct resolver *resolver, const char *key, const char *value,
                   const char *origin)
{
    struct gpu_request *request = resolver->reader.request;
    APPEND(request->settings, request->setting_count,
           (struct gpu_setting){key, text_force_utf8(alloc_string(value)),
                                text_force_utf8(alloc_string(origin))});
}

static int find_profile(struct resolver *resolver, enum lsf_profile_kind kind, const char *name)
{
    const struct lsf_site *site = resolver->reader.site;
    const char *word = kind == LSF_QUEUE ? "queue" : "application";
    struct level *level = &resolver->levels[kind == LSF_QUEUE ? QUEUE : APPLICATION];
    if (!name)
        return 0;
    int index = lsf_site_find_profile(site, kind, name);
    if (index >= 0) {
        level->profile = &site->profiles[index];
        level->origin = alloc_printf("%s %s", word, name);
        level->gpu = level->profile->gpu;
        return 0;
    }
    error_set(resolver->reader.error, "the site file has no [%s %s]", word, name);
    for (int i = 0; i < site->profile_count; i++)
        if (site->profiles[i].kind == kind)
            error_add(resolver->reader.error, "it has [%s %s]", word, site->profiles[i].name);
    return -1;
}

/* Without GPU_REQ_MERGE, all keys come from the strongest level that sets any. */
static int merge_gpu_strings(struct resolver *resolver)
{
    bool settled = false;
    for (struct level *level = resolver->levels; level != resolver->levels + LEVEL_COUNT; level++) {
        if (level->gpu && lsf_values_parse(&level->values, level->gpu, resolver->reader.error) < 0)
            return error_prefix(resolver->reader.error, "the %s's GPU request", level->origin);
        bool has_values = false;
        for (int key = 0; key < KEY_COUNT && !settled; key++) {
            has_values |= level->values.of[key] != NULL;
            if (level->values.of[key] && !resolver->sources[key])
                resolver->sources[key] = level;
        }
        settled |= has_values && !resolver->reader.site->merge_keys;
    }
    return 0;
}

static void add_resource_string(struct resolver *resolver, char **merged, const char *text,
                                const char *origin)
{
    if (!text)
        return;
    bool joins = *merged && lsf_resources_simple(*merged) && lsf_resources_simple(text);
    char *longer = joins ? alloc_printf("%s %s", *merged, text) : alloc_string(text);
    struct gpu_request *request = resolver->reader.request;
    while (!joins && request->setting_count > 0) {
        free(request->settings[--request->setting_count].value);
        free(request->settings[request->setting_count].origin);
    }
    record(resolver, "resources", text, origin);
    free(*merged);
    *merged = longer;
}

/* Simple strings merge, and later values win. A compound or alternative string replaces all before
 * it. */
static int read_resource_strings(struct resolver *resolver, const struct lsf_job *job)
{
    for (int i = 0; i < job->resources.count; i++)
        if (job->resources.count > 1 && !lsf_resources_simple(job->resources.list[i]))
            return error_set(
                resolver->reader.error,
                "-R: a compound or alternative request cannot be combined with a second -R");

    char *merged = NULL;
    for (int level = QUEUE; level >= APPLICATION; level--)
        if (resolver->levels[level].profile)
            add_resource_string(resolver, &merged, resolver->levels[level].profile->resources,
                                resolver->levels[level].origin);
    for (int i = 0; i < job->resources.count; i++)
        add_resource_string(resolver, &merged, job->resources.list[i], "job");

    int status = merged ? lsf_resources_parse(&resolver->reader, merged) : 0;
    free(merged);
    return status < 0
               ? error_prefix(resolver->reader.error, job->resources.count ? "-R" : "RES_REQ")
               : 0;
}

static bool goes_beside_resources(enum lsf_key key)
{
    return key == KEY_MODE || key == KEY_MPS || key == KEY_J_EXCLUSIVE;
}

/* Real scripts repeat the count of ngpus_physical as num. */
static bool repeats_count(const struct resolver *resolver, const char *value)
{
    const struct gpu_request *request = resolver->reader.request;
    const struct gpu_need *given = &request->choices[0].terms[0].need;
    struct gpu_need need = {0};
    return request->choice_count == 1 && request->choices[0].count == 1 &&
           lsf_parse_count(&resolver->reader, value, &need) == 0 &&
           need.per_host == given->per_host && need.per_rank == given->per_rank &&
           need.per_job == given->per_job;
}

static int refuse_conflicting_keys(const struct resolver *resolver)
{
    for (const struct level *level = resolver->levels; level != resolver->levels + CLUSTER; level++)
        for (int key = 0; key < KEY_COUNT; key++)
            if (level->values.of[key] && !goes_beside_resources(key) &&
                (key != KEY_NUM || !repeats_count(resolver, level->values.of[key])))
                return error_set(
                    resolver->reader.error,
                    "the %s's %s=%s cannot be combined with a request for GPUs in -R or RES_REQ, "
                    "as only mode, mps and j_exclusive can; move it there",
                    level->origin, lsf_key_names[key], level->values.of[key]);
    return 0;
}

static int apply_keys(struct resolver *resolver, bool counted_by_resources, struct gpu_need *need)
{
    static const char *const defaults[KEY_COUNT] = {
        [KEY_NUM] = "1", [KEY_MODE] = "shared", [KEY_MPS] = "no", [KEY_J_EXCLUSIVE] = "no"};
    /* nvlink is glink's old name, so only the stronger level's counts. */
    const struct level **glink = &resolver->sources[KEY_GLINK],
                       **nvlink = &resolver->sources[KEY_NVLINK];
    if (*glink && *nvlink)
        *(*glink < *nvlink ? nvlink : glink) = NULL;

    for (int key = 0; key < KEY_COUNT; key++) {
        const struct level *source = resolver->sources[key];
        const char *value = source ? source->values.of[key] : defaults[key],
                   *origin = source ? source->origin : "default";
        if (!value || (counted_by_resources && !goes_beside_resources(key)))
            continue;
        if (lsf_key_apply(&resolver->reader, key, value, need) < 0)
            return error_prefix(resolver->reader.error, "the %s's GPU request", origin);
        bool forced = key == KEY_J_EXCLUSIVE && resolver->reader.request->exclusive_process;
        record(resolver, lsf_key_names[key], forced ? "yes" : value,
               forced ? "mode=exclusive_process" : origin);
    }
    return 0;
}

/* The keys of -gpu hold for every term that has no GPUs of its own from -R. */
static int complete_terms(struct gpu_request *request, const struct gpu_need *need,
                          struct error *error)
{
    if (request->choice_count == 0) {
        APPEND(request->choices, request->choice_count, (struct gpu_choice){0});
        APPEND(request->choices[0].terms, request->choices[0].count, (struct gpu_term){0});
    }
    for (struct gpu_choice *choice = request->choices;
         choice != request->choices + request->choice_count; choice++) {
        for (struct gpu_term *term = choice->terms; term != choice->terms + choice->count; term++) {
            int tile = term->need.tile;
            if (tile && (!request->stated || (need && need->tile && need->tile != tile)))
                return error_set(error,
                                 "span[gtile] needs a count of GPUs, and no other gtile beside it");
            term->need = need ? *need : term->need;
            term->need.tile = tile ? tile : term->need.tile;
            if (request->exclusive_process && term->need.vendors & ~(1U << GPU_NVIDIA))
                return error_set(
                    error,
                    "mode=exclusive_process works only on NVIDIA's GPUs; write j_exclusive=yes");
            if (request->exclusive_process)
                term->need.vendors = 1U << GPU_NVIDIA;
        }
    }
    return 0;
}

static void note_idle_keys(const struct resolver *resolver)
{
    const struct words *keys = &resolver->reader.site->idle_keys;
    char *list = words_join(keys);
    if (keys->count > 0)
        error_set(warnings_add(resolver->reader.warnings),
                  "these settings have no effect, since only LSF's daemons act on them: %s", list);
    free(list);
}

static void resolve_preemption(const struct resolver *resolver)
{
    const struct lsf_site *site = resolver->reader.site;
    struct gpu_request *request = resolver->reader.request;
    struct lsf_profile merged = {.priority = 1};
    for (int level = QUEUE; level >= APPLICATION; level--) {
        const struct lsf_profile *profile = resolver->levels[level].profile;
        if (!profile)
            continue;
        merged.priority = profile->priority ? profile->priority : merged.priority;
        merged.rerunnable = profile->rerunnable ? profile->rerunnable : merged.rerunnable;
        merged.requeue = profile->requeue ? profile->requeue : merged.requeue;
        merged.migrates |= profile->migrates;
    }
    bool enabled = site->gpus_preemptable && site->syntax != LSF_LEGACY && request->stated;
    bool rerunnable = merged.rerunnable == LSF_YES,
         reruns = rerunnable || merged.requeue == LSF_YES;
    bool may_be_preempted = site->syntax == LSF_BASIC
                                ? !request->shared && merged.migrates && rerunnable
                                : merged.migrates || reruns;
    request->standing = (struct gpu_standing){.priority = merged.priority - 1,
                                              .preempts = enabled,
                                              .preemptible = enabled && may_be_preempted,
                                              .reruns = reruns};
}

static int resolve(struct resolver *resolver, const struct lsf_job *job)
{
    struct gpu_request *request = resolver->reader.request;
    struct error *error = resolver->reader.error;
    bool asked_in_slurms_words = request->counted || request->ranks_per_gpu;
    request->stated = false;
    if (find_profile(resolver, LSF_QUEUE, job->queue) < 0 ||
        find_profile(resolver, LSF_APPLICATION, job->application) < 0 ||
        read_resource_strings(resolver, job) < 0)
        return -1;

    bool counted_by_resources = request->stated;
    bool has_gpu_string = resolver->levels[JOB].gpu || resolver->levels[APPLICATION].gpu ||
                          resolver->levels[QUEUE].gpu;
    note_idle_keys(resolver);
    if (asked_in_slurms_words && (has_gpu_string || counted_by_resources))
        return error_set(error, "GPUs are asked for with both Slurm's options and LSF's; keep one");
    if (!has_gpu_string && !counted_by_resources) {
        request->stated = asked_in_slurms_words || request->bind;
        return complete_terms(request, &request->need, error);
    }
    request->stated = request->counted = true;
    request->shared = !request->exclusive_process;
    if (resolver->reader.site->syntax == LSF_LEGACY)
        return has_gpu_string
                   ? error_set(
                         error,
                         "--gpu and GPU_REQ need LSB_GPU_NEW_SYNTAX=Y or extend; this site takes "
                         "-R 'rusage[ngpus_shared=N]' or ngpus_excl_p")
                   : complete_terms(request, NULL, error);

    struct gpu_need need = {.together = true};
    if (merge_gpu_strings(resolver) < 0 ||
        (counted_by_resources && refuse_conflicting_keys(resolver) < 0) ||
        apply_keys(resolver, counted_by_resources, &need) < 0)
        return -1;
    return complete_terms(request, counted_by_resources ? NULL : &need, error);
}

int lsf_resolve(const struct lsf_site *site, const struct lsf_job *job, struct gpu_request *request,
                struct warnings *warnings, struct error *error)
{
    if (!job->gpu && !job->queue && !job->application && job->resources.count == 0)
        return 0;
    struct resolver resolver = {
        .reader = {site, request, warnings, error},
        .levels = {[JOB] = {alloc_string("job"), job->gpu},
                   [CLUSTER] = {alloc_string("cluster"), site->cluster.gpu, &site->cluster}}};
    int status = resolve(&resolver, job);
    if (status == 0)
        resolve_preemption(&resolver);
    for (int level = 0; level < LEVEL_COUNT; level++) {
        free(resolver.levels[level].origin);
        lsf_values_clear(&resolver.levels[level].values);
    }
    return status;
}
