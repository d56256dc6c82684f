#include "launcher/ledger/booking.h"

#include <stdlib.h>

struct booking {
    struct plan *plan;
};

int booking_make(struct booking **made, const struct booking_terms *terms,
                 struct warnings *warnings, struct error *error)
{
    struct plan *plan = plan_create(&terms->invocation->request, terms->cluster, warnings, error);
    if (!plan)
        return -1;
    *made = NEW(struct booking, 1);
    (*made)->plan = plan;
    return 0;
}

const struct plan *booking_plan(const struct booking *booking)
{
    return booking->plan;
}

int booking_end(struct booking *booking, int status)
{
    plan_destroy(booking->plan);
    free(booking);
    return status;
}
