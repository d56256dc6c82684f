/* rankseat-probe: the rank that "rankseat doctor" launches. It asks the kernel, a GPU runtime or an
 * MPI library, and prints each answer as a line "probe KEY VALUE".
 *
 *     rankseat-probe seat | gpu | mpi LIBRARY | find-mpi LIBRARY...
 *
 * It is a program of its own and links libc alone, since the launcher's hwloc and PMIx must not
 * come between an MPI library and those that it was built with. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/bounds.h"
#include "launcher/doctor/probe.h"
#include "shim/gpu_visibility.h"
#include "shim/masks.h"
#include "shim/seat.h"
#include "shim/seat_map.h"

__attribute__((format(printf, 2, 3))) static void say(const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf(PROBE_MARK "%s ", key);
    vprintf(format, arguments);
    putchar('\n');
    fflush(stdout);
    va_end(arguments);
}

/* Frees the mask. */
static void say_mask(const char *key, struct mask *mask)
{
    char *list = mask_list(mask);
    say(key, "%s", list ? list : "");
    free(list);
    free(mask);
}

static int find_fresh_pages(struct mask *nodes)
{
    enum { PAGES = 256 };
    size_t size = sysconf(_SC_PAGESIZE);
    char *pages =
        mmap(NULL, PAGES * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return -1;
    for (char *page = pages; page != pages + PAGES * size; page += size) {
        int node = 0;
        *page = 1;
        if (syscall(SYS_get_mempolicy, &node, NULL, 0, page, MPOL_F_NODE | MPOL_F_ADDR) < 0)
            return -1;
        mask_put(nodes, node);
    }
    return 0;
}

static int probe_seat(void)
{
    struct utsname system;
    uname(&system);
    say("host", "%s", system.nodename);
    say("kernel", "%s %s", system.release, system.machine);

    struct mask *cpus = mask_for_cpus(), *bound = mask_for_nodes(), *touched = mask_for_nodes();
    int policy = MPOL_DEFAULT;
    mask_get_affinity(0, cpus);
    if (mask_get_policy(&policy, bound) < 0 || find_fresh_pages(touched) < 0)
        say("memory_error", "%s", strerror(errno));
    if (policy != MPOL_BIND)
        mask_clear(bound);
    say_mask("cpus", cpus);
    say_mask("bound_nodes", bound);
    say_mask("page_nodes", touched);
    return 0;
}

/* CUDA's driver and HIP have these calls in one shape. HIP's devices are their own ordinals. */
static const struct runtime {
    const char *name, *variable;
    const char *libraries[5];
    const char *init, *get_count, *get_bus_id, *get_device;
} runtimes[] = {
    {"CUDA",
     GPU_LIST_CUDA,
     {"libcuda.so.1"},
     "cuInit",
     "cuDeviceGetCount",
     "cuDeviceGetPCIBusId",
     "cuDeviceGet"},
    {"HIP",
     GPU_LIST_ROCR,
     {"libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"},
     "hipInit",
     "hipGetDeviceCount",
     "hipDeviceGetPCIBusId"},
};

static void ask_runtime(const struct runtime *runtime, void *library)
{
    int (*init)(unsigned flags) = dlsym(library, runtime->init);
    int (*get_count)(int *count) = dlsym(library, runtime->get_count);
    int (*get_bus_id)(char *text, int size, int device) = dlsym(library, runtime->get_bus_id);
    int (*get_device)(int *device, int ordinal) =
        runtime->get_device ? dlsym(library, runtime->get_device) : NULL;
    if (!init || !get_count || !get_bus_id) {
        say("untried", "its %s library lacks %s, %s or %s", runtime->name, runtime->init,
            runtime->get_count, runtime->get_bus_id);
        return;
    }
    char bus_id[32] = "";
    int count = 0, device = 0, result = init(0);
    if (result == 0)
        result = get_count(&count);
    if (result == 0 && count > 0 && get_device)
        result = get_device(&device, 0);
    if (result == 0 && count > 0)
        result = get_bus_id(bus_id, sizeof bus_id - 1, device);
    if (result != 0)
        say("error", "%d", result);
    say("devices", "%d", count);
    say("bus_id", "%s", bus_id);
}

static int probe_gpu(void)
{
    const char *path = getenv(SEAT_MAP_VARIABLE), *rank = getenv(SEAT_RANK);
    const struct seat_map *seat_map = path && rank ? seat_map_open(path) : NULL;
    const struct seat_map_place *place =
        seat_map ? seat_map_place(seat_map, (int)strtol(rank, NULL, 10)) : NULL;
    if (place)
        say("planned_bus_id", "%s", (const char *)seat_map_at(seat_map, place->gpu_bus_ids));

    for (size_t i = 0; i < sizeof runtimes / sizeof *runtimes; i++) {
        const struct runtime *runtime = &runtimes[i];
        const char *list = getenv(runtime->variable);
        if (!list || !*list)
            continue;
        void *library = NULL;
        for (const char *const *name = runtime->libraries; *name && !library; name++)
            library = dlopen(*name, RTLD_LAZY);
        say("runtime", "%s", runtime->name);
        say("list", "%s=%s", runtime->variable, list);
        if (library)
            ask_runtime(runtime, library);
        else
            say("untried", "it cannot load %s", runtime->libraries[0]);
        return 0;
    }
    say("untried", "its GPU is neither CUDA's nor HIP's");
    return 0;
}

/* Open MPI's handles are addresses, and those of MPICH and its relatives are fixed numbers. Either
 * travels in one register. */
typedef uintptr_t handle;

struct mpi_handles {
    handle world, integer, sum;
};

static bool open_mpi_library(const char *name, void **library, struct mpi_handles *handles)
{
    /* Open MPI's plugins need its symbols. */
    *library = dlopen(name, RTLD_LAZY | RTLD_GLOBAL);
    if (!*library) {
        say("error", "%s", dlerror());
        return false;
    }
    *handles = (struct mpi_handles){(handle)dlsym(*library, "ompi_mpi_comm_world"),
                                    (handle)dlsym(*library, "ompi_mpi_int"),
                                    (handle)dlsym(*library, "ompi_mpi_op_sum")};
    if (dlsym(*library, "MPIR_Dup_fn"))
        *handles = (struct mpi_handles){0x44000000, 0x4c000405, 0x58000003};
    if (!handles->world)
        say("error", "%s is neither Open MPI nor a relative of MPICH", name);
    return handles->world;
}

static int find_mpi(char **names)
{
    void *library = NULL;
    struct mpi_handles handles;
    struct link_map *loaded;
    while (*names && !open_mpi_library(*names, &library, &handles))
        names++;
    if (*names && dlinfo(library, RTLD_DI_LINKMAP, &loaded) == 0)
        say("library", "%s", loaded->l_name);
    return 0;
}

static int probe_mpi(const char *name)
{
    void *library;
    struct mpi_handles mpi;
    if (!open_mpi_library(name, &library, &mpi))
        return 0;
    /* As in a linked program, these two are the shim's. */
    int (*init)(int *, char ***) = dlsym(RTLD_DEFAULT, "MPI_Init");
    int (*finalize)(void) = dlsym(RTLD_DEFAULT, "MPI_Finalize");
    int (*get_rank)(handle, int *) = dlsym(library, "MPI_Comm_rank");
    int (*get_size)(handle, int *) = dlsym(library, "MPI_Comm_size");
    int (*allreduce)(const void *, void *, int, handle, handle, handle) =
        dlsym(library, "MPI_Allreduce");

    int rank = -1, size = -1, one = 1, counted = -1;
    init(NULL, NULL);
    get_rank(mpi.world, &rank);
    get_size(mpi.world, &size);
    allreduce(&one, &counted, 1, mpi.integer, mpi.sum, mpi.world);
    say("rank", "%d", rank);
    say("size", "%d", size);
    say("counted", "%d", counted);
    return finalize();
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "seat") == 0)
        return probe_seat();
    if (argc == 2 && strcmp(argv[1], "gpu") == 0)
        return probe_gpu();
    if (argc == 3 && strcmp(argv[1], "mpi") == 0)
        return probe_mpi(argv[2]);
    if (argc >= 3 && strcmp(argv[1], "find-mpi") == 0)
        return find_mpi(argv + 2);
    fputs(PROBE_NAME " is a part of \"rankseat doctor\"; run that\n", stderr);
    return EXIT_REFUSED;
}
