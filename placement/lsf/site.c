/* LSF's keys in the site file. */
#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "placement/lsf/lsf.h"

struct profile_entry {
    enum lsf_profile_kind kind;
    const char *name; /* the profile's */
    int index;
};

static bool same_profile(const void *a, const void *b)
{
    const struct profile_entry *left = a, *right = b;
    return left->kind == right->kind && strcmp(left->name, right->name) == 0;
}

static struct hash_key key_of(const struct profile_entry *entry)
{
    uint64_t hash = entry->kind;
    for (const char *at = entry->name; *at; at++)
        hash = hash_mix(hash, (unsigned char)*at);
    return (struct hash_key){hash, entry, same_profile};
}

int lsf_site_find_profile(const struct lsf_site *site, enum lsf_profile_kind kind, const char *name)
{
    const struct profile_entry *entry =
        hash_table_find(&site->by_name, key_of(&(struct profile_entry){kind, name}));
    return entry ? entry->index : -1;
}

void lsf_site_open_profile(struct lsf_site *site, enum lsf_profile_kind kind, const char *name)
{
    site->open_profile = lsf_site_find_profile(site, kind, name);
    if (site->open_profile >= 0)
        return;
    site->open_profile = site->profile_count;
    APPEND(site->profiles, site->profile_count,
           (struct lsf_profile){.kind = kind, .name = alloc_string(name)});
    struct profile_entry *entry = NEW(struct profile_entry, 1);
    *entry =
        (struct profile_entry){kind, site->profiles[site->open_profile].name, site->open_profile};
    hash_table_add(&site->by_name, key_of(entry).hash, entry);
}

/* An empty value asks for nothing. */
static int replace(char **setting, const char *value)
{
    free(*setting);
    *setting = *value ? alloc_string(value) : NULL;
    return 0;
}

static int note_if_idle(struct lsf_site *site, const char *key)
{
    static const char *const for_daemons[] = {"LSB_GPU_AUTOCONFIG", "LSF_GPU_AUTOCONFIG",
                                              "LSF_GPU_RESOURCE_IGNORE"};
    for (int i = 0; i < LENGTH(for_daemons); i++) {
        if (strcasecmp(key, for_daemons[i]) == 0) {
            words_add(&site->idle_keys, alloc_string(for_daemons[i]));
            return 0;
        }
    }
    return 1;
}

static int set_switch(enum lsf_switch *setting, const char *value, struct error *error)
{
    bool on = false;
    int status = switch_parse(value, &on, error);
    *setting = on ? LSF_YES : LSF_NO;
    return status;
}

/* LSF's list may name other resources, which no launch here asks for. */
static int set_preemptable(struct lsf_site *site, const char *value)
{
    static const char blanks[] = " \t,", gpus[] = "ngpus_physical";
    site->gpus_preemptable = false;
    for (size_t length; *value; value += length + strspn(value + length, blanks)) {
        length = strcspn(value, blanks);
        if (length == strlen(gpus) && strncasecmp(value, gpus, length) == 0)
            site->gpus_preemptable = true;
        else if (length > 0)
            words_add(&site->idle_keys,
                      alloc_printf("PREEMPTABLE_RESOURCES=%.*s", (int)length, value));
    }
    return 0;
}

static int set_profile_key(struct lsf_profile *profile, const char *key, const char *value,
                           struct error *error)
{
    if (strcasecmp(key, "GPU_REQ") == 0)
        return replace(&profile->gpu, value);
    if (strcasecmp(key, "RES_REQ") == 0)
        return replace(&profile->resources, value);
    if (strcasecmp(key, "PRIORITY") == 0)
        return number_parse(value, 1, INT_MAX, &profile->priority, error);
    if (strcasecmp(key, "RERUNNABLE") == 0)
        return set_switch(&profile->rerunnable, value, error);
    if (strcasecmp(key, "REQUEUE") == 0)
        return set_switch(&profile->requeue, value, error);
    if (strcasecmp(key, "MIG") == 0) {
        int minutes;
        profile->migrates = true;
        return number_parse(value, 0, INT_MAX, &minutes, error);
    }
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
    if (in_profile)
        return set_profile_key(&site->profiles[site->open_profile], key, value, error);
    if (strcasecmp(key, "LSB_GPU_NEW_SYNTAX") == 0)
        return set_syntax(site, value, error);
    if (strcasecmp(key, "LSB_GPU_REQ") == 0)
        return replace(&site->cluster.gpu, value);
    if (strcasecmp(key, "GPU_REQ_MERGE") == 0)
        return switch_parse(value, &site->merge_keys, error);
    if (strcasecmp(key, "RESOURCE_RESERVE_PER_TASK") == 0)
        return switch_parse(value, &site->count_per_task, error);
    if (strcasecmp(key, "PREEMPTABLE_RESOURCES") == 0)
        return set_preemptable(site, value);
    if (strcasecmp(key, "LSF_UNIT_FOR_LIMITS") != 0)
        return note_if_idle(site, key);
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
}

void lsf_site_clear(struct lsf_site *site)
{
    clear_profile(&site->cluster);
    for (int i = 0; i < site->profile_count; i++)
        clear_profile(&site->profiles[i]);
    free(site->profiles);
    hash_table_clear(&site->by_name, free);
    words_clear(&site->idle_keys);
    *site = (struct lsf_site){0};
}
