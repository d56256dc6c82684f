/* Prints every answer of rankseat.h, asked from several threads at once and without MPI. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "shim/rankseat.h"

static void *ask(void *unused)
{
    (void)unused;
    return (void *)rankseat_cpus();
}

static const char *text(const char *answer)
{
    return !answer ? "NULL" : *answer ? answer : "-";
}

/* With the argument "network", it prints the network card alone. */
int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "network") == 0)
        return puts(text(rankseat_network_device())) < 0;

    enum { THREADS = 8 };
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, ask, NULL);
    for (int i = 0; i < THREADS; i++) {
        void *answer;
        if (pthread_join(threads[i], &answer) != 0 || answer != rankseat_cpus())
            return 1;
    }

    static const char *const scopes[] = {"node", "package", "numa", "gpu"};
    int last = rankseat_size() - 1;
    printf("rank=%d size=%d local=%d cpus=%s nodes=%s gpus=%s buses=%s", rankseat_rank(),
           rankseat_size(), rankseat_local_rank(), text(rankseat_cpus()),
           text(rankseat_numa_nodes()), text(rankseat_gpus()), text(rankseat_gpu_bus_ids()));
    for (int scope = RANKSEAT_NODE; scope <= RANKSEAT_GPU; scope++)
        printf(" %s=%d:%d/%d", scopes[scope], rankseat_color(scope), rankseat_index(scope),
               rankseat_count(scope));
    printf(" last=%s,%d,%s,%s,%d beyond=%s\n", text(rankseat_host_of(last)),
           rankseat_local_rank_of(last), text(rankseat_cpus_of(last)), text(rankseat_gpus_of(last)),
           rankseat_color_of(last, RANKSEAT_NODE), text(rankseat_cpus_of(last + 1)));
    return 0;
}
