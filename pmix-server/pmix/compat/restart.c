#include "pmix-server/pmix/compat/restart.h"

#include <link.h>
#include <string.h>

#include "base/alloc.h"

static struct {
    char *start, *copy;
    size_t size;
} data;

/* Its last writable segment, without the part that the loader has made read-only. */
static int find_data(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    if (strncmp(basename(object->dlpi_name), "libpmix.so", strlen("libpmix.so")) != 0)
        return 0;
    size_t start = 0, end = 0;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        size_t from = segment->p_vaddr, to = from + segment->p_memsz;
        if (segment->p_type == PT_GNU_RELRO && to > start)
            start = to;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W) {
            start = from > start ? from : start;
            end = to;
        }
    }
    data.start = (char *)(object->dlpi_addr + start); // NOLINT(performance-no-int-to-ptr)
    data.size = end > start ? end - start : 0;
    return 1;
}

void restart_reset_libpmix(void)
{
    if (data.copy)
        memcpy(data.start, data.copy, data.size);
    else if (dl_iterate_phdr(find_data, NULL))
        data.copy = memcpy(alloc_zeroed(1, data.size), data.start, data.size);
}
