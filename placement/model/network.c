#include "placement/model/network.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/sets.h"
#include "base/text.h"

enum { PCI_CLASS_ETHERNET = 0x0200, PCI_AMAZON = 0x1d0f, PCI_CRAY = 0x17db };

static const struct {
    const char *name, *libfabric_variable;
} kinds[CARD_KINDS] = {
    [CARD_ETHERNET] = {"Ethernet", "FI_TCP_IFACE"},
    [CARD_ROCE] = {"RoCE", "FI_VERBS_DEVICE_NAME"},
    [CARD_INFINIBAND] = {"InfiniBand", "FI_VERBS_DEVICE_NAME"},
    [CARD_EFA] = {"EFA", "FI_EFA_IFACE"},
    [CARD_SLINGSHOT] = {"Slingshot", "FI_CXI_DEVICE_NAME"},
};

const char *card_kind_name(enum card_kind kind)
{
    return kinds[kind].name;
}

struct card_variables card_variables_of(const struct network_card *card)
{
    const char *in_libfabric = card->kind == CARD_SLINGSHOT ? card->cxi_name : card->name;
    struct card_variables variables = {
        {{"UCX_NET_DEVICES"}, {*in_libfabric ? kinds[card->kind].libfabric_variable : NULL}}};
    snprintf(variables.list[0].value, sizeof variables.list[0].value, card->port ? "%s:%d" : "%s",
             card->name, card->port);
    SET_TEXT(variables.list[1].value, in_libfabric);
    return variables;
}

/* 0 when all are down. A topology that tells no states is taken to have the first one up. */
static int first_active_port(hwloc_obj_t device)
{
    for (int port = 1;; port++) {
        char key[32];
        snprintf(key, sizeof key, "Port%dState", port);
        const char *state = hwloc_obj_get_info_by_name(device, key);
        if (!state || strcmp(state, "4") == 0)
            return state || port == 1 ? port : 0;
    }
}

/* A topology has no node types, so iWARP and usNIC are known by their drivers' names. */
static bool ucx_drives(const char *name)
{
    static const char *const others[] = {"cxgb", "i40iw", "iw", "usnic"};
    for (int i = 0; i < LENGTH(others); i++)
        if (strncmp(name, others[i], strlen(others[i])) == 0)
            return false;
    return true;
}

/* False for a device that is no usable card. */
static bool read_card(hwloc_obj_t device, struct network_card *card)
{
    const struct hwloc_pcidev_attr_s *pci = &device->parent->attr->pcidev;
    if (device->attr->osdev.type == HWLOC_OBJ_OSDEV_OPENFABRICS) {
        card->port = first_active_port(device);
        card->kind = pci->vendor_id == PCI_AMAZON          ? CARD_EFA
                     : pci->class_id == PCI_CLASS_ETHERNET ? CARD_ROCE
                                                           : CARD_INFINIBAND;
        return card->port > 0 && ucx_drives(device->name);
    }
    /* Newer hwloc lists a Slingshot card's cxi device beside its interface. */
    for (hwloc_obj_t twin = device->parent->io_first_child; twin; twin = twin->next_sibling)
        if (twin->name && strncmp(twin->name, "cxi", 3) == 0)
            SET_TEXT(card->cxi_name, twin->name);
    card->kind = pci->vendor_id == PCI_CRAY || *card->cxi_name ? CARD_SLINGSHOT : CARD_ETHERNET;
    return device->attr->osdev.type == HWLOC_OBJ_OSDEV_NETWORK &&
           pci->class_id == PCI_CLASS_ETHERNET && strcmp(device->name, card->cxi_name) != 0;
}

void network_find(struct network *network, hwloc_topology_t topology)
{
    struct network_card *cards = NULL;
    int count = 0;
    for (hwloc_obj_t device = NULL; (device = hwloc_get_next_osdev(topology, device));) {
        struct network_card card = {0};
        if (!device->name || device->parent->type != HWLOC_OBJ_PCI_DEVICE ||
            !read_card(device, &card))
            continue;
        const struct hwloc_pcidev_attr_s *pci = &device->parent->attr->pcidev;
        SET_TEXT(card.name, device->name);
        SET_BUS_ID(card.bus_id, pci);
        card.speed = pci->linkspeed > 0 && pci->linkspeed < 1e6F ? (int)(pci->linkspeed * 8) : 0;
        card.cpus = set_list(hwloc_get_non_io_ancestor_obj(topology, device)->cpuset);
        APPEND(cards, count, card);
    }
    network_adopt(network, topology, cards, network_cards_keep_best(cards, count));
}

static struct card_place locate(struct network_card *card, hwloc_topology_t topology)
{
    struct card_place place = {.bus = -1};
    hwloc_cpuset_t cpus = set_new();
    hwloc_bitmap_list_sscanf(cpus, card->cpus ? card->cpus : "");
    hwloc_bitmap_and(cpus, cpus, hwloc_get_root_obj(topology)->cpuset);
    hwloc_obj_t holder = hwloc_get_obj_covering_cpuset(topology, cpus);
    reach_find(place.reach, topology, holder ? holder->cpuset : NULL);
    hwloc_bitmap_free(cpus);
    free(card->cpus);
    card->cpus = set_list(place.reach[REACH_NEXT_TO]);

    char *end;
    unsigned long domain = strtoul(card->bus_id, &end, 16);
    if (*end == ':')
        place.bus = bus_number(domain, strtoul(end + 1, NULL, 16));
    return place;
}

void network_adopt(struct network *network, hwloc_topology_t topology, struct network_card *cards,
                   int count)
{
    struct card_place *places = NEW(struct card_place, count);
    for (int i = 0; i < count; i++) {
        text_force_utf8(cards[i].name);
        text_force_utf8(cards[i].cxi_name);
        places[i] = locate(&cards[i], topology);
    }
    network_clear(network);
    *network = (struct network){cards, places, count, true};
}

void network_clear(struct network *network)
{
    network_cards_free(network->cards, network->count);
    free(network->places);
    *network = (struct network){0};
}

static int bridges_above_both(const struct gpu *gpu, long long bus)
{
    int count = 0;
    for (int i = 0; i < gpu->bridge_count; i++)
        count += gpu->bridges[i].first <= bus && bus <= gpu->bridges[i].last;
    return count;
}

int network_nearness(const struct network *network, int card, hwloc_const_cpuset_t cpus,
                     const struct gpus *gpus, hwloc_const_bitmap_t own_gpus)
{
    const struct card_place *place = &network->places[card];
    int bridges = 0;
    if (own_gpus)
        FOR_EACH_ID (gpu, own_gpus)
            bridges = MAX(bridges, bridges_above_both(&gpus->list[gpu], place->bus));
    enum card_nearness to_cpus =
        hwloc_bitmap_intersects(place->reach[REACH_NUMA_NODE], cpus) ? NEAR_NUMA_NODE
        : hwloc_bitmap_intersects(place->reach[REACH_SOCKET], cpus)  ? NEAR_SOCKET
                                                                     : NEAR_NOTHING;
    /* Of the cards beside a rank's several GPUs, those near its CPUs come first. */
    return bridges > 0 ? NEAR_GPU + (int)to_cpus * MAX_BRIDGES + bridges : (int)to_cpus;
}
