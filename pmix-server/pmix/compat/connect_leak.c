#include "pmix-server/pmix/compat/connect_leak.h"

#include <pmix_server.h>

static void ignore_result(pmix_status_t status, void *unused)
{
    (void)status, (void)unused;
}

/* A key cannot be removed, but registering again replaces its value, and clients pass over one that
 * is no string. The keys are spelled out since PMIx has deprecated their macros. */
void connect_leak_shrink(const struct server_job *job)
{
    static pmix_info_t blanks[] = {{.key = "pmix.hwlocxml1", .value.type = PMIX_BOOL},
                                   {.key = "pmix.hwlocxml2", .value.type = PMIX_BOOL},
                                   {.key = "pmix.ltopo", .value.type = PMIX_BOOL}};
    pmix_nspace_t name;
    snprintf(name, sizeof name, "%s", job->name);
    /* The store in shared memory does not bear a second registration. */
    if (!job->shared_store)
        PMIx_server_register_nspace(name, plan_size(job->plan), blanks, LENGTH(blanks),
                                    ignore_result, NULL);
}
