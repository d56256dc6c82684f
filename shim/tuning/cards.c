#include "shim/tuning/cards.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>

struct sign {
    const char *pattern;
    enum cards cards;
};

static enum cards look_in(const char *root, const char *folder, const struct sign *signs)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", root, folder);
    DIR *entries = opendir(path);
    enum cards cards = 0;
    for (struct dirent *entry; entries && (entry = readdir(entries));)
        for (const struct sign *sign = signs; sign->pattern; sign++)
            if (fnmatch(sign->pattern, entry->d_name, FNM_PERIOD) == 0)
                cards |= sign->cards;
    if (entries)
        closedir(entries);
    return cards;
}

enum cards cards_find(const char *root)
{
    static const struct sign in_dev[] = {{"ipath*", CARDS_TRUE_SCALE | CARDS_FABRIC},
                                         {"hfi1*", CARDS_OMNI_PATH | CARDS_FABRIC},
                                         {"cxi*", CARDS_FABRIC},
                                         {"kgni*", CARDS_FABRIC},
                                         {"bxi*", CARDS_FABRIC},
                                         {"nvidia*", CARDS_MEMORY},
                                         {"kfd", CARDS_MEMORY},
                                         {"dxg", CARDS_MEMORY},
                                         {"accel*", CARDS_MEMORY},
                                         {"neuron*", CARDS_MEMORY},
                                         {"xpmem", CARDS_MEMORY},
                                         {"knem", CARDS_MEMORY},
                                         {0}};
    /* NVIDIA's files in /dev may be made only when a program first uses a GPU. */
    return look_in(root, "/dev", in_dev) |
           look_in(root, "/dev/dri", (struct sign[]){{"renderD*", CARDS_MEMORY}, {0}}) |
           look_in(root, "/dev/infiniband", (struct sign[]){{"uverbs*", CARDS_FABRIC}, {0}}) |
           look_in(root, "/sys/class/infiniband", (struct sign[]){{"*", CARDS_FABRIC}, {0}}) |
           look_in(root, "/proc/driver/nvidia/gpus", (struct sign[]){{"*", CARDS_MEMORY}, {0}});
}
