#include "launcher/ledger/lineage.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/process.h"

static const struct record *find_parent(const struct records *holders)
{
    /* The variable may have been cleared, and under an engine no launcher is an ancestor. */
    for (pid_t pid = getppid(); pid > 1; pid = process_read(pid).parent)
        for (int i = 0; i < holders->count; i++)
            if (holders->list[i]->author.pid == pid)
                return holders->list[i];
    const char *name = getenv(PARENT_VARIABLE);
    for (int i = 0; name && i < holders->count; i++)
        if (strcmp(holders->list[i]->name, name) == 0)
            return holders->list[i];
    return NULL;
}

/* A Moab job has its seats by the scheduler's word, even those of a job that was suspended for it.
 */
static char *outermost_lineage(void)
{
    const char *seats = getenv("RANKSEAT_SEATS");
    char *job = record_printable(seats ? seats : ""),
         *lineage = alloc_printf(*job ? "%s/" : "%s", job);
    free(job);
    return lineage;
}

char *lineage_find(const struct records *holders)
{
    const struct record *parent = holders->count > 0 ? find_parent(holders) : NULL;
    return parent ? alloc_printf("%s%s/", parent->lineage, parent->name) : outermost_lineage();
}

bool lineage_within(const char *lineage, const char *outer)
{
    return strncmp(lineage, outer, strlen(outer)) == 0;
}

bool lineage_includes(const char *lineage, const char *record_name)
{
    const char *found = strstr(lineage, record_name);
    return found && found[strlen(record_name)] == '/';
}

long long lineage_birth(void)
{
    return process_read(getpid()).start_time;
}
