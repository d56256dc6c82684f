#include "shim/network.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shim/kernel_file.h"
#include "shim/masks.h"

enum nearness { UNUSABLE, ELSEWHERE, SAME_SOCKET, NEAR_PART, NEAR_ALL };

struct search {
    const char *sysfs, *class, *state_file, *up;
    const struct mask *seat, *socket;
};

/* Loopback, bridges and their kin have no hardware. */
static bool usable(const struct search *search, const char *name)
{
    char *state = kernel_file_line("%s/class/%s/%s/%s", search->sysfs, search->class, name,
                                   search->state_file);
    char *hardware =
        kernel_file_line("%s/class/%s/%s/device/uevent", search->sysfs, search->class, name);
    bool up = hardware && state && strcmp(state, search->up) == 0;
    free(state);
    free(hardware);
    return up;
}

static enum nearness nearness_of(const struct search *search, const char *name)
{
    if (*name == '.' || !usable(search, name))
        return UNUSABLE;
    char *list =
        kernel_file_line("%s/class/%s/%s/device/local_cpulist", search->sysfs, search->class, name);
    struct mask *local = mask_for_cpus();
    mask_add_list(local, list ? list : "");
    enum nearness nearness = mask_within(search->seat, local)    ? NEAR_ALL
                             : mask_meets(search->seat, local)   ? NEAR_PART
                             : mask_meets(search->socket, local) ? SAME_SOCKET
                                                                 : ELSEWHERE;
    free(local);
    free(list);
    return nearness;
}

static char *search_class(const struct search *search, int turn)
{
    char *folder;
    if (asprintf(&folder, "%s/class/%s", search->sysfs, search->class) < 0)
        return NULL;
    struct dirent **devices = NULL;
    int count = scandir(folder, &devices, NULL, versionsort), equals = 0;
    free(folder);

    /* Move the nearest devices to the front. */
    enum nearness best = ELSEWHERE;
    for (int i = 0; i < count; i++) {
        struct dirent *device = devices[i];
        enum nearness nearness = nearness_of(search, device->d_name);
        if (nearness < best)
            continue;
        equals = nearness > best ? 0 : equals;
        best = nearness;
        devices[i] = devices[equals];
        devices[equals++] = device;
    }
    char *name = equals > 0 ? strdup(devices[turn % equals]->d_name) : NULL;
    while (count > 0)
        free(devices[--count]);
    free(devices);
    return name;
}

char *network_nearest(const char *sysfs, const char *cpus, int turn)
{
    struct mask *seat = mask_for_cpus(), *socket = mask_for_cpus();
    char *siblings = kernel_file_line("%s/devices/system/cpu/cpu%ld/topology/core_siblings_list",
                                      sysfs, strtol(cpus, NULL, 10));
    mask_add_list(seat, cpus);
    mask_add_list(socket, siblings ? siblings : "");
    free(siblings);

    char *name = search_class(
        &(struct search){sysfs, "infiniband", "ports/1/state", "4: ACTIVE", seat, socket}, turn);
    if (!name)
        name = search_class(&(struct search){sysfs, "net", "operstate", "up", seat, socket}, turn);
    free(seat);
    free(socket);
    return name;
}
