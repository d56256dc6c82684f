#include "placement/lsf/keys.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/bounds.h"
#include "base/numbers.h"

const char *const lsf_key_names[KEY_COUNT] = {
    [KEY_NUM] = "num",       [KEY_MODE] = "mode",
    [KEY_MPS] = "mps",       [KEY_J_EXCLUSIVE] = "j_exclusive",
    [KEY_GMEM] = "gmem",     [KEY_GMODEL] = "gmodel",
    [KEY_GTILE] = "gtile",   [KEY_GLINK] = "glink",
    [KEY_NVLINK] = "nvlink", [KEY_GVENDOR] = "gvendor",
    [KEY_MIG] = "mig",       [KEY_AFF] = "aff",
    [KEY_BLOCK] = "block",   [KEY_GPACK] = "gpack"};

int lsf_key_find(const char *name)
{
    for (int key = 0; key < KEY_COUNT; key++)
        if (strcasecmp(name, lsf_key_names[key]) == 0)
            return key;
    return -1;
}

static int add_value(struct lsf_values *values, char *item, struct error *error)
{
    const char *name = words_trim(strsep(&item, "="));
    int key = lsf_key_find(name);
    if (key < 0 || !item)
        return error_set(
            error,
            "expected KEY=VALUE, not \"%s\"; the keys are num, mode, mps, "
            "j_exclusive, gmem, gmodel, gtile, glink, nvlink, gvendor, aff, block and gpack",
            name);
    if (values->of[key])
        return error_set(error, "%s is given twice; keep one", lsf_key_names[key]);
    values->of[key] = alloc_string(words_trim(item));
    return 0;
}

int lsf_values_parse(struct lsf_values *values, const char *text, struct error *error)
{
    struct words items = {0};
    words_split(&items, text, ':');
    int status = 0;
    for (int i = 0; i < items.count && status == 0; i++) {
        /* Real scripts have doubled and trailing colons. */
        char *item = words_trim(items.list[i]);
        if (*item && strcmp(item, "-") != 0)
            status = add_value(values, item, error);
    }
    words_clear(&items);
    if (status == 0 && values->of[KEY_GLINK] && values->of[KEY_NVLINK])
        return error_set(error, "glink replaces nvlink; keep one");
    return status;
}

void lsf_values_clear(struct lsf_values *values)
{
    for (int key = 0; key < KEY_COUNT; key++)
        free(values->of[key]);
}

int lsf_unexpected(const char *at, const char *expectation, struct error *error)
{
    if (!*at)
        return error_set(error, "expected %s at the end", expectation);
    return error_set(error, "expected %s at \"%.40s\"", expectation, at);
}

long long lsf_scan_mib(const char **at, char unit)
{
    static const char units[] = "KMGTPEZ";
    const double beyond_any_gpu = 1e15;
    if (!isdigit((unsigned char)**at))
        return -1;
    double amount = (double)number_scan(at), place = 1;
    if (**at == '.')
        for (++*at; isdigit((unsigned char)**at); ++*at)
            amount += (place /= 10) * (**at - '0');

    const char *written = **at ? strchr(units, toupper((unsigned char)**at)) : NULL;
    if (written)
        *at += toupper((unsigned char)(*at)[1]) == 'B' ? 2 : 1;
    amount /= 1024;
    for (const char *step = written ? written : strchr(units, unit ? unit : 'M'); step > units;
         step--)
        amount *= 1024;
    return (long long)(amount < beyond_any_gpu ? amount + 0.999 : beyond_any_gpu);
}

int lsf_parse_count(const struct lsf_reader *reader, const char *text, struct gpu_need *need)
{
    const char *at = text;
    long long count = number_scan(&at);
    if (*at == '.')
        at += 1 + strspn(at + 1, "0");
    const char *scope = *at ? at : reader->site->count_per_task ? "/task" : "/host";
    int *field = strcasecmp(scope, "/task") == 0   ? &need->per_rank
                 : strcasecmp(scope, "/host") == 0 ? &need->per_host
                 : strcasecmp(scope, "/job") == 0  ? &need->per_job
                                                   : NULL;
    if (count < 0 || count > MAX_RANKS || !field)
        return error_set(
            reader->error,
            "expected a whole number of GPUs, alone or with /task or /host, not \"%s\"", text);
    need->per_host = need->per_rank = need->per_job = 0;
    *field = (int)count;
    return 0;
}

static int apply_mode(const struct lsf_reader *reader, const char *value)
{
    reader->request->exclusive_process =
        strcasecmp(value, "exclusive_process") == 0 || strcasecmp(value, "exclusive") == 0;
    if (!reader->request->exclusive_process && strcasecmp(value, "shared") != 0)
        return error_set(reader->error, "expected shared or exclusive_process, not \"%s\"", value);
    return 0;
}

static int apply_mps(const struct lsf_reader *reader, const char *value)
{
    static const char *const scopes[] = {[MPS_NONE] = "no",
                                         [MPS_PER_HOST] = "yes",
                                         [MPS_PER_SOCKET] = "per_socket",
                                         [MPS_PER_GPU] = "per_gpu"};
    struct words parts = {0};
    words_split(&parts, value, ',');
    int scope = LENGTH(scopes) - 1;
    while (scope >= 0 && strcasecmp(parts.list[0], scopes[scope]) != 0)
        scope--;
    for (int i = 1; i < parts.count && scope >= 0; i++) {
        if (strcasecmp(parts.list[i], "nocvd") == 0)
            reader->request->mps_alone_hides = true;
        else if (strcasecmp(parts.list[i], "shared") == 0 ||
                 strcasecmp(parts.list[i], "share") == 0)
            reader->request->mps_shared = true;
        else
            scope = -1;
    }
    words_clear(&parts);
    if (scope < 0)
        return error_set(
            reader->error,
            "expected no, yes, per_socket or per_gpu, perhaps with ,shared or ,nocvd, not \"%s\"",
            value);
    reader->request->mps = scope;
    return 0;
}

static int apply_tile(const char *value, struct gpu_need *need, struct error *error)
{
    if (strcmp(value, "!") == 0 || strcmp(value, "'!'") == 0)
        need->tile = TILE_EVENLY;
    else if (number_parse(value, 1, MAX_GPUS, &need->tile, error) < 0)
        return error_set(
            error, "expected a count of GPUs for each socket, or ! to spread them, not \"%s\"",
            value);
    return 0;
}

static void force_no_affinity(const struct lsf_reader *reader)
{
    if (reader->request->affinity == AFFINITY_REQUIRED)
        error_set(warnings_add(reader->warnings), "as in LSF, block=yes turns aff=yes into aff=no");
    reader->request->affinity = AFFINITY_NONE;
}

static int apply_switch(const struct lsf_reader *reader, enum lsf_key key, const char *value,
                        struct gpu_need *need)
{
    struct gpu_request *request = reader->request;
    bool on;
    if (switch_parse(value, &on, reader->error) < 0)
        return -1;
    if (key == KEY_GLINK || key == KEY_NVLINK)
        need->linked = on;
    else if (key == KEY_AFF)
        request->affinity = on ? AFFINITY_REQUIRED : AFFINITY_NONE;
    else if (key == KEY_BLOCK && on)
        force_no_affinity(reader);
    else if (key == KEY_BLOCK)
        request->bind = request->bind ? request->bind : GPU_BIND_ROUND_ROBIN;
    else if (key == KEY_J_EXCLUSIVE)
        request->shared = !on && !request->exclusive_process;
    else if (on && !request->shared)
        error_set(warnings_add(reader->warnings),
                  "as in LSF, gpack=yes applies only to shared GPUs");
    else
        request->packed = on;
    return 0;
}

static int apply(const struct lsf_reader *reader, enum lsf_key key, const char *value,
                 struct gpu_need *need)
{
    enum gpu_vendor vendor;
    const char *end = value;
    switch (key) {
    case KEY_NUM:
        return lsf_parse_count(reader, value, need);
    case KEY_MODE:
        return apply_mode(reader, value);
    case KEY_MPS:
        return apply_mps(reader, value);
    case KEY_GMEM:
        need->mib = lsf_scan_mib(&end, reader->site->unit);
        return need->mib >= 0 && !*end
                   ? 0
                   : error_set(reader->error, "expected a size such as 8G, not \"%s\"", value);
    case KEY_GMODEL:
        SET_TEXT(need->model, value);
        return *value ? 0 : error_set(reader->error, "expected the name of a model");
    case KEY_GTILE:
        return apply_tile(value, need, reader->error);
    case KEY_GVENDOR:
        if (gpu_vendor_parse(value, &vendor, reader->error) < 0)
            return -1;
        need->vendors = 1U << vendor;
        return 0;
    case KEY_MIG:
        return error_set(
            reader->error,
            "not supported, since only an administrator can cut a GPU into MIG instances; "
            "list ready ones in CUDA_VISIBLE_DEVICES, and they count as the node's GPUs");
    default:
        return apply_switch(reader, key, value, need);
    }
}

int lsf_key_apply(const struct lsf_reader *reader, enum lsf_key key, const char *value,
                  struct gpu_need *need)
{
    if (key > KEY_J_EXCLUSIVE && reader->site->syntax != LSF_EXTEND)
        return error_set(reader->error,
                         "%s needs LSB_GPU_NEW_SYNTAX=extend, which the site has not set",
                         lsf_key_names[key]);
    return apply(reader, key, value, need) < 0
               ? error_prefix(reader->error, "%s", lsf_key_names[key])
               : 0;
}
