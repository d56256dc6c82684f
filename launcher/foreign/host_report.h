/* What the clerk of a host writes: a report on the plan, or without one an audit. */
#ifndef LAUNCHER_HOST_REPORT_H
#define LAUNCHER_HOST_REPORT_H

#include "launcher/foreign/layout.h"

/* Each returns in the rank. */
int host_report_arrange(const struct world *world, const struct invocation *invocation,
                        const struct foreign_layout *layout, struct error *error);
int host_audit_arrange(const struct world *world, struct invocation *invocation,
                       const struct site *site, struct error *error);

#endif
