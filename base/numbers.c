#include "base/numbers.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <strings.h>

#include "base/bounds.h"
#include "base/source.h"

long long number_scan(const char **at)
{
    if (!isdigit((unsigned char)**at))
        return -1;
    long long number = 0;
    for (; isdigit((unsigned char)**at); ++*at) {
        number = number * 10 + (**at - '0');
        if (number > INT_MAX)
            number = INT_MAX + 1LL;
    }
    return number;
}

bool number_scan_range(const char **at, long long *first, long long *last)
{
    *first = *last = number_scan(at);
    if (**at == '-') {
        ++*at;
        *last = number_scan(at);
    }
    return *first >= 0 && *last >= *first;
}

int number_parse(const char *text, int min, int max, int *number, struct error *error)
{
    const char *at = text;
    long long value = number_scan(&at);
    if (value > max && !*at)
        return error_set(error, "%s is past the limit of %d", text, max);
    if (value < min || *at)
        return error_set(error, "expected a whole number from %d up, not \"%s\"", min, text);
    *number = (int)value;
    return 0;
}

int number_parse_set(const char *text, hwloc_bitmap_t set, struct error *error)
{
    hwloc_bitmap_zero(set);
    for (const char *at = text;; at++) {
        long long first, last;
        at = source_skip_blanks(at);
        if (!number_scan_range(&at, &first, &last) || last >= MAX_CPUS)
            break;
        hwloc_bitmap_set_range(set, first, (int)last);
        at = source_skip_blanks(at);
        if (!*at)
            return 0;
        if (*at != ',')
            break;
    }
    return error_set(error, "expected a list such as 0-3,8 with numbers below %d, not \"%s\"",
                     MAX_CPUS, text);
}

int number_parse_mib(const char *text, long long *mib, struct error *error)
{
    static const char units[] = "KMGT";
    const char *at = text;
    long long amount = number_scan(&at);
    const char *unit = *at ? strchr(units, toupper((unsigned char)*at++)) : &units[1];
    if (amount < 0 || amount > INT_MAX || !unit || (*at && strcasecmp(at, "B") != 0))
        return error_set(error, "expected a size such as 2048 (MiB) or 2G, not \"%s\"", text);
    *mib = unit == units ? (amount + 1023) / 1024 : amount << (10 * (unit - units - 1));
    return 0;
}

int switch_parse(const char *value, bool *setting, struct error *error)
{
    static const char *const spellings[] = {"no", "yes",   "n",    "y",   "0",
                                            "1",  "false", "true", "off", "on"};
    for (int i = 0; i < LENGTH(spellings); i++) {
        if (strcasecmp(value, spellings[i]) == 0) {
            *setting = i % 2;
            return 0;
        }
    }
    return error_set(error, "expected yes or no, not \"%s\"", value);
}
