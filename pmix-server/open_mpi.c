#include "pmix-server/open_mpi.h"

#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>

#include "base/sets.h"
#include "pmix-server/export.h"

bool open_mpi_should_yield(const struct plan *plan)
{
    /* Each rank spreads one CPU's worth of work evenly over its seat. */
    double *loads = NEW(double, hwloc_bitmap_last(plan_node(plan, 0)->cpus) + 1);
    bool crowded = false;
    for (int rank = 0; rank < plan_size(plan) && !crowded; rank++) {
        hwloc_const_cpuset_t cpus = plan_seat(plan, rank)->binding->cpus;
        double share = 1.0 / hwloc_bitmap_weight(cpus);
        FOR_EACH_ID (cpu, cpus)
            crowded |= (loads[cpu] += share) > 1.0001;
    }
    free(loads);
    return crowded;
}

bool open_mpi_has_room(const struct plan *plan, const char *folder)
{
    enum { SEGMENT_BYTES = 16 << 20 };
    struct statvfs space;
    return statvfs(folder, &space) == 0 &&
           space.f_bavail * space.f_frsize / SEGMENT_BYTES >= (unsigned)plan_size(plan);
}

static void offer(const char *variable, const char *value, const struct parameters *chosen)
{
    if (parameters_find(chosen, variable + strlen(MCA_PREFIX)))
        return;
    export_text(variable, value);
    export_mark_as_seat(variable);
}

void open_mpi_export_job(const struct plan *plan, const char *folder,
                         const struct parameters *chosen)
{
    /* Without this, Open MPI 4 ignores a PMIx server that it does not recognise, and every rank
     * runs as rank 0 of 1. */
    export_text("OMPI_MCA_schizo", "ompi");

    /* In the job's folder, shared memory is removed however the job ends. Open MPI 5 takes vader
     * for sm. */
    if (!parameters_find(chosen, "btl_sm_backing_directory"))
        offer(MCA_PREFIX "btl_vader_backing_directory", folder, chosen);
    offer(MCA_PREFIX "osc_sm_backing_directory", folder, chosen);
    offer(MCA_PREFIX "osc_rdma_backing_directory", folder, chosen);

    export_number("OMPI_UNIVERSE_SIZE", plan_size(plan));
}

void open_mpi_export_place(int rank, int size, int local_rank, int local_size)
{
    export_number("OMPI_COMM_WORLD_RANK", rank);
    export_number("OMPI_COMM_WORLD_SIZE", size);
    export_number("OMPI_COMM_WORLD_LOCAL_RANK", local_rank);
    export_number("OMPI_COMM_WORLD_NODE_RANK", local_rank);
    export_number("OMPI_COMM_WORLD_LOCAL_SIZE", local_size);
    export_text("OMPI_MCA_orte_bound_at_launch", "1");
}
