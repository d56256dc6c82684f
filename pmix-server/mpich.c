#include "pmix-server/mpich.h"

#include "pmix-server/export.h"

void mpich_export_job(const struct plan *plan)
{
    /* An outer launcher's. MPICH would prefer its descriptor to our port. */
    static const char *const misleading[] = {"PMI_FD",      "PMI_SPAWNED",  "PMI_JOBID",
                                             "PMI_KVSNAME", "PMI_HOSTNAME", "PMI_TOTALVIEW"};
    for (int i = 0; i < LENGTH(misleading); i++)
        export_text(misleading[i], NULL);

    /* MPICH 5 refuses to choose when it is offered PMI-1 and PMIx. A build without PMI-1 reads this
     * as "whichever there is". */
    export_default("MPIR_CVAR_PMI_VERSION", "1");
    export_number("PMI_SIZE", plan_size(plan));
}

void mpich_export_place(int rank, int local_rank, int local_size)
{
    export_number("PMI_RANK", rank);
    export_number("MPI_LOCALRANKID", local_rank);
    export_number("MPI_LOCALNRANKS", local_size);
}
