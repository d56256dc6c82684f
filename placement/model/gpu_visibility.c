#include "placement/model/gpu_visibility.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/sets.h"
#include "base/text.h"
#include "placement/model/request.h"
#include "shim/gpu_visibility.h"

hwloc_bitmap_t gpus_of_mps_daemon(const struct plan *plan, int rank)
{
    const struct seat *seat = plan_seat(plan, rank);
    const struct gpu *gpus = plan_node(plan, rank)->machine->gpus.list;
    enum mps_scope scope = plan_request(plan)->gpus.mps;
    int own = scope && seat->binding->gpus ? hwloc_bitmap_first(seat->binding->gpus) : -1;

    hwloc_bitmap_t served = set_new();
    if (own < 0 || gpus[own].vendor != GPU_NVIDIA)
        return served;
    FOR_EACH_ID (gpu, plan_gpus_on(plan, seat->host))
        if (gpus[gpu].vendor == GPU_NVIDIA &&
            (scope == MPS_PER_HOST || gpu == own ||
             (scope == MPS_PER_SOCKET && gpus[gpu].socket == gpus[own].socket)))
            hwloc_bitmap_set(served, gpu);
    return served;
}

/* Intel's runtime takes an empty mask for no mask, and skips an entry that names nothing. */
#define NO_INTEL_GPU "9999"

/* The GPUs of one vendor that a process is to see. */
struct view {
    const struct gpus *gpus;
    enum gpu_vendor vendor;
    hwloc_const_bitmap_t own, peers; /* in this order; peers may be NULL */
    hwloc_const_bitmap_t served;     /* by its MPS daemon; may be NULL */
    enum intel_hierarchy hierarchy;
    hwloc_const_bitmap_t tiles; /* of each of Intel's cards; NULL or empty for all */
    const int *first;           /* before all those, in this order */
    int first_count;
};

enum spelling { AS_DEVICE, AS_UUID, AS_ALL_NAMES, AS_CARDS, AS_TILES };

static int count_before(hwloc_const_bitmap_t set, int member)
{
    int count = 0;
    FOR_EACH_ID (other, set)
        count += other < member;
    return count;
}

static bool counts_tiles(const struct view *view)
{
    return view->hierarchy ? view->hierarchy == HIERARCHY_TILES : view->gpus->counts_tiles;
}

/* An MPS daemon numbers the GPUs that it serves from 0, but a client that misses its daemon goes
 * on without it. A UUID holds either way. */
static void write_gpu(const struct view *view, int number, enum spelling spelling, FILE *out)
{
    const struct gpu *gpu = &view->gpus->list[number];
    bool is_served = view->served && hwloc_bitmap_isset(view->served, number),
         has_uuid = view->gpus->from_drivers && *gpu->uuid,
         other_hierarchy = spelling == (view->gpus->counts_tiles ? AS_CARDS : AS_TILES);
    char index[sizeof "-2147483648"] = "";
    if (is_served)
        snprintf(index, sizeof index, "%d", count_before(view->served, number));

    if (has_uuid && (is_served || spelling == AS_UUID))
        fputs(gpu->uuid, out);
    else if (is_served && isdigit((unsigned char)*gpu->device))
        fputs(index, out);
    else
        fputs(other_hierarchy && *gpu->other_name ? gpu->other_name : gpu->device, out);
    if (spelling != AS_ALL_NAMES)
        return;
    if (is_served || *gpu->other_name)
        fprintf(out, "|%s", is_served ? index : gpu->other_name);
    if (has_uuid)
        fprintf(out, "|%s%s", strchr(gpu->uuid, '-') ? "" : "GPU-", gpu->uuid);
}

static void write_tiles(const struct view *view, const struct gpu *card, enum spelling spelling,
                        FILE *out)
{
    FOR_EACH_ID (tile, view->tiles) {
        fputs(tile == hwloc_bitmap_first(view->tiles) ? "" : ",", out);
        if (spelling == AS_TILES)
            fprintf(out, "%d", card->first_tile + tile);
        else
            fprintf(out, "%d.%d", card->index, tile);
    }
}

static char *spell(const struct view *view, enum spelling spelling)
{
    struct text list;
    FILE *out = text_open(&list);
    for (int i = 0; i < view->first_count; i++) {
        fputs(i > 0 ? "," : "", out);
        write_gpu(view, view->first[i], spelling, out);
    }
    const hwloc_const_bitmap_t parts[] = {view->own, view->peers};
    for (int part = 0; part < LENGTH(parts) && parts[part]; part++) {
        for (int i = 0; i < view->gpus->count; i++) {
            if (view->gpus->list[i].vendor != view->vendor || !hwloc_bitmap_isset(parts[part], i))
                continue;
            fputs(ftell(out) > 0 ? "," : "", out);
            if (view->tiles && !hwloc_bitmap_iszero(view->tiles))
                write_tiles(view, &view->gpus->list[i], spelling, out);
            else
                write_gpu(view, i, spelling, out);
        }
    }
    if (view->vendor == GPU_INTEL && view->gpus->sought && ftell(out) == 0)
        fputs(NO_INTEL_GPU, out);
    return text_close(&list);
}

char *gpu_device_list(const struct gpus *gpus, hwloc_const_bitmap_t chosen, enum gpu_vendor vendor)
{
    return spell(&(struct view){gpus, vendor, chosen}, AS_UUID);
}

static struct gpu_variable list_variable(const struct view *view)
{
    const char *name = gpu_vendor_variable(view->vendor);
    if (view->vendor != GPU_INTEL)
        return (struct gpu_variable){name, spell(view, AS_DEVICE), spell(view, AS_ALL_NAMES)};
    char *cards = spell(view, AS_CARDS), *tiles = spell(view, AS_TILES);
    struct gpu_variable variable = {name, counts_tiles(view) ? tiles : cards,
                                    alloc_printf("%s/%s", cards, tiles)};
    free(counts_tiles(view) ? cards : tiles);
    return variable;
}

/* Where nobody has looked, any vendor's may be there. */
static bool may_have(const struct gpus *gpus, enum gpu_vendor vendor)
{
    for (int i = 0; i < gpus->count; i++)
        if (gpus->list[i].vendor == vendor)
            return true;
    return !gpus->sought;
}

static void add(struct gpu_variables *variables, const char *name, const char *value)
{
    variables->list[variables->count++] =
        (struct gpu_variable){name, value ? alloc_string(value) : NULL};
}

static void add_vendor(struct gpu_variables *variables, const struct view *view, bool with_list)
{
    const struct gpus *gpus = view->gpus;
    if (with_list)
        variables->list[variables->count++] = list_variable(view);
    else
        add(variables, gpu_vendor_variable(view->vendor), NULL);
    if (!gpus->sought || (view->vendor == GPU_INTEL && counts_tiles(view)))
        return;
    if (view->vendor == GPU_NVIDIA) {
        add(variables, "CUDA_DEVICE_ORDER", "PCI_BUS_ID");
    } else if (view->vendor == GPU_INTEL) {
        add(variables, GPU_INTEL_HIERARCHY, "COMPOSITE");
        /* That would put integrated graphics first, but only where the runtime drives them. */
        if (!gpus->integrated)
            add(variables, "ZE_ENABLE_PCI_ID_DEVICE_ORDER", "1");
    } else {
        /* HIP would apply any of these to what ROCr has left. */
        add(variables, GPU_LIST_HIP, NULL);
        add(variables, GPU_LIST_OPENCL, NULL);
        if (!may_have(gpus, GPU_NVIDIA))
            add(variables, gpu_vendor_variable(GPU_NVIDIA), NULL);
    }
}

/* Each rank's pick at the place of its local rank, and then the rest, which go into others. */
static void order_by_local_rank(struct view *view, const struct plan *plan, const struct seat *seat,
                                hwloc_bitmap_t others)
{
    const int *picks = plan_picked_gpus(plan, seat->host);
    int own = picks[seat->local_rank];
    if (own < 0 || view->gpus->list[own].vendor != view->vendor)
        return;
    hwloc_bitmap_copy(others, plan_gpus_on(plan, seat->host));
    while (view->first_count < plan_ranks_on(plan, seat->host) && picks[view->first_count] >= 0)
        hwloc_bitmap_clr(others, picks[view->first_count++]);
    view->first = picks;
    view->own = others;
    view->peers = NULL;
}

static void add_for_rank(struct gpu_variables *variables, const struct plan *plan, int rank,
                         enum gpu_vendor vendor)
{
    const struct gpu_request *request = &plan_request(plan)->gpus;
    const struct seat *seat = plan_seat(plan, rank);
    hwloc_bitmap_t served = gpus_of_mps_daemon(plan, rank), peers = set_new();
    bool under_mps = vendor == GPU_NVIDIA && !hwloc_bitmap_iszero(served);
    /* Intel's runtime ignores the order of a mask, so there all ranks would take the first peer. */
    if (request->reordered && vendor != GPU_INTEL && !hwloc_bitmap_iszero(seat->binding->gpus))
        hwloc_bitmap_andnot(peers, under_mps ? served : plan_gpus_on(plan, seat->host),
                            seat->binding->gpus);

    const struct gpus *gpus = &plan_node(plan, rank)->machine->gpus;
    struct view view = {gpus, vendor, seat->binding->gpus, peers, served, request->hierarchy};
    if (request->bind_tiles.count > 0)
        view.tiles = id_map_at(&request->bind_tiles, seat->local_rank);
    if (request->by_local_rank)
        order_by_local_rank(&view, plan, seat, peers);
    add_vendor(variables, &view, !(under_mps && request->mps_alone_hides));
    hwloc_bitmap_free(served);
    hwloc_bitmap_free(peers);
}

struct gpu_variables gpu_variables_of(const struct plan *plan, int rank)
{
    const struct gpus *gpus = &plan_node(plan, rank)->machine->gpus;
    struct gpu_variables variables = {0};
    for (int vendor = 0; vendor < GPU_VENDOR_COUNT; vendor++)
        if (plan_seat(plan, rank)->binding->gpus && may_have(gpus, vendor))
            add_for_rank(&variables, plan, rank, vendor);
    return variables;
}

struct gpu_variables gpu_variables_showing(const struct gpus *gpus, hwloc_const_bitmap_t chosen)
{
    struct gpu_variables variables = {0};
    for (int vendor = 0; vendor < GPU_VENDOR_COUNT; vendor++)
        if (may_have(gpus, vendor))
            add_vendor(&variables, &(struct view){gpus, vendor, chosen}, true);
    return variables;
}

void gpu_variables_clear(struct gpu_variables *variables)
{
    while (variables->count > 0) {
        free(variables->list[--variables->count].value);
        free(variables->list[variables->count].names);
    }
}
