/* What the audit's files share. */
#ifndef AUDIT_RULES_H
#define AUDIT_RULES_H

#include "placement/audit/audit.h"

struct inquiry {
    const struct host_layout *layout;
    bool *blamed; /* by group, for the next fault */
    struct fault_figures figures;
    struct faults faults;
};

/* Takes over the fault's texts, and puts the ranks that were blamed before its fact. */
void inquiry_record(struct inquiry *inquiry, enum fault_kind kind, struct fault fault);

void audit_cpus(struct inquiry *inquiry);
void audit_gpus(struct inquiry *inquiry);

#endif
