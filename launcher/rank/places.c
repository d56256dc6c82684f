#include "launcher/rank/places.h"

#include <stdlib.h>

#include "base/sets.h"
#include "placement/mappers/slurm/multi_prog.h"

/* A small number for the thing of a scope that a seat is in; or -1. */
static int thing_of(const struct node *node, const struct binding *binding,
                    enum rankseat_scope scope)
{
    int cpu = hwloc_bitmap_first(binding->cpus);
    for (int i = 0; scope == RANKSEAT_PACKAGE && i < node->package_count; i++)
        if (hwloc_bitmap_isset(node->packages[i].cpus, cpu))
            return i;
    for (int i = 0; scope == RANKSEAT_NUMA && i < node->domain_count; i++)
        if (hwloc_bitmap_isset(node->domains[i].cpus, cpu))
            return i;
    if (scope == RANKSEAT_GPU)
        return binding->gpus ? hwloc_bitmap_first(binding->gpus) : -1;
    return 0;
}

static void share_out(const struct roster *roster, enum rankseat_scope scope,
                      struct seat_map_place *places)
{
    const struct node *node = plan_node(roster->plan, roster->ranks[0]);
    struct seat_map_share *things =
        NEW(struct seat_map_share, node->cpu_count + node->machine->gpus.count);
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < roster->count; i++) {
            int thing = thing_of(node, roster_seat(roster, i)->binding, scope);
            if (thing < 0)
                continue;
            struct seat_map_share *own = &places[i].shares[scope];
            if (pass == 0 && (own->index = things[thing].count++) == 0)
                things[thing].leader = i;
            own->leader = things[thing].leader;
            own->count = things[thing].count;
        }
    }
    free(things);
}

static char *list_bus_ids(const struct node *node, hwloc_const_bitmap_t gpus)
{
    struct text list;
    FILE *out = text_open(&list);
    if (gpus)
        FOR_EACH_ID (gpu, gpus)
            fprintf(out, "%s%s", gpu == hwloc_bitmap_first(gpus) ? "" : ",",
                    node->machine->gpus.list[gpu].bus_id);
    return text_close(&list);
}

static char *start_folder(const char *of_job, const char *of_app)
{
    if (of_job && of_app && *of_app != '/')
        return alloc_printf("%s/%s", of_job, of_app);
    return of_app || of_job ? alloc_string(of_app ? of_app : of_job) : NULL;
}

static void describe(struct seat_map_buffer *pages, const struct roster *roster, int local_rank,
                     const char *folder, struct seat_map_place *place)
{
    int rank = roster->ranks[local_rank];
    const struct seat *seat = plan_seat(roster->plan, rank);
    const struct node *node = plan_node(roster->plan, rank);
    place->cpus = seat_map_take_text(pages, set_list(seat->binding->cpus));
    place->numa_nodes = seat_map_take_text(pages, plan_numa_nodes(roster->plan, rank));
    place->gpus = seat_map_take_text(pages, set_spell_out(seat->binding->gpus));
    place->gpu_bus_ids = seat_map_take_text(pages, list_bus_ids(node, seat->binding->gpus));
    place->folder = seat_map_take_text(
        pages, start_folder(folder, plan_app_setting(roster->plan, seat->app)->folder));

    struct words words = {0};
    variables_of_place(roster, local_rank, &words);
    place->variables = seat_map_take_list(pages, &words);
    if (plan_request(roster->plan)->multi_prog)
        multi_prog_command(plan_request(roster->plan), seat->app, rank, &words);
    else if (plan_app(roster->plan, seat->app)->count > 0)
        words_add_copies(&words, plan_app(roster->plan, seat->app)->list);
    place->command = seat_map_take_list(pages, &words);
}

void places_store(struct seat_map_buffer *pages, const struct roster *roster, const char *folder,
                  seat_map_ref *places)
{
    struct seat_map_place *drafts = NEW(struct seat_map_place, roster->count);
    for (int scope = 0; scope < SEAT_MAP_SCOPES; scope++)
        share_out(roster, scope, drafts);
    for (int i = 0; i < roster->count; i++) {
        describe(pages, roster, i, folder, &drafts[i]);
        places[i] = seat_map_store(pages, &drafts[i], sizeof drafts[i]);
    }
    free(drafts);
}

bool places_alike(const struct roster *one, const struct roster *other)
{
    if (one->count != other->count || plan_request(one->plan)->multi_prog ||
        plan_node(one->plan, one->ranks[0]) != plan_node(one->plan, other->ranks[0]))
        return false;
    int set_offset = roster_seat(one, 0)->resource_set - roster_seat(other, 0)->resource_set;
    for (int i = 0; i < one->count; i++) {
        const struct seat *mine = roster_seat(one, i), *theirs = roster_seat(other, i);
        bool set_matters = mine->binding->set_cpus != mine->binding->cpus;
        if (mine->binding != theirs->binding || mine->app != theirs->app ||
            (set_matters && mine->resource_set - theirs->resource_set != set_offset))
            return false;
    }
    return true;
}
