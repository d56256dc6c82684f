#include "moab/inventory.h"

#include <stdlib.h>

#include "base/numbers.h"
#include "base/sets.h"
#include "moab/message.h"

char *inventory_encode(const struct node *node, bool threads_are_processors)
{
    struct words message = message_create("stock");
    for (const struct core *core = node->cores; core < node->cores + node->core_count; core++) {
        char *list = set_list(core->cpus);
        if (!threads_are_processors)
            message_printf(&message, "processor", "%d:%s", core->domain, list);
        else
            FOR_EACH_ID (cpu, core->cpus)
                message_printf(&message, "processor", "%d:%d", core->domain, cpu);
        free(list);
    }
    const struct gpus *gpus = &node->machine->gpus;
    for (int i = 0; i < gpus->count; i++) {
        char *list = set_list(gpus->list[i].reach[REACH_NUMA_NODE]);
        message_add(&message, "gpu", list);
        free(list);
    }
    char *line = message_encode(&message);
    words_clear(&message);
    return line;
}

static hwloc_cpuset_t read_cpus(const char *list)
{
    hwloc_cpuset_t cpus = set_new();
    hwloc_bitmap_list_sscanf(cpus, list);
    return cpus;
}

struct inventory inventory_decode(const char *line)
{
    struct words message = message_decode(line);
    struct inventory inventory = {0};
    const char *text;
    for (int i = 0; (text = message_next(&message, "processor", &i));) {
        int domain = (int)number_scan(&text);
        APPEND(inventory.processors, inventory.processor_count,
               (struct processor){domain, read_cpus(text + (*text == ':'))});
    }
    for (int i = 0; (text = message_next(&message, "gpu", &i));)
        APPEND(inventory.gpus, inventory.gpu_count, read_cpus(text));
    words_clear(&message);
    return inventory;
}

void inventory_clear(struct inventory *inventory)
{
    for (int i = 0; i < inventory->processor_count; i++)
        hwloc_bitmap_free(inventory->processors[i].cpus);
    for (int i = 0; i < inventory->gpu_count; i++)
        hwloc_bitmap_free(inventory->gpus[i]);
    free(inventory->processors);
    free(inventory->gpus);
    *inventory = (struct inventory){0};
}

struct usage usage_create(void)
{
    return (struct usage){set_new(), set_new(), set_new()};
}

void usage_clear(struct usage *usage)
{
    hwloc_bitmap_free(usage->cpus);
    hwloc_bitmap_free(usage->lent);
    hwloc_bitmap_free(usage->gpus);
    *usage = (struct usage){0};
}

/* The processors that touch no CPU of taken, and some CPU of within, if that is given. */
static int count_free(const struct inventory *inventory, hwloc_const_cpuset_t taken,
                      hwloc_const_cpuset_t within)
{
    int count = 0;
    for (int i = 0; i < inventory->processor_count; i++)
        count += !hwloc_bitmap_intersects(inventory->processors[i].cpus, taken) &&
                 (!within || hwloc_bitmap_intersects(inventory->processors[i].cpus, within));
    return count;
}

int inventory_free_processors(const struct inventory *inventory, const struct usage *held)
{
    return count_free(inventory, held->cpus, NULL);
}

int inventory_free_gpus(const struct inventory *inventory, const struct usage *held)
{
    int count = 0;
    for (int gpu = 0; gpu < inventory->gpu_count; gpu++)
        count += !hwloc_bitmap_isset(held->gpus, gpu);
    return count;
}

/* First a GPU with enough free processors beside it, then its neighbours. */
static void choose_gpus(const struct inventory *inventory, const struct usage *held, int processors,
                        int gpus, hwloc_bitmap_t chosen, hwloc_cpuset_t beside)
{
    for (int wanted = gpus; wanted > 0; wanted--) {
        int best = -1, best_score = -1;
        for (int gpu = 0; gpu < inventory->gpu_count; gpu++) {
            if (hwloc_bitmap_isset(held->gpus, gpu) || hwloc_bitmap_isset(chosen, gpu))
                continue;
            int near = count_free(inventory, held->cpus, inventory->gpus[gpu]);
            int score = 2 * (near < processors ? near : processors) +
                        hwloc_bitmap_intersects(inventory->gpus[gpu], beside);
            if (score > best_score) {
                best = gpu;
                best_score = score;
            }
        }
        if (best < 0)
            return;
        hwloc_bitmap_set(chosen, best);
        hwloc_bitmap_or(beside, beside, inventory->gpus[best]);
    }
}

struct choice {
    const struct inventory *inventory;
    hwloc_cpuset_t taken, chosen;
    int wanted;
};

static void take_within(struct choice *choice, hwloc_const_cpuset_t within, int most)
{
    for (int i = 0; i < choice->inventory->processor_count && most > 0 && choice->wanted > 0; i++) {
        hwloc_const_cpuset_t cpus = choice->inventory->processors[i].cpus;
        if (hwloc_bitmap_intersects(cpus, choice->taken) || !hwloc_bitmap_intersects(cpus, within))
            continue;
        hwloc_bitmap_or(choice->taken, choice->taken, cpus);
        hwloc_bitmap_or(choice->chosen, choice->chosen, cpus);
        choice->wanted--;
        most--;
    }
}

/* The fullest NUMA node that has room for all that are wanted, which leaves whole ones to later
 * jobs; or else the emptiest. False when nothing is free. */
static bool find_domain(const struct choice *choice, hwloc_cpuset_t best)
{
    const struct inventory *inventory = choice->inventory;
    hwloc_cpuset_t domain = set_new(), seen = set_new();
    int best_room = 0;
    for (int first = 0; first < inventory->processor_count; first++) {
        if (hwloc_bitmap_intersects(inventory->processors[first].cpus, seen))
            continue;
        hwloc_bitmap_zero(domain);
        for (int i = first; i < inventory->processor_count; i++)
            if (inventory->processors[i].domain == inventory->processors[first].domain)
                hwloc_bitmap_or(domain, domain, inventory->processors[i].cpus);
        hwloc_bitmap_or(seen, seen, domain);

        int room = count_free(inventory, choice->taken, domain);
        if (best_room < choice->wanted ? room > best_room
                                       : room >= choice->wanted && room < best_room) {
            best_room = room;
            hwloc_bitmap_copy(best, domain);
        }
    }
    hwloc_bitmap_free(domain);
    hwloc_bitmap_free(seen);
    return best_room > 0;
}

static void take_processors(struct choice *choice, hwloc_const_bitmap_t gpus)
{
    /* One beside each GPU in turn, so that no GPU is left without. */
    for (int before = 0; choice->wanted != before;) {
        before = choice->wanted;
        FOR_EACH_ID (gpu, gpus)
            take_within(choice, choice->inventory->gpus[gpu], 1);
    }
    hwloc_cpuset_t domain = set_new();
    while (choice->wanted > 0 && find_domain(choice, domain))
        take_within(choice, domain, choice->wanted);
    hwloc_bitmap_free(domain);
}

int inventory_choose(const struct inventory *inventory, const struct usage *held, int processors,
                     int gpus, struct usage *chosen, struct error *error)
{
    if (processors > inventory_free_processors(inventory, held))
        return error_set(error, "the job needs %d processor%s, and %d of %d are free", processors,
                         plural(processors), inventory_free_processors(inventory, held),
                         inventory->processor_count);
    if (gpus > inventory_free_gpus(inventory, held))
        return error_set(error, "the job needs %d GPU%s, and %d of %d are free", gpus, plural(gpus),
                         inventory_free_gpus(inventory, held), inventory->gpu_count);

    hwloc_cpuset_t beside = set_new();
    choose_gpus(inventory, held, processors, gpus, chosen->gpus, beside);
    hwloc_bitmap_free(beside);

    struct choice choice = {inventory, set_new(), chosen->cpus, processors};
    hwloc_bitmap_or(choice.taken, held->cpus, held->lent);
    take_processors(&choice, chosen->gpus);
    hwloc_bitmap_or(choice.taken, held->cpus, chosen->cpus);
    take_processors(&choice, chosen->gpus);
    hwloc_bitmap_free(choice.taken);
    return 0;
}
