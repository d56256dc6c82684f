#include "launcher/options/invocation.h"

void invocation_clear(struct invocation *invocation)
{
    request_clear(&invocation->request);
    words_clear(&invocation->job.variables);
    words_clear(&invocation->job.step_options);
    words_clear(&invocation->hosts);
    words_clear(&invocation->lsf.resources);
    words_clear(&invocation->kept);
}
