#include "shim/chart.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_whole(const struct chart *chart, size_t bytes)
{
    return chart->magic == CHART_MAGIC && chart->bytes == bytes &&
           chart->size <= (bytes - sizeof *chart) / sizeof *chart->ranks;
}

const struct chart *chart_map(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return NULL;
    struct stat status;
    struct chart *chart = MAP_FAILED;
    if (fstat(file, &status) == 0 && status.st_size >= (off_t)sizeof *chart)
        chart = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (chart == MAP_FAILED)
        return NULL;
    if (is_whole(chart, status.st_size))
        return chart;
    munmap(chart, status.st_size);
    return NULL;
}

const void *chart_at(const struct chart *chart, chart_ref ref)
{
    return ref > 0 && ref < chart->bytes ? (const char *)chart + ref : NULL;
}

static bool holds(const struct chart *chart, int rank)
{
    return chart && rank >= 0 && (uint32_t)rank < chart->size;
}

const struct chart_place *chart_place(const struct chart *chart, int rank)
{
    return holds(chart, rank) ? chart_at(chart, chart->ranks[rank].place) : NULL;
}

const struct chart_host *chart_host(const struct chart *chart, int rank)
{
    return holds(chart, rank) ? chart_at(chart, chart->ranks[rank].host) : NULL;
}
