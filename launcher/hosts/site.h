/* The site's settings: rankseat.conf. docs/site.md describes the file. */
#ifndef HOSTS_SITE_H
#define HOSTS_SITE_H

#include "launcher/hosts/slurm_conf.h"
#include "placement/lsf/lsf.h"
#include "placement/model/cluster.h"
#include "placement/model/gpu_description.h"

/* What may differ from host to host. */
struct host_settings {
    char *topology;                      /* NULL for this machine's */
    const struct gpu_descriptions *gpus; /* or NULL */
    struct core_spec spec;
};

/* The [moab] section, with its defaults filled in. */
struct moab_settings {
    struct words nodes; /* empty when not said */
    char *job_folder;
    bool allow_root, threads_are_processors;
    int node_timeout, lost_after, grace, keep_finished; /* seconds */
};

struct site {
    bool jobs_may_specialize; /* AllowSpecResourcesUsage */
    bool constrain;           /* ConstrainCores: whether a cgroup may be used */
    struct slurm_settings slurm;
    struct words remote_shell; /* empty when not said */
    struct moab_settings moab;
    struct lsf_site lsf;
    struct site_section *sections;
    int section_count;
    struct words typed_hosts; /* those that the [node] headings name without brackets */
};

#define SITE_FILE_VARIABLE "RANKSEAT_CONFIG"

/* NULL means the file that the variable names, or else the installed one, which need not exist.
 * The site needs clearing also after failure. */
int site_read(struct site *site, const char *path, struct warnings *warnings, struct error *error);
void site_clear(struct site *site);

/* Adds the hosts that the [node] sections name, with any repeats. */
void site_list_hosts(const struct site *site, struct words *hosts);

/* For each of the cluster's hosts, for the caller to free. They borrow from site. */
struct host_settings *site_settings(const struct site *site, const struct cluster *cluster);

#endif
