/* The files of the installation that this program is in, wherever it has been moved. Names are
 * relative to its prefix, and results are for the caller to free. */
#ifndef BASE_INSTALLATION_H
#define BASE_INSTALLATION_H

/* NULL if there is no such file, or the program is not installed. */
char *installation_find(const char *name);

/* For a file that configure can place anywhere: the one that has moved with the installation, or
 * else the configured one. */
char *installation_locate(const char *name, const char *configured);

#endif
