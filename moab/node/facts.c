#include "moab/node/facts.h"

#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>

#include "launcher/hosts/hardware.h"
#include "moab/inventory.h"
#include "moab/message.h"

struct machine *facts_machine(const struct site *site, const char *name, struct core_spec *spec,
                              struct error *error)
{
    struct cluster *alone = cluster_create(&(struct words){0}, name);
    struct host_settings *settings = site_settings(site, alone);
    struct machine *machine =
        hardware_load(settings->topology, settings->gpus, MACHINE_WITH_GPUS, error);
    *spec = settings->spec;
    free(settings);
    cluster_destroy(alone);
    return machine;
}

static long long meminfo_mib(const struct source *meminfo, const char *label)
{
    const char *line = strstr(meminfo->text, label);
    return line ? strtoll(line + strlen(label), NULL, 10) >> 10 : 0;
}

static int add_memory(struct words *facts, const struct node *node, struct error *error)
{
    struct source meminfo;
    if (source_read(&meminfo, "/proc/meminfo", error) < 0)
        return -1;
    long long available = meminfo_mib(&meminfo, "MemAvailable:");
    message_printf(facts, "CMEMORY", "%lld", node->usable_mib);
    message_printf(facts, "AMEMORY", "%lld",
                   available < node->usable_mib ? available : node->usable_mib);
    message_printf(facts, "CSWAP", "%lld", meminfo_mib(&meminfo, "SwapTotal:"));
    message_printf(facts, "ASWAP", "%lld", meminfo_mib(&meminfo, "SwapFree:"));
    source_clear(&meminfo);
    return 0;
}

static int add_system(struct words *facts, const char *job_folder, struct error *error)
{
    struct statvfs disk;
    if (statvfs(job_folder, &disk) < 0)
        return error_set(error, "the JobFolder %s is not there", job_folder);
    message_printf(facts, "CDISK", "%llu", (1ULL * disk.f_blocks * disk.f_frsize) >> 20);
    message_printf(facts, "ADISK", "%llu", (1ULL * disk.f_bavail * disk.f_frsize) >> 20);

    double load;
    struct utsname system;
    if (getloadavg(&load, 1) == 1)
        message_printf(facts, "CPULOAD", "%.2f", load);
    if (uname(&system) == 0)
        message_add(facts, "ARCH", system.machine);
    message_add(facts, "OS", "linux");
    return 0;
}

int facts_gather(struct words *facts, const struct site *site, const char *name,
                 struct error *error)
{
    struct core_spec spec;
    struct machine *machine = facts_machine(site, name, &spec, error);
    struct node *node = machine ? node_create(machine, &spec, error) : NULL;
    int status = -1;
    if (node && add_memory(facts, node, error) == 0) {
        char *inventory = inventory_encode(node, site->moab.threads_are_processors);
        message_add(facts, "stock", inventory);
        free(inventory);
        status = add_system(facts, site->moab.job_folder, error);
    }
    node_destroy(node);
    machine_destroy(machine);
    return status;
}
