#include "placement/model/machine.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "base/sets.h"

static struct machine *machine_create(enum machine_detail detail)
{
    struct machine *machine = NEW(struct machine, 1);
    if (hwloc_topology_init(&machine->topology) < 0)
        alloc_checked(NULL);
    hwloc_topology_set_flags(machine->topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    if (detail == MACHINE_WITH_GPUS)
        hwloc_topology_set_io_types_filter(machine->topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    return machine;
}

static int load_topology(struct machine *machine, enum machine_detail detail)
{
    if (hwloc_topology_load(machine->topology) < 0)
        return -1;
    machine->allowed_cpus = set_copy(hwloc_topology_get_allowed_cpuset(machine->topology));
    machine->allowed_memory = set_copy(hwloc_topology_get_allowed_nodeset(machine->topology));
    if (detail == MACHINE_WITH_GPUS) {
        machine->gpus = gpus_find(machine->topology);
        network_find(&machine->network, machine->topology);
    }
    return 0;
}

/* hwloc would build every object of "pack:1000 core:1000 pu:1000" before anyone could object. */
static bool too_many_cpus(const char *synthetic)
{
    long long cpus = 1;
    int depth = 0;
    for (const char *at = synthetic; *at && cpus <= MAX_NODE_CPUS; at++) {
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        const char *digits = at;
        if (depth == 0 && (at == synthetic || at[-1] == ':' || at[-1] == ' ')) {
            long long count = number_scan(&digits);
            cpus *= MAX(count, 1);
        }
    }
    return cpus > MAX_NODE_CPUS;
}

/* 0 when the start of the file does not say. */
static int xml_version(const char *path)
{
    static const char tag[] = "<topology version=\"";
    char start[512] = "";
    FILE *file = fopen(path, "re");
    if (file) {
        start[fread(start, 1, sizeof start - 1, file)] = '\0';
        fclose(file);
    }
    const char *version = strstr(start, tag);
    return version ? (int)strtol(version + strlen(tag), NULL, 10) : 0;
}

static int load_file(struct machine *machine, const char *path, struct error *error)
{
    if (hwloc_topology_set_xml(machine->topology, path) == 0 &&
        load_topology(machine, MACHINE_WITH_GPUS) == 0)
        return 0;
    struct stat file;
    int version = stat(path, &file) == 0 && S_ISREG(file.st_mode) ? xml_version(path) : 0;
    if (version > HWLOC_VERSION_MAJOR)
        return error_set(error,
                         "%s is in hwloc's XML version %d, which hwloc " HWLOC_VERSION
                         " cannot read; "
                         "write it with \"lstopo --export-xml-flags v2 FILE.xml\"",
                         path, version);
    return error_set(error,
                     "%s is not a topology that hwloc can read; write one with \"lstopo FILE.xml\"",
                     path);
}

static int load_description(struct machine *machine, const char *description, struct error *error)
{
    bool is_file = access(description, F_OK) == 0;
    if (is_file && load_file(machine, description, error) < 0)
        return -1;
    if (is_file ? hwloc_get_nbobjs_by_type(machine->topology, HWLOC_OBJ_PU) > MAX_NODE_CPUS
                : too_many_cpus(description))
        return error_set(error, "the topology \"%s\" is past the limit of %d CPUs a node",
                         description, MAX_NODE_CPUS);
    if (is_file)
        return 0;
    if (hwloc_topology_set_synthetic(machine->topology, description) < 0 ||
        load_topology(machine, MACHINE_WITH_GPUS) < 0)
        return error_set(error,
                         "the topology \"%s\" is neither a file nor an hwloc synthetic "
                         "string such as \"pack:2 core:4 pu:2\"",
                         description);
    return 0;
}

struct machine *machine_load(const char *description, struct error *error)
{
    struct machine *machine = machine_create(MACHINE_WITH_GPUS);
    if (load_description(machine, description, error) == 0)
        return machine;
    machine_destroy(machine);
    return NULL;
}

struct machine *machine_from_xml(const char *xml)
{
    struct machine *machine = machine_create(MACHINE_WITHOUT_GPUS);
    if (hwloc_topology_set_xmlbuffer(machine->topology, xml, (int)strlen(xml) + 1) == 0 &&
        load_topology(machine, MACHINE_WITHOUT_GPUS) == 0)
        return machine;
    machine_destroy(machine);
    return NULL;
}

struct machine *machine_discover(enum machine_detail detail, struct error *error)
{
    struct machine *machine = machine_create(detail);
    if (load_topology(machine, detail) < 0) {
        error_set(error, "hwloc cannot read this machine's topology: %s", strerror(errno));
        machine_destroy(machine);
        return NULL;
    }
    hwloc_cpuset_t affinity = set_new();
    if (hwloc_get_cpubind(machine->topology, affinity, HWLOC_CPUBIND_THREAD) == 0)
        hwloc_bitmap_and(machine->allowed_cpus, machine->allowed_cpus, affinity);
    hwloc_bitmap_free(affinity);
    return machine;
}

void machine_destroy(struct machine *machine)
{
    if (!machine)
        return;
    free(machine->gpus.list);
    network_clear(&machine->network);
    hwloc_bitmap_free(machine->allowed_cpus);
    hwloc_bitmap_free(machine->allowed_memory);
    hwloc_topology_destroy(machine->topology);
    free(machine);
}

/* A kind of core's speed by one of hwloc's infos; -1 when that does not tell. */
static long kind_speed(hwloc_topology_t topology, int kind, const char *evidence,
                       hwloc_cpuset_t cpus)
{
    unsigned count;
    struct hwloc_info_s *infos;
    if (hwloc_cpukinds_get_info(topology, kind, cpus, NULL, &count, &infos, 0) < 0)
        return -1;
    for (unsigned i = 0; i < count; i++) {
        const char *value = infos[i].value;
        if (strcmp(infos[i].name, evidence) != 0)
            continue;
        if (strncmp(value, "Intel", strlen("Intel")) == 0)
            return strcmp(value, "IntelCore") == 0;
        return number_scan(&value);
    }
    return -1;
}

/* The top speed by one kind of evidence; -1 unless it tells of every kind of core. */
static long best_speed(hwloc_topology_t topology, const char *evidence)
{
    long best = -1;
    for (int kind = 0; kind < hwloc_cpukinds_get_nr(topology, 0); kind++) {
        long speed = kind_speed(topology, kind, evidence, NULL);
        if (speed < 0)
            return -1;
        best = MAX(best, speed);
    }
    return best;
}

hwloc_cpuset_t machine_performance_cpus(const struct machine *machine)
{
    /* Like cores differ in their top frequency by a few percent; unlike ones by a quarter. */
    enum { SAME_KIND_PERCENT = 85 };
    hwloc_cpuset_t performance = set_copy(hwloc_get_root_obj(machine->topology)->cpuset);
    hwloc_cpuset_t cpus = set_new();
    static const char *const best_evidence_first[] = {"CoreType", "LinuxCapacity",
                                                      "FrequencyMaxMHz"};

    const char *evidence = NULL;
    long best = -1;
    for (int i = 0; i < LENGTH(best_evidence_first) && best < 0; i++)
        best = best_speed(machine->topology, evidence = best_evidence_first[i]);
    for (int kind = 0; best > 0 && kind < hwloc_cpukinds_get_nr(machine->topology, 0); kind++)
        if (100 * kind_speed(machine->topology, kind, evidence, cpus) < SAME_KIND_PERCENT * best)
            hwloc_bitmap_andnot(performance, performance, cpus);
    hwloc_bitmap_free(cpus);
    return performance;
}

hwloc_obj_t machine_core_of(hwloc_obj_t cpu)
{
    hwloc_obj_t core = cpu;
    while (core && core->type != HWLOC_OBJ_CORE)
        core = core->parent;
    return core ? core : cpu;
}

hwloc_obj_t machine_package_of(hwloc_obj_t cpu)
{
    while (cpu->parent && cpu->type != HWLOC_OBJ_PACKAGE)
        cpu = cpu->parent;
    return cpu;
}

hwloc_obj_t machine_socket_of(hwloc_obj_t cpu, enum socket_unit unit)
{
    for (hwloc_obj_t object = cpu->parent; object && unit != SOCKET_PACKAGE;
         object = object->parent)
        if (unit == SOCKET_L3 ? object->type == HWLOC_OBJ_L3CACHE : object->memory_arity > 0)
            return object;
    return machine_package_of(cpu);
}
