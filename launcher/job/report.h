/* The plan beside what the kernel reports in each rank. */
#ifndef LAUNCHER_REPORT_H
#define LAUNCHER_REPORT_H

#include "launcher/job/confinement.h"
#include "launcher/job/job.h"
#include "shim/observation.h"

struct report;

/* Listens on the abstract socket `name`, and opens the file of --report without emptying it. */
struct report *report_create(const struct launch *launch, const struct confinement *confinement,
                             const char *name, struct error *error);
void report_destroy(struct report *report);

/* Readable when a rank has sent an observation. */
int report_fd(const struct report *report);
/* Takes in the next one, and returns all that is known of its rank; NULL when there is no more. */
const struct observation *report_receive(struct report *report);

/* Writes what --report asks for: the table once, and the file whenever it is out of date. */
int report_publish(struct report *report, FILE *table, struct error *error);
/* Writes the JSON that goes to a pipe or to one of the launcher's streams, once the ranks' output
 * has. */
int report_finish(struct report *report, struct error *error);

#endif
