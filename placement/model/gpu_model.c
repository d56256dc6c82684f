#include "placement/model/gpu_model.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

static bool in_word(char character)
{
    return isalnum((unsigned char)character);
}

static bool words_start_with(const char *words, const char *name, const char *name_end)
{
    bool matched = false;
    for (; name < name_end; name++) {
        if (!in_word(*name))
            continue;
        while (*words && !in_word(*words))
            words++;
        if (tolower((unsigned char)*words) != tolower((unsigned char)*name))
            return false;
        words++;
        matched = true;
    }
    return matched && !in_word(*words);
}

static bool has_words(const char *model, const char *name, const char *name_end)
{
    for (const char *at = model; *at; at++)
        if ((at == model || !in_word(at[-1])) && words_start_with(at, name, name_end))
            return true;
    return false;
}

bool gpu_is_model(const struct gpu *gpu, const char *name)
{
    if (has_words(gpu->model, name, name + strlen(name)))
        return true;
    const char *mark = strrchr(name, strchr(name, '#') ? '#' : '-');
    long long mib;
    struct error ignored;
    if (!mark || number_parse_mib(mark + 1, &mib, &ignored) < 0)
        return false;
    /* A driver reports a little less than the size in the brochure. */
    return has_words(gpu->model, name, mark) && llabs(gpu->mib - mib) <= mib / 10;
}
