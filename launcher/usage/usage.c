#include "launcher/usage/usage.h"

#include "base/alloc.h"

#define USAGE_FIELDS "[ffff i fii ff]"

char *usage_format(const struct usage *usage)
{
    json_t *fields =
        json_pack(USAGE_FIELDS, usage->seconds, usage->cpu_seconds, usage->wait_seconds,
                  usage->peak_mib, usage->cores, usage->crowded_seconds, usage->busy_threads,
                  usage->busy_cpus, usage->quota_cpus, usage->throttled_share);
    char *text = alloc_checked(json_dumps(fields, JSON_COMPACT | JSON_REAL_PRECISION(12)));
    json_decref(fields);
    return text;
}

struct usage usage_parse(const char *text)
{
    struct usage usage;
    json_t *fields = text ? json_loads(text, 0, NULL) : NULL;
    if (json_unpack(fields, USAGE_FIELDS, &usage.seconds, &usage.cpu_seconds, &usage.wait_seconds,
                    &usage.peak_mib, &usage.cores, &usage.crowded_seconds, &usage.busy_threads,
                    &usage.busy_cpus, &usage.quota_cpus, &usage.throttled_share) < 0)
        usage = (struct usage){0};
    json_decref(fields);
    return usage;
}

static json_t *number_or_null(const struct usage *usage, double number)
{
    return usage_is_known(usage) && number >= 0 ? json_real(number) : json_null();
}

json_t *usage_json(const struct usage *usage)
{
    return json_pack("{so so so so}", "seconds", number_or_null(usage, usage->seconds),
                     "cpu_seconds", number_or_null(usage, usage->cpu_seconds), "wait_seconds",
                     number_or_null(usage, usage->wait_seconds), "peak_mib",
                     number_or_null(usage, usage->peak_mib));
}
