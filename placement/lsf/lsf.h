/* LSF's GPU requests: bsub's -gpu and -R strings, over those of an application, a queue and the
 * cluster. docs/lsf.md describes them. */
#ifndef PLACEMENT_LSF_H
#define PLACEMENT_LSF_H

#include "base/hash_table.h"
#include "base/words.h"
#include "placement/model/gpu_request.h"

/* LSB_GPU_NEW_SYNTAX */
enum lsf_syntax { LSF_EXTEND, LSF_BASIC, LSF_LEGACY };

enum lsf_profile_kind { LSF_QUEUE, LSF_APPLICATION };

enum lsf_switch { LSF_UNSTATED, LSF_NO, LSF_YES };

struct lsf_profile {
    enum lsf_profile_kind kind;
    char *name;
    char *gpu, *resources; /* GPU_REQ and RES_REQ */
    int priority;          /* from 1; 0 when unstated */
    enum lsf_switch rerunnable, requeue;
    bool migrates; /* MIG is defined */
};

/* Starts zeroed. */
struct lsf_site {
    enum lsf_syntax syntax;
    bool merge_keys, count_per_task;
    bool gpus_preemptable;
    struct words idle_keys;     /* that were set, and have no effect here */
    char unit;                  /* of a size without one; 0 for M */
    struct lsf_profile cluster; /* gpu is LSB_GPU_REQ */
    struct lsf_profile *profiles;
    int profile_count, open_profile;
    struct hash_table by_name;
};

struct lsf_job {
    const char *gpu, *queue, *application;
    struct words resources;
};

/* Its index, or -1. */
int lsf_site_find_profile(const struct lsf_site *site, enum lsf_profile_kind kind,
                          const char *name);
/* Later keys go to this profile, which may have some already. */
void lsf_site_open_profile(struct lsf_site *site, enum lsf_profile_kind kind, const char *name);
/* Returns 1 for a key that is not LSF's. */
int lsf_site_set(struct lsf_site *site, bool in_profile, const char *key, const char *value,
                 struct error *error);
void lsf_site_clear(struct lsf_site *site);

/* Leaves request alone when no level asks for anything. */
int lsf_resolve(const struct lsf_site *site, const struct lsf_job *job, struct gpu_request *request,
                struct warnings *warnings, struct error *error);

#endif
