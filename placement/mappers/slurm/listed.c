#include "base/sets.h"
#include "placement/mappers/slurm/layout.h"

static int take_cpus(const struct node *node, hwloc_const_bitmap_t listed, hwloc_cpuset_t cpus,
                     struct error *error)
{
    FOR_EACH_ID (cpu, listed)
        if (!hwloc_bitmap_isset(node->cpus, cpu))
            return error_set(error, "--cpu-bind names CPU %d, which %s; choose among %s", cpu,
                             node_cpu_absence(node, cpu), set_brief(node->cpus).text);
    hwloc_bitmap_copy(cpus, listed);
    return 0;
}

static int take_domains(const struct node *node, hwloc_const_bitmap_t listed, hwloc_cpuset_t cpus,
                        struct error *error)
{
    hwloc_bitmap_t known = set_new();
    for (const struct domain *domain = node->domains; domain != node->domains + node->domain_count;
         domain++) {
        hwloc_bitmap_set(known, domain->id);
        if (hwloc_bitmap_isset(listed, domain->id))
            hwloc_bitmap_or(cpus, cpus, domain->cpus);
    }
    int status = 0;
    if (!hwloc_bitmap_isincluded(listed, known))
        status =
            error_set(error, "--cpu-bind names NUMA nodes %s, but only %s have CPUs for the job",
                      set_brief(listed).text, set_brief(known).text);
    hwloc_bitmap_free(known);
    return status;
}

int layout_listed(const struct step *step, const struct node *node, int ranks,
                  struct set_pool *pool, hwloc_const_cpuset_t *cpus, struct error *error)
{
    int status = 0;
    hwloc_cpuset_t seat = set_new();
    for (int rank = 0, cpu = -1; rank < ranks && status == 0; rank++) {
        hwloc_bitmap_zero(seat);
        if (step->bind == BIND_MAP) {
            status = take_cpus(node, id_map_at(&step->bind_map, rank), seat, error);
        } else if (step->bind == BIND_MAP_DOMAINS) {
            status = take_domains(node, id_map_at(&step->bind_map, rank), seat, error);
        } else if (step->bind == BIND_RANK_DOMAIN) {
            hwloc_bitmap_copy(seat, node->domains[rank % node->domain_count].cpus);
        } else {
            /* In the kernel's order, not the topology's. */
            cpu = hwloc_bitmap_next(node->cpus, cpu == hwloc_bitmap_last(node->cpus) ? -1 : cpu);
            hwloc_bitmap_set(seat, cpu);
        }
        cpus[rank] = set_pool_share(pool, seat);
    }
    hwloc_bitmap_free(seat);
    return status;
}
