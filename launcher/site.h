/* The site's settings: rankseat.conf. docs/site.md describes the file. */
#ifndef LAUNCHER_SITE_H
#define LAUNCHER_SITE_H

#include "placement/cluster/cluster.h"
#include "placement/cluster/gpu_description.h"
#include "placement/lsf/lsf.h"

/* What may differ from host to host. */
struct host_settings {
    char *topology;                      /* NULL for this machine's */
    const struct gpu_descriptions *gpus; /* or NULL */
    struct core_spec spec;
};

struct site {
    bool jobs_may_specialize; /* AllowSpecResourcesUsage */
    bool constrain;           /* ConstrainCores: whether a cgroup may be used */
    bool first_cores;
    struct lsf_site lsf;
    struct site_section *sections;
    int section_count;
};

/* NULL means the installed file, which need not exist. The site needs clearing also after failure.
 */
int site_read(struct site *site, const char *path, struct warnings *warnings, struct error *error);
void site_clear(struct site *site);

/* For each of the cluster's hosts, for the caller to free. They borrow from site. */
struct host_settings *site_settings(const struct site *site, const struct cluster *cluster);

#endif
