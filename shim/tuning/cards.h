/* Which of the devices that MPI libraries probe for this machine has. */
#ifndef SHIM_TUNING_CARDS_H
#define SHIM_TUNING_CARDS_H

enum cards {
    CARDS_TRUE_SCALE = 1,
    CARDS_OMNI_PATH = 2,
    CARDS_FABRIC = 4, /* those two, or any other network with RDMA */
    CARDS_MEMORY = 8, /* a GPU, or a driver that shares memory between processes */
    CARDS_ANY = 15,
};

/* Looks in /dev and /sys, under root: "" for this machine. */
enum cards cards_find(const char *root);

#endif
