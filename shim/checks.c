#include "shim/checks.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bounds.h"
#include "shim/launchers.h"
#include "shim/pages.h"
#include "shim/symbols.h"
#include "shim/threads.h"

enum { MPICH_COMM_WORLD = 0x44000000, AWAITED_SECONDS = 10 };

static int threads_of_mpi;

/* False when there is nothing to check. */
static bool begin(struct checks *checks, enum stage stage)
{
    *checks = (struct checks){.observation = {.stage = stage, .near_share = -1}};
    struct observation *observation = &checks->observation;
    if (shim_has_flag(SHIM_AUDIT))
        return checks->audited = launchers_recall(&observation->rank, &observation->local_rank);
    checks->seated = own_seat_load(&checks->seat);
    observation->rank = checks->seat.rank;
    observation->local_rank = checks->seat.local_rank;
    return checks->seated;
}

static void end(struct checks *checks)
{
    struct observation *observation = &checks->observation;
    observation_send(observation, getenv(OBSERVATION_SOCKET));
    if (observation->verdict == VERDICT_DRIFT && shim_has_flag(SHIM_EXIT_ON_DRIFT)) {
        fprintf(stderr, "rankseat: --strict: rank %d is not where the plan says: %s\n",
                observation->rank, observation->remark ? observation->remark : "");
        fflush(NULL);
        _exit(EXIT_REFUSED);
    }
    observation_clear(observation);
    if (checks->seated)
        own_seat_clear(&checks->seat);
}

static void audit(struct observation *observation)
{
    own_seat_inspect(NULL, observation);

    /* OpenMP may not have made its team yet. */
    const char *wanted = getenv("OMP_NUM_THREADS");
    int team = wanted && symbol_find("omp_get_max_threads") ? (int)strtol(wanted, NULL, 10) : 0;
    observation->team = threads_count_unnamed() - threads_of_mpi;
    if (team > observation->team || observation->team < 0)
        observation->team = team > 0 ? team : 0;
}

/* A library that does not understand its launcher runs every rank as rank 0 of 1. */
static int world_size(void)
{
    int (*comm_size)(uintptr_t, int *) = symbol_find("PMPI_Comm_size"), size = 0;
    /* A copy relocation may have moved this object into the program, so search from the start. */
    void *world = dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world");
    if (comm_size && (world || symbol_find("MPIR_Dup_fn")))
        comm_size(world ? (uintptr_t)world : MPICH_COMM_WORLD, &size);
    return size;
}

static void report_stage(enum stage stage, int abort_code)
{
    struct checks checks;
    if (shim_has_flag(SHIM_REPORT_STAGES) && begin(&checks, stage)) {
        checks.observation.abort_code = abort_code;
        end(&checks);
    }
}

void checks_before_init(struct checks *checks)
{
    report_stage(STAGE_JOINING, 0);
    begin(checks, STAGE_MPI_INIT);
    if (checks->seated)
        own_seat_restore(&checks->seat, &checks->observation);
    if (checks->audited)
        checks->threads_before = threads_count_unnamed();
}

void checks_after_init(struct checks *checks, bool has_world)
{
    if (checks->seated) {
        own_seat_restore(&checks->seat, &checks->observation);
    } else if (checks->audited) {
        threads_of_mpi = threads_count_unnamed() - checks->threads_before;
        audit(&checks->observation);
    } else {
        return;
    }
    if (has_world && shim_has_flag(SHIM_REPORT_STAGES))
        checks->observation.world_size = world_size();
    end(checks);
}

static void count_pages(struct checks *checks)
{
    FILE *maps = fopen("/proc/self/numa_maps", "re");
    if (!maps)
        return;
    checks->observation.near_share = pages_share_on(maps, checks->seat.memory);
    fclose(maps);
}

void checks_before_finalize(void)
{
    struct checks checks;
    if (!begin(&checks, STAGE_MPI_FINALIZE))
        return;
    if (checks.audited)
        audit(&checks.observation);
    else
        own_seat_inspect(&checks.seat, &checks.observation);
    if (checks.seated && shim_has_flag(SHIM_FULL_REPORT))
        count_pages(&checks);
    end(&checks);
}

void checks_before_abort(int code)
{
    /* An engine that learns of the abort first would drop output that is still on its way. */
    bool awaits = shim_has_flag(SHIM_WAIT_ON_ABORT);
    if (awaits)
        fflush(NULL);
    report_stage(STAGE_ABORT, code);
    if (awaits)
        sleep(AWAITED_SECONDS);
}
