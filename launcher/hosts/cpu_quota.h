/* The CPU time that this process's cgroups allow, as "docker run --cpus" and CPUQuota= set it. */
#ifndef HOSTS_CPU_QUOTA_H
#define HOSTS_CPU_QUOTA_H

/* The tightest quota of its cgroup and all visible ancestors, under cgroup v1 or v2, in CPUs: 1.5
 * for 150 ms in every 100. 0 when there is none. /proc and /sys are sought under `root`, which is
 * "" outside tests. Unless `folder` is NULL, it gets that cgroup's folder or NULL, for the caller
 * to free. */
double cpu_quota_read(const char *root, char **folder);
/* The same for another process of this machine. */
double cpu_quota_of_process(int pid, char **folder);

#endif
