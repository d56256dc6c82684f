/* Versions of PMIx as numbers: 4.2.4 is 0x040204. */
#ifndef COMPAT_VERSION_H
#define COMPAT_VERSION_H

/* The first version in a text, such as "OpenPMIx 4.2.4 (PMIx Standard: 4.2)". 0 for none. */
long version_parse(const char *text);

/* Of the library that is loaded. LD_LIBRARY_PATH may have chosen another than the headers'. */
long version_of_libpmix(void);

#endif
