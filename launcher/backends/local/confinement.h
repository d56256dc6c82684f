/* A cgroup that keeps ranks off reserved cores and memory, where cgroup v2 is delegated. */
#ifndef LOCAL_CONFINEMENT_H
#define LOCAL_CONFINEMENT_H

#include <hwloc.h>
#include <stdbool.h>

/* Without paths when affinity is all there is. */
struct confinement {
    char *home;     /* the cgroup that the launcher started in */
    char *ranks;    /* below home */
    char *launcher; /* below home, if the launcher had to leave it */
    bool cpus_confined, memory_confined;
    bool enabled_cpuset, enabled_memory; /* in home, by this launch */
};

/* Does what the kernel and the permissions allow. NULL and 0 ask for no limit. */
void confinement_create(struct confinement *confinement, hwloc_const_cpuset_t cpus, long long mib);
/* Once the ranks are gone. May be called in several processes. */
void confinement_remove(struct confinement *confinement);
/* Frees the memory alone, when another process has removed the cgroup. */
void confinement_clear(struct confinement *confinement);

#endif
