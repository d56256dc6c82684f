/* Stands in for libnvidia-ml.so.1, after NVIDIA's documented interface. It has three GPUs, listed
 * out of bus order, of which the first two are joined by NVLink. Each keeps its compute mode in the
 * file mode.INDEX, and NVML_DENIES makes it refuse a change. Every start adds a line to nvml.log.
 * A GPU is out of reach if a cgroup denies /dev/nvidiaINDEX.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum {
    SUCCESS = 0,
    INVALID_ARGUMENT = 2,
    NO_PERMISSION = 4,
    NVLINK = 2,
    NOT_SUPPORTED = 5,
    NOT_FOUND = 6
};

static const struct device {
    unsigned bus;
    const char *uuid, *name;
    unsigned long long gib;
} devices[] = {{0x81, "GPU-bbbb", "NVIDIA H100", 80},
               {0x82, "GPU-cccc", "NVIDIA H100", 80},
               {0x41, "GPU-aaaa", "Tesla T4", 16}};

/* With NVML_MIG set, the first GPU is in MIG mode, and has these in its slots 1 and 2. */
static const struct device instances[] = {{0x81, "MIG-1111", "NVIDIA H100 MIG 3g.40gb", 40},
                                          {0x81, "MIG-2222", "NVIDIA H100 MIG 1g.10gb", 10}};

struct pci_info {
    char legacy_bus_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char bus_id[32];
};

static FILE *open_mode(const struct device *device, const char *how)
{
    char name[32];
    snprintf(name, sizeof name, "mode.%d", (int)(device - devices));
    return fopen(name, how);
}

int nvmlInit_v2(void)
{
    FILE *log = fopen("nvml.log", "a");
    fputs("started\n", log);
    return fclose(log);
}

int nvmlShutdown(void)
{
    return SUCCESS;
}

const char *nvmlErrorString(int result)
{
    return result == NO_PERMISSION ? "Insufficient Permissions" : "Unknown Error";
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = sizeof devices / sizeof *devices;
    return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, const struct device **device)
{
    char name[32];
    snprintf(name, sizeof name, "/dev/nvidia%u", index);
    FILE *file = fopen(name, "r");
    *device = &devices[index];
    return file ? fclose(file) : errno == EPERM ? NO_PERMISSION : SUCCESS;
}

int nvmlDeviceGetPciInfo_v3(const struct device *device, struct pci_info *pci)
{
    *pci = (struct pci_info){.bus = device->bus};
    snprintf(pci->bus_id, sizeof pci->bus_id, "00000000:%02X:00.0", device->bus);
    return SUCCESS;
}

int nvmlDeviceGetUUID(const struct device *device, char *uuid, unsigned size)
{
    snprintf(uuid, size, "%s", device->uuid);
    return SUCCESS;
}

int nvmlDeviceGetName(const struct device *device, char *name, unsigned size)
{
    snprintf(name, size, "%s", device->name);
    return SUCCESS;
}

int nvmlDeviceGetMemoryInfo(const struct device *device, unsigned long long total_free_used[3])
{
    total_free_used[0] = total_free_used[1] = device->gib << 30;
    total_free_used[2] = 0;
    return SUCCESS;
}

int nvmlDeviceGetP2PStatus(const struct device *one, const struct device *other, int capability,
                           int *status)
{
    *status = one->gib == other->gib ? 0 : NOT_SUPPORTED;
    return capability == NVLINK ? SUCCESS : INVALID_ARGUMENT;
}

int nvmlDeviceGetComputeMode(const struct device *device, int *mode)
{
    FILE *file = open_mode(device, "r");
    *mode = file ? fgetc(file) - '0' : 0;
    return file ? fclose(file) : SUCCESS;
}

int nvmlDeviceSetComputeMode(const struct device *device, int mode)
{
    if (getenv("NVML_DENIES"))
        return NO_PERMISSION;
    FILE *file = open_mode(device, "w");
    fprintf(file, "%d\n", mode);
    return fclose(file);
}

int nvmlDeviceGetMigMode(const struct device *device, unsigned *current, unsigned *pending)
{
    *current = *pending = getenv("NVML_MIG") != NULL;
    return device == devices ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetMaxMigDeviceCount(const struct device *device, unsigned *count)
{
    *count = device == devices ? 7 : 0;
    return SUCCESS;
}

int nvmlDeviceGetMigDeviceHandleByIndex(const struct device *device, unsigned slot,
                                        const struct device **instance)
{
    if (device != devices || slot < 1 || slot > 2)
        return NOT_FOUND;
    *instance = &instances[slot - 1];
    return SUCCESS;
}
