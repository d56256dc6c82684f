#include "pmix-server/node/leftovers.h"

#include <ctype.h>
#include <dirent.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/alloc.h"

/* A note is an empty file named NOTE and then the name in /dev/shm. */
#define NOTE "leftover."

/* Takes over name. */
static void expect(const char *folder, char *name)
{
    char *path = alloc_printf("%s/" NOTE "%s", folder, name);
    mknod(path, S_IFREG | S_IRUSR, 0);
    free(path);
    free(name);
}

static void expect_world(const char *folder, const char *world)
{
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (; *world; world++)
        hash = (hash ^ (unsigned char)*world) * 16777619U;
    expect(folder, alloc_printf("mpich_shm_%x_0", hash));
    expect(folder, alloc_printf("mpich_vci_%x_0", hash));
}

void leftovers_expect_of_job(const char *folder, const char *job_name, int starts)
{
    /* The count came with 5.0.2. */
    char *counted = alloc_printf("%s-%d", job_name, starts);
    expect_world(folder, counted);
    expect_world(folder, job_name);
    free(counted);
}

void leftovers_expect_of_value(const char *folder, const char *value)
{
    static const char start[] = "/dev/shm/mpich_shar_tmp";
    char path[sizeof start + sizeof "XXXXXX" - 1] = "";
    for (size_t i = 0; i < sizeof path - 1 && isxdigit(value[0]) && value[1]; i++, value += 2)
        path[i] = (char)strtol((char[]){value[0], value[1], '\0'}, NULL, 16);
    if (strncmp(path, start, strlen(start)) == 0)
        expect(folder, alloc_string(basename(path)));
}

void leftovers_remove(const char *folder)
{
    DIR *notes = opendir(folder);
    for (struct dirent *entry; notes && (entry = readdir(notes));) {
        if (strncmp(entry->d_name, NOTE "mpich_", strlen(NOTE "mpich_")) == 0)
            shm_unlink(entry->d_name + strlen(NOTE));
        if (entry->d_type != DT_LNK &&
            strncmp(entry->d_name, SPAWN_FOLDER, strlen(SPAWN_FOLDER)) == 0) {
            char *inner = alloc_printf("%s/%s", folder, entry->d_name);
            leftovers_remove(inner);
            free(inner);
        }
    }
    if (notes)
        closedir(notes);
}
