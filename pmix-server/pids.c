#include "pmix-server/pids.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"

static atomic_int *pids;

void pids_share(int size)
{
    void *memory =
        mmap(NULL, size * sizeof *pids, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pids = alloc_checked(memory == MAP_FAILED ? NULL : memory);
}

void pids_note_own(int rank)
{
    pids[rank] = getpid();
}

pid_t pids_of(int rank)
{
    return pids[rank];
}
