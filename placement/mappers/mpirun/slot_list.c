#include "placement/mappers/mpirun/slot_list.h"

#include <string.h>

#include "base/numbers.h"

enum counted { COUNTS_UNITS, COUNTS_PACKAGES, COUNTS_CORES_OF_PACKAGE };

/* One number, range or "*" of a list. */
struct item {
    const char *start;
    enum counted counts;
    long long package;
    long long first, last; /* -1 for "*" */
};

static bool skip_one_of(const char **at, const char *characters)
{
    *at = source_skip_blanks(*at);
    if (!strchr(characters, **at))
        return false;
    *at = source_skip_blanks(*at + 1);
    return true;
}

static bool scan_range(const char **at, struct item *item)
{
    item->first = item->last = -1;
    if (skip_one_of(at, "*"))
        return true;
    item->first = item->last = number_scan(at);
    if (skip_one_of(at, "-"))
        item->last = number_scan(at);
    *at = source_skip_blanks(*at);
    return item->first >= 0 && item->last >= item->first;
}

/* An item counts the same things as the one before it, unless a ";" separates them. Returns 1 when
 * another item follows, 0 after the last, or -1. */
static int scan_item(const struct source *source, const char **at, struct item *item,
                     struct error *error)
{
    item->start = *at;
    if (skip_one_of(at, "PpSs"))
        item->counts = COUNTS_PACKAGES;
    bool valid = scan_range(at, item);
    if (valid && skip_one_of(at, ":")) {
        item->counts = COUNTS_CORES_OF_PACKAGE;
        item->package = item->first;
        valid = item->first >= 0 && item->last == item->first;
        skip_one_of(at, "Cc");
        valid &= scan_range(at, item);
    }
    if (valid && source_at_end(*at))
        return 0;
    if (valid && (**at == ',' || **at == ';'))
        return 1;
    return source_error(source, valid ? *at : item->start, error,
                        "expected cores such as 0-2,5, or PACKAGE:CORES such as 1:0-2 or 1:*");
}

static int add_item(const struct item *item, const struct node *node, bool threads,
                    hwloc_cpuset_t cpus, struct error *error)
{
    const struct core *cores = node->cores;
    int count = threads ? node->cpu_count : node->core_count;
    const char *thing = threads ? "hardware thread" : "core", *whose = "the job's";
    if (item->counts == COUNTS_PACKAGES) {
        count = node->package_count;
        thing = "package";
    } else if (item->counts == COUNTS_CORES_OF_PACKAGE) {
        if (item->package >= node->package_count)
            return error_set(error, "there is no package %lld; the job's are 0-%d on this host",
                             item->package, node->package_count - 1);
        cores += node->packages[item->package].first_core;
        count = node->packages[item->package].core_count;
        thing = "core";
        whose = "that package's";
    }
    if (item->last >= count)
        return error_set(error, "there is no %s %lld; %s are 0-%d on this host", thing, item->last,
                         whose, count - 1);

    bool all = item->first < 0;
    for (long long i = all ? 0 : item->first; i < (all ? count : item->last + 1); i++) {
        if (item->counts == COUNTS_PACKAGES)
            hwloc_bitmap_or(cpus, cpus, node->packages[i].cpus);
        else if (item->counts == COUNTS_UNITS && threads)
            hwloc_bitmap_set(cpus, node->logical_cpus[i]);
        else
            hwloc_bitmap_or(cpus, cpus, cores[i].cpus);
    }
    return 0;
}

int slot_list_read(const struct source *source, const char *at, const struct node *node,
                   bool threads, hwloc_cpuset_t cpus, struct error *error)
{
    for (struct item item = {0};; skip_one_of(&at, ",;")) {
        int more = scan_item(source, &at, &item, error);
        if (more >= 0 && node && add_item(&item, node, threads, cpus, error) < 0)
            return source_locate(source, item.start, error);
        if (more <= 0)
            return more;
        if (*at == ';')
            item.counts = COUNTS_UNITS;
    }
}
