/* Stands in for CUDA's driver, for HIP and for an MPI library.
 *
 * RUNTIME_GPUS lists the bus ids of the GPUs in the order in which the runtime counts them. With
 * RUNTIME_IGNORES_LIST, it shows them all. With RUNTIME_ALONE, each rank is an MPI job of its own.
 * With RUNTIME_NO_CARDS, MPI_Init fails when it is told to use a network card. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"

enum { NO_DEVICE = 100 };

static const char *bus_id;

static int start(const char *variable)
{
    const char *list = getenv(variable);
    bus_id = getenv("RUNTIME_GPUS");
    for (long index = list ? strtol(list, NULL, 10) : 0; bus_id && index > 0; index--)
        bus_id = strchr(bus_id + 1, ' ');
    return bus_id ? 0 : NO_DEVICE;
}

int cuInit(unsigned flags)
{
    return start("CUDA_VISIBLE_DEVICES");
}

int hipInit(unsigned flags)
{
    return start("ROCR_VISIBLE_DEVICES");
}

int cuDeviceGetCount(int *count)
{
    const char *rest = getenv("RUNTIME_IGNORES_LIST") ? getenv("RUNTIME_GPUS") : NULL;
    for (*count = 1; rest && (rest = strchr(rest + 1, ' '));)
        ++*count;
    return 0;
}

int cuDeviceGet(int *device, int ordinal)
{
    *device = ordinal;
    return 0;
}

int cuDeviceGetPCIBusId(char *text, int size, int device)
{
    const char *own = bus_id + strspn(bus_id, " ");
    snprintf(text, size, "%.*s", (int)strcspn(own, " "), own);
    return 0;
}

int hipGetDeviceCount(int *count) __attribute__((alias("cuDeviceGetCount")));
int hipDeviceGetPCIBusId(char *text, int size, int device)
    __attribute__((alias("cuDeviceGetPCIBusId")));

int MPIR_Dup_fn(void)
{
    return 0;
}

static int number(const char *variable, int alone)
{
    const char *text = getenv(variable);
    return text && !getenv("RUNTIME_ALONE") ? (int)strtol(text, NULL, 10) : alone;
}

int MPI_Init(int *argc, char ***argv)
{
    if (getenv("RUNTIME_NO_CARDS") && getenv("UCX_NET_DEVICES")) {
        fputs("no such card\n", stderr);
        exit(3);
    }
    return 0;
}

int MPI_Finalize(void)
{
    return 0;
}

int MPI_Comm_rank(uintptr_t world, int *rank)
{
    *rank = number("RANKSEAT_RANK", 0);
    return 0;
}

int MPI_Comm_size(uintptr_t world, int *size)
{
    *size = number("RANKSEAT_SIZE", 1);
    return 0;
}

int MPI_Allreduce(const int *own, int *sum, int count, uintptr_t type, uintptr_t operation,
                  uintptr_t world)
{
    *sum = *own * number("RANKSEAT_SIZE", 1);
    return 0;
}
