/* What Open MPI and MPICH need from a launcher, beyond its server. */
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>

#include "base/sets.h"
#include "pmix-server/server.h"
#include "pmix-server/tuning/linked.h"
#include "shim/tuning/tuning.h"

/* It spares each rank a copy of all ranks' keys, but libpmix must then start before the ranks. */
enum { LEAST_RANKS_FOR_SHARED_STORE = 16 };

/* Each rank counts as one CPU's worth of work, spread evenly over its seat. */
static bool ranks_outnumber_cpus(const struct plan *plan)
{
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

static bool has_room_for_shared_memory(const struct server_job *job)
{
    enum { SEGMENT_BYTES = 16 << 20 };
    struct statvfs space;
    return statvfs(job->folder, &space) == 0 &&
           space.f_bavail * space.f_frsize / SEGMENT_BYTES >= (unsigned)plan_size(job->plan);
}

bool server_app_has_own_settings(const struct plan *plan)
{
    static const char *const relevant[] = {"LD_*", "OMPI_*", "OPAL_*", "UCX_*", "HOME*", NULL};
    for (int app = 0; app < plan_app_count(plan); app++) {
        const struct words *own = &plan_app_setting(plan, app)->variables;
        for (int i = 0; i < own->count; i++)
            if (environment_names(relevant, own->list[i]))
                return true;
    }
    return false;
}

/* Nothing is known if an app's own folder or variables may give it other libraries or settings. */
static struct linked find_libraries(const struct server_job *job)
{
    bool unknown = server_app_has_own_settings(job->plan);
    for (int app = 0; app < plan_app_count(job->plan); app++)
        unknown |= plan_app_setting(job->plan, app)->folder && *job->programs->list[app] != '/';
    if (unknown)
        return (struct linked){0};
    return linked_find(job->programs, job->work_folder, job->environment);
}

static void offer_folder(const struct server_job *job, const char *variable,
                         const struct parameters *chosen)
{
    if (!parameters_find(chosen, variable + strlen(MCA_PREFIX)))
        environment_set_for_seat(job->environment, variable, job->folder);
}

static void prepare_open_mpi(const struct server_job *job, const struct parameters *chosen)
{
    /* Without this, Open MPI 4 ignores a PMIx server that it does not recognise, and every rank
     * runs as rank 0 of 1. */
    environment_set(job->environment, "OMPI_MCA_schizo", "ompi");
    environment_set_number(job->environment, "OMPI_UNIVERSE_SIZE", job->universe_size);

    /* In the job's folder, shared memory is removed however the job ends. Open MPI 5 takes vader
     * for sm. */
    if (!parameters_find(chosen, "btl_sm_backing_directory"))
        offer_folder(job, MCA_PREFIX "btl_vader_backing_directory", chosen);
    offer_folder(job, MCA_PREFIX "osc_sm_backing_directory", chosen);
    offer_folder(job, MCA_PREFIX "osc_rdma_backing_directory", chosen);
}

static void prepare_mpich(const struct server_job *job)
{
    /* Removes an outer launcher's. MPICH would prefer its descriptor to our port. */
    environment_merge(job->environment,
                      (char *[]){"PMI_FD", "PMI_SPAWNED", "PMI_JOBID", "PMI_KVSNAME",
                                 "PMI_HOSTNAME", "PMI_TOTALVIEW", NULL});
    /* These make Intel MPI load a scheduler's client, which finds no server here and aborts. */
    environment_merge(job->environment,
                      (char *[]){"I_MPI_PMI_LIBRARY", "I_MPI_PMI", "I_MPI_PMI2", NULL});

    /* MPICH 5 refuses to choose when it is offered PMI-1 and PMIx. A build without PMI-1 reads this
     * as "whichever there is". */
    if (!environment_get(job->environment, "MPIR_CVAR_PMI_VERSION"))
        environment_set(job->environment, "MPIR_CVAR_PMI_VERSION", "1");
}

static void set_variable(void *environment, const char *name, const char *value)
{
    environment_set_for_seat(environment, name, value);
}

/* What the shim would do in each rank, as far as the libraries can be predicted. */
static void tune_in_place_of_shim(const struct server_job *job, const struct tuning *tuning,
                                  const struct linked *linked, const struct parameters *chosen)
{
    if (linked->open_mpi)
        tuning_of_open_mpi(tuning, chosen);
    if (!linked->ucx)
        return;
    struct parameters of_ucx =
        parameters_of_ucx(linked->ucx, job->work_folder, job->environment->variables.list);
    tuning_of_ucx(tuning, &of_ucx);
    parameters_clear(&of_ucx);
}

static void tune(struct server_job *job, const struct linked *linked,
                 const struct parameters *chosen)
{
    struct tuning tuning = {.cards = linked->open_mpi || linked->ucx ? cards_find("") : CARDS_ANY,
                            .one_node = true,
                            .closed = true,
                            .set = set_variable,
                            .context = job->environment,
                            .log = job->settings_log};
    if (job->crowded && !parameters_find(chosen, "mpi_oversubscribe"))
        tuning_set(&tuning, MCA_PREFIX "mpi_oversubscribe", "1", "ranks outnumber their CPUs");
    if (job->no_shim)
        tune_in_place_of_shim(job, &tuning, linked, chosen);
    job->no_devices = linked->open_mpi && !tuning.cards;
    job->shared_store = linked->before_5 && plan_size(job->plan) >= LEAST_RANKS_FOR_SHARED_STORE &&
                        has_room_for_shared_memory(job);
}

void server_prepare_job(struct server_job *job)
{
    struct linked linked = job->linked ? *job->linked : find_libraries(job);
    struct parameters chosen =
        parameters_of_open_mpi(linked.open_mpi, job->environment->variables.list);
    prepare_open_mpi(job, &chosen);
    prepare_mpich(job);

    job->crowded = ranks_outnumber_cpus(job->plan);
    job->uses_pmix = linked.open_mpi;
    if (job->tune)
        tune(job, &linked, &chosen);
    parameters_clear(&chosen);
    if (!job->linked)
        linked_clear(&linked);
}
