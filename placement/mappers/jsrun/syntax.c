/* The values of jsrun's placement options. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "placement/mappers/jsrun/syntax.h"

int resource_sets_parse_binding(struct resource_sets *sets, const char *text, struct error *error)
{
    static const struct {
        const char *name;
        enum task_binding binding;
        bool has_width;
    } forms[] = {{"none", TASKS_UNBOUND, false},
                 {"rs", TASKS_WHOLE_SET, false},
                 {"packed:smt", TASKS_PACKED_THREADS, true},
                 {"packed", TASKS_PACKED, true},
                 {"proportional-packed", TASKS_PROPORTIONAL, true}};

    for (int i = 0; i < LENGTH(forms); i++) {
        size_t length = strlen(forms[i].name);
        if (strncasecmp(text, forms[i].name, length) != 0)
            continue;
        sets->binding = forms[i].binding;
        sets->binding_width = 1;
        if (!text[length])
            return 0;
        if (forms[i].has_width && text[length] == ':')
            return number_parse(text + length + 1, 1, MAX_CPUS, &sets->binding_width, error);
    }
    return error_set(error,
                     "expected none, rs, packed:N, packed:smt:N or proportional-packed:N, "
                     "not \"%s\"",
                     text);
}

static bool is_pair(const char *word, const char *one, const char *other)
{
    return strcasecmp(word, one) == 0 || strcasecmp(word, other) == 0;
}

int resource_sets_parse_priority(struct resource_sets *sets, const char *text, struct error *error)
{
    struct latency_priority priority = {0};
    struct words words = {0};
    words_split(&words, text, ',');

    int status = 0;
    for (int i = 0; i < words.count && status == 0; i++) {
        const char *word = words.list[i];
        bool insist = isupper((unsigned char)*word);
        if (is_pair(word, "gpu-cpu", "cpu-gpu") || is_pair(word, "gpu-mem", "mem-gpu")) {
            priority.insist_gpu_cpu |= insist;
            priority.cores_nearest_gpus |= i == 0;
        } else if (strcasecmp(word, "gpu-gpu") == 0) {
            priority.insist_gpu_gpu |= insist;
        } else if (is_pair(word, "cpu-cpu", "mem-mem") || is_pair(word, "cpu-mem", "mem-cpu")) {
            priority.insist_cpu_cpu |= insist;
            priority.cores_together_first |= i == 0;
        } else {
            status =
                error_set(error, "expected gpu-cpu, gpu-gpu, cpu-cpu or cpu-mem, not \"%s\"", word);
        }
    }
    sets->priority = priority;
    words_clear(&words);
    return status;
}
