/* The keys of a -gpu string, some of which -R strings have too. */
#ifndef PLACEMENT_LSF_KEYS_H
#define PLACEMENT_LSF_KEYS_H

#include "placement/lsf/lsf.h"

enum lsf_key {
    KEY_NUM,
    KEY_MODE,
    KEY_MPS,
    KEY_J_EXCLUSIVE,
    /* From here on, only under LSB_GPU_NEW_SYNTAX=extend. */
    KEY_GMEM,
    KEY_GMODEL,
    KEY_GTILE,
    KEY_GLINK,
    KEY_NVLINK,
    KEY_GVENDOR,
    KEY_MIG,
    KEY_AFF,
    KEY_BLOCK,
    KEY_GPACK,
    KEY_COUNT,
};

/* By key; NULL where none was given. Starts zeroed. */
struct lsf_values {
    char *of[KEY_COUNT];
};

struct lsf_reader {
    const struct lsf_site *site;
    struct gpu_request *request;
    struct warnings *warnings;
    struct error *error;
};

extern const char *const lsf_key_names[KEY_COUNT];
/* Returns -1 for no key. */
int lsf_key_find(const char *name);

int lsf_values_parse(struct lsf_values *values, const char *text, struct error *error);
void lsf_values_clear(struct lsf_values *values);

/* Gives a key its effect on need, or on the reader's request. */
int lsf_key_apply(const struct lsf_reader *reader, enum lsf_key key, const char *value,
                  struct gpu_need *need);

/* "2", "2.00", "2/task" and the like. */
int lsf_parse_count(const struct lsf_reader *reader, const char *text, struct gpu_need *need);
/* Fails with "expected EXPECTATION at ...". */
int lsf_unexpected(const char *at, const char *expectation, struct error *error);
/* Reads a size at *at, and moves past it. Returns -1 for none. */
long long lsf_scan_mib(const char **at, char unit);

#endif
