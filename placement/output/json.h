/* A plan as JSON, streamed one rank a line. docs/json.md describes the fields. */
#ifndef PLACEMENT_JSON_H
#define PLACEMENT_JSON_H

#include <jansson.h>

#include "placement/audit/faults.h"
#include "placement/model/plan.h"

/* What turns a plan into a report: members to add to the whole, and to each rank. */
struct json_additions {
    const char *format;
    json_t *members;
    json_t *faults;                                         /* to follow those of the plan */
    json_t *(*rank_members)(const void *context, int rank); /* a new reference */
    const void *context;
    const int *rank_numbers; /* for a plan of part of a job: by rank, its number in the whole */
};

/* A set as a new string such as "0-3,8". */
json_t *json_set_list(hwloc_const_bitmap_t set);

/* additions may be NULL. */
void plan_write_json(const struct plan *plan, const struct faults *faults,
                     const struct json_additions *additions, FILE *out);

#endif
