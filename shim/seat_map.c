#include "shim/seat_map.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_whole(const struct seat_map *seat_map, size_t bytes)
{
    return seat_map->magic == SEAT_MAP_MAGIC && seat_map->bytes == bytes &&
           seat_map->size <= (bytes - sizeof *seat_map) / sizeof *seat_map->ranks;
}

const struct seat_map *seat_map_open(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return NULL;
    struct stat status;
    struct seat_map *seat_map = MAP_FAILED;
    if (fstat(file, &status) == 0 && status.st_size >= (off_t)sizeof *seat_map)
        seat_map = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (seat_map == MAP_FAILED)
        return NULL;
    if (is_whole(seat_map, status.st_size))
        return seat_map;
    munmap(seat_map, status.st_size);
    return NULL;
}

void seat_map_close(const struct seat_map *seat_map)
{
    if (seat_map)
        munmap((void *)seat_map, seat_map->bytes);
}

const void *seat_map_at(const struct seat_map *seat_map, seat_map_ref ref)
{
    return ref > 0 && ref < seat_map->bytes ? (const char *)seat_map + ref : NULL;
}

static bool holds(const struct seat_map *seat_map, int rank)
{
    return seat_map && rank >= 0 && (uint32_t)rank < seat_map->size;
}

const struct seat_map_place *seat_map_place(const struct seat_map *seat_map, int rank)
{
    return holds(seat_map, rank) ? seat_map_at(seat_map, seat_map->ranks[rank].place) : NULL;
}

const struct seat_map_host *seat_map_host(const struct seat_map *seat_map, int rank)
{
    return holds(seat_map, rank) ? seat_map_at(seat_map, seat_map->ranks[rank].host) : NULL;
}
