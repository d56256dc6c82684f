#include "shim/network.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shim/kernel_file.h"
#include "shim/masks.h"

/* The numbers that start the kernel's files node_type and state. */
enum { NODE_IWARP = 4, NODE_USNIC_UDP = 6, NODE_UNSPECIFIED = 7, PORT_ACTIVE = 4 };

/* Each takes over a line of kernel_file_line. */
static long take_number(char *line)
{
    long number = line ? strtol(line, NULL, 10) : -1;
    free(line);
    return number;
}

static bool take_word(char *line, const char *word)
{
    bool same = line && strcmp(line, word) == 0;
    free(line);
    return same;
}

static bool read_verbs_device(const char *folder, struct network_card *card)
{
    /* UCX drives neither iWARP nor usNIC. */
    long type = take_number(kernel_file_line("%s/node_type", folder)), state;
    if (type >= NODE_IWARP && type <= NODE_USNIC_UDP)
        return false;
    do
        state = take_number(kernel_file_line("%s/ports/%d/state", folder, ++card->port));
    while (state >= 0 && state != PORT_ACTIVE);

    card->speed = (int)take_number(kernel_file_line("%s/ports/%d/rate", folder, card->port));
    if (type == NODE_UNSPECIFIED)
        card->kind = CARD_EFA;
    else if (take_word(kernel_file_line("%s/ports/%d/link_layer", folder, card->port), "Ethernet"))
        card->kind = CARD_ROCE;
    else
        card->kind = CARD_INFINIBAND;
    return state == PORT_ACTIVE;
}

static bool read_interface(const char *folder, struct network_card *card)
{
    if (!take_word(kernel_file_line("%s/operstate", folder), "up"))
        return false;
    card->speed = (int)take_number(kernel_file_line("%s/speed", folder));

    /* hsn0 need not be cxi0. */
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/device/cxi", folder);
    DIR *cxi = opendir(path);
    for (struct dirent *entry; cxi && (entry = readdir(cxi));)
        if (*entry->d_name != '.')
            snprintf(card->cxi_name, sizeof card->cxi_name, "%.15s", entry->d_name);
    if (cxi)
        closedir(cxi);
    card->kind = *card->cxi_name ? CARD_SLINGSHOT : CARD_ETHERNET;
    return true;
}

/* The card is the nearest PCI device above: virtio, for one, puts a device of its own between. */
static void read_place(const char *folder, struct network_card *card)
{
    for (int up = 0; up < 2 && !card->cpus; up++) {
        char link[PATH_MAX], *device = NULL;
        snprintf(link, sizeof link, "%s/device%s", folder, up ? "/.." : "");
        card->cpus = kernel_file_line("%s/local_cpulist", link);
        if (card->cpus && (device = realpath(link, NULL)) && strchr(basename(device), ':'))
            snprintf(card->bus_id, sizeof card->bus_id, "%.23s", basename(device));
        free(device);
    }
}

static void read_class(const char *sysfs, const char *class,
                       bool (*read_card)(const char *, struct network_card *),
                       struct network_card **cards, int *count)
{
    char folder[PATH_MAX / 2];
    snprintf(folder, sizeof folder, "%s/class/%s", sysfs, class);
    DIR *devices = opendir(folder);
    for (struct dirent *entry; devices && (entry = readdir(devices));) {
        struct network_card card = {0}, *more;
        snprintf(card.name, sizeof card.name, "%.63s", entry->d_name);
        snprintf(folder, sizeof folder, "%s/class/%s/%s", sysfs, class, card.name);
        /* Loopback, bridges and their kin have no hardware. */
        char *hardware = *card.name == '.' ? NULL : kernel_file_line("%s/device/uevent", folder);
        if (hardware && read_card(folder, &card) &&
            (more = reallocarray(*cards, *count + 1, sizeof card))) {
            card.speed = card.speed > 0 ? card.speed : 0;
            read_place(folder, &card);
            *cards = more;
            more[(*count)++] = card;
        }
        free(hardware);
    }
    if (devices)
        closedir(devices);
}

struct network_card *network_read_cards(const char *sysfs, int *count)
{
    struct network_card *cards = NULL;
    *count = 0;
    read_class(sysfs, "infiniband", read_verbs_device, &cards, count);
    read_class(sysfs, "net", read_interface, &cards, count);
    *count = network_cards_keep_best(cards, *count);
    return cards;
}

static bool list_meets(const char *list, const struct mask *cpus, struct mask *scratch)
{
    mask_clear(scratch);
    return list && mask_add_list(scratch, list) && mask_meets(scratch, cpus);
}

/* Fills in a column of the table for network_cards_share. A card whose place is unknown is as near
 * as any. */
static void measure(const char *sysfs, const struct network_card *card, const char *const *seats,
                    int ranks, int *column, size_t stride)
{
    struct mask *seat = mask_for_cpus(), *scratch = mask_for_cpus();
    bool placed = card->cpus && *card->cpus;
    char *socket = kernel_file_line("%s/devices/system/cpu/cpu%ld/topology/core_siblings_list",
                                    sysfs, placed ? strtol(card->cpus, NULL, 10) : 0);
    for (int rank = 0; rank < ranks; rank++) {
        mask_clear(seat);
        mask_add_list(seat, seats[rank]);
        column[rank * stride] = !placed || list_meets(card->cpus, seat, scratch) ? NEAR_NUMA_NODE
                                : list_meets(socket, seat, scratch)              ? NEAR_SOCKET
                                                                                 : NEAR_NOTHING;
    }
    free(socket);
    free(seat);
    free(scratch);
}

char *network_nearest(const char *sysfs, const char *const *seats, int ranks, int local_rank)
{
    int count;
    struct network_card *cards = network_read_cards(sysfs, &count);
    int *nearness = count ? calloc(ranks, count * sizeof *nearness) : NULL;
    int *chosen = calloc(ranks, sizeof *chosen);
    for (int i = 0; nearness && i < count; i++)
        measure(sysfs, &cards[i], seats, ranks, nearness + i, count);
    char *name = nearness && chosen && network_cards_share(cards, count, nearness, ranks, chosen)
                     ? strdup(cards[chosen[local_rank]].name)
                     : NULL;
    free(nearness);
    free(chosen);
    network_cards_free(cards, count);
    return name;
}
