/* Prints the bus id of the device that CUDA's driver opens first. Fails where there is none. */
#include <dlfcn.h>
#include <stdio.h>

int main(void)
{
    void *cuda = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!cuda)
        return 1;
    int (*init)(unsigned) = dlsym(cuda, "cuInit");
    int (*get_device)(int *, int) = dlsym(cuda, "cuDeviceGet");
    int (*get_bus_id)(char *, int, int) = dlsym(cuda, "cuDeviceGetPCIBusId");
    int device;
    char bus_id[32];
    if (init(0) != 0 || get_device(&device, 0) != 0 ||
        get_bus_id(bus_id, sizeof bus_id, device) != 0)
        return 1;
    puts(bus_id);
    return 0;
}
