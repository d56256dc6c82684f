/* Host names, and lists of them such as "n[01-04,7],gpu07". */
#ifndef MODEL_HOSTLIST_H
#define MODEL_HOSTLIST_H

#include "base/words.h"

/* Each adds to names, in the order written and with any repeats. */
int hostlist_expand(const char *list, struct words *names, struct error *error);
int hostlist_read(const char *path, struct words *names, struct error *error);
/* LSF's "gpu01-gpu16". Adds nothing for a name of another shape. */
int hostlist_expand_dashed(const char *name, struct words *names, struct error *error);

/* The same for a richer notation, whose reader moves past one item or to the fault. */
typedef int hostlist_reader(const char **at, struct words *names, struct error *error);
int hostlist_expand_with(hostlist_reader *read_item, const char *list, struct words *names,
                         struct error *error);
int hostlist_read_with(hostlist_reader *read_item, const char *path, struct words *names,
                       struct error *error);
/* The reader of one name, with any brackets. */
int hostlist_add_item(const char **at, struct words *names, struct error *error);

/* Shows each name of one item, until the visitor returns -1. Refuses more names than `room`. */
typedef int hostlist_visitor(const char *name, void *context);
int hostlist_visit_item(const char *at, int room, hostlist_visitor *visit, void *context,
                        struct error *error);

/* "n[1-3,7],gpu07", which expands to the same names in order. For the caller to free. */
char *hostlist_compress(const struct words *names);

/* The end of the one name, with any brackets, that starts at `at`. */
const char *hostlist_item_end(const char *at);

/* Up to the domain. */
size_t host_name_short_length(const char *name);
/* Orders names so that those which may be the same host stand together. */
int host_name_order(const char *a, const char *b);
/* "n1" and "N1.site.org" are the same host; "n1.site.org" and "n1.other.org" are not. */
bool host_name_same(const char *a, const char *b);
/* "localhost" or its address, by which every machine means itself. */
bool host_name_is_loopback(const char *name);

#endif
