/* A preload that prints what a GPU runtime would find when it loads, before main. */
#include <stdio.h>
#include <stdlib.h>

__attribute__((constructor)) static void print_visibility(void)
{
    if (getenv("RANKSEAT_RANK"))
        printf("%s %s %s\n", getenv("RANKSEAT_RANK"), getenv("CUDA_VISIBLE_DEVICES"),
               getenv("CUDA_DEVICE_ORDER"));
}
