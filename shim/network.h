/* The network device nearest to a seat. It is asked of the kernel on demand, so that no launch
 * pays for a search of the PCI bus. */
#ifndef SHIM_NETWORK_H
#define SHIM_NETWORK_H

/* An InfiniBand device if one is up, else an Ethernet one. Among equals, `turn` chooses. For the
 * caller to free; NULL for none. */
char *network_nearest(const char *sysfs, const char *cpus, int turn);

#endif
