/* The nearest requests that fit, for one that does not. */
#ifndef PLACEMENT_ADVICE_H
#define PLACEMENT_ADVICE_H

#include "placement/model/request.h"

typedef bool request_test(const struct request *request, const struct cluster *cluster);

/* Lowers one count at a time, and adds to error the highest value of each that passes the test. */
void advice_add(const struct request *request, const struct cluster *cluster, request_test *fits,
                struct error *error);

#endif
