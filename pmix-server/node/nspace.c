#include "pmix-server/node/nspace.h"

#include <string.h>
#include <sys/eventfd.h>

#include "pmix-server/node/leftovers.h"

struct nspace *nspace_find(struct nspace *first, const char *name)
{
    while (first && strcmp(first->job->name, name) != 0)
        first = first->next;
    return first;
}

void nspace_join(struct nspace *nspace, int rank)
{
    leftovers_note_join(nspace->job->folder, rank);
    nspace->clients[rank].joins++;
    nspace->clients[rank].state = CLIENT_JOINED;
    if (nspace->job->parent)
        eventfd_write(nspace->wakeup_fd, 1);
}

void nspace_finalize(struct nspace *nspace, int rank)
{
    leftovers_note_finalize(nspace->job->folder, rank);
    nspace->clients[rank].state = CLIENT_FINALIZED;
}

void nspace_abort(struct nspace *nspace, int rank, int code)
{
    if (atomic_exchange(&nspace->abort_claimed, true))
        return;
    nspace->abort_rank = rank;
    nspace->abort_code = code;
    nspace->aborted = true;
    eventfd_write(nspace->wakeup_fd, 1);
}
