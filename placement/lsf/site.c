/* LSF's keys in the site file. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "placement/base/numbers.h"
#include "placement/lsf/lsf.h"

void lsf_site_open_profile(struct lsf_site *site, enum lsf_profile_kind kind, const char *name)
{
    APPEND(site->profiles, site->profile_count,
           (struct lsf_profile){.kind = kind, .name = alloc_string(name)});
}

static int replace(char **setting, const char *value)
{
    free(*setting);
    *setting = alloc_string(value);
    return 0;
}

static int note_if_among(struct lsf_profile *profile, const char *key, const char *const *idle_keys)
{
    for (; *idle_keys; idle_keys++) {
        if (strcasecmp(key, *idle_keys) == 0) {
            words_add(&profile->idle_keys, alloc_string(*idle_keys));
            return 0;
        }
    }
    return 1;
}

static int set_profile_key(struct lsf_profile *profile, const char *key, const char *value,
                           struct error *error)
{
    static const char *const for_preemption[] = {"PRIORITY", "RERUNNABLE", "MIG", "REQUEUE", NULL};
    if (strcasecmp(key, "GPU_REQ") == 0)
        return replace(&profile->gpu, value);
    if (strcasecmp(key, "RES_REQ") == 0)
        return replace(&profile->resources, value);
    if (note_if_among(profile, key, for_preemption) == 0)
        return 0;
    return error_set(
        error,
        "a queue or application takes GPU_REQ, RES_REQ, PRIORITY, RERUNNABLE, MIG and REQUEUE; "
        "other keys go above the first heading");
}

static int set_syntax(struct lsf_site *site, const char *value, struct error *error)
{
    bool basic = false, extend = strcasecmp(value, "extend") == 0;
    if (!extend && switch_parse(value, &basic, error) < 0)
        return error_set(error, "expected N, Y or extend, not \"%s\"", value);
    site->syntax = extend ? LSF_EXTEND : basic ? LSF_BASIC : LSF_LEGACY;
    return 0;
}

int lsf_site_set(struct lsf_site *site, bool in_profile, const char *key, const char *value,
                 struct error *error)
{
    static const char *const for_daemons[] = {"PREEMPTABLE_RESOURCES", "LSB_GPU_AUTOCONFIG",
                                              "LSF_GPU_AUTOCONFIG", "LSF_GPU_RESOURCE_IGNORE",
                                              NULL};
    if (in_profile)
        return set_profile_key(&site->profiles[site->profile_count - 1], key, value, error);
    if (strcasecmp(key, "LSB_GPU_NEW_SYNTAX") == 0)
        return set_syntax(site, value, error);
    if (strcasecmp(key, "LSB_GPU_REQ") == 0)
        return replace(&site->cluster.gpu, value);
    if (strcasecmp(key, "GPU_REQ_MERGE") == 0)
        return switch_parse(value, &site->merge_keys, error);
    if (strcasecmp(key, "RESOURCE_RESERVE_PER_TASK") == 0)
        return switch_parse(value, &site->count_per_task, error);
    if (strcasecmp(key, "LSF_UNIT_FOR_LIMITS") != 0)
        return note_if_among(&site->cluster, key, for_daemons);
    site->unit = (char)toupper((unsigned char)*value);
    bool valid =
        *value && strchr("KMGTPEZ", site->unit) && (!value[1] || strcasecmp(value + 1, "B") == 0);
    return valid ? 0 : error_set(error, "expected a unit such as MB or GB, not \"%s\"", value);
}

static void clear_profile(struct lsf_profile *profile)
{
    free(profile->name);
    free(profile->gpu);
    free(profile->resources);
    words_clear(&profile->idle_keys);
}

void lsf_site_clear(struct lsf_site *site)
{
    clear_profile(&site->cluster);
    for (int i = 0; i < site->profile_count; i++)
        clear_profile(&site->profiles[i]);
    free(site->profiles);
    *site = (struct lsf_site){0};
}
