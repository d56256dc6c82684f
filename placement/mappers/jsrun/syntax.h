/* The values of jsrun's --bind and --latency_priority. */
#ifndef JSRUN_SYNTAX_H
#define JSRUN_SYNTAX_H

#include "placement/model/request.h"

int resource_sets_parse_binding(struct resource_sets *sets, const char *text, struct error *error);
int resource_sets_parse_priority(struct resource_sets *sets, const char *text, struct error *error);

#endif
