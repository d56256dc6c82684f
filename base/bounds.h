/* The limits that docs/limits.md states. Input past one is refused before memory is spent on it. */
#ifndef BASE_BOUNDS_H
#define BASE_BOUNDS_H

/* The fuzz targets are built with fewer. */
#ifndef JOB_SIZE_BITS
#define JOB_SIZE_BITS 24
#endif

enum {
    MAX_RANKS = 1 << JOB_SIZE_BITS,
    MAX_LOCAL_RANKS = 65535, /* of a launch, on one host */
    MAX_APPS = 10000,        /* in the file of mpirun --app */
    MAX_HOSTS = 1 << (JOB_SIZE_BITS - 4),
    MAX_HOST_NAME = 255,
    MAX_CPUS = 1 << 16,   /* bounds a CPU's number, and a count of CPUs in an option */
    MAX_NODE_CPUS = 8192, /* of a described node, and the most that Linux is built for */
    MAX_GPUS = 1 << 10,   /* of one node */
    MAX_FILE_MIB = 256,
    MAX_SECONDS = 1000000000,
};

/* The exit status for rankseat's own refusal or failure. */
enum { EXIT_REFUSED = 125 };

/* With a variable's name after it, holds the value that rankseat, and not the user, gave that
 * variable. */
#define SEAT_MARK "RANKSEAT_GAVE_"

#endif
