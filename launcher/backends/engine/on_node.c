#include "launcher/backends/engine/on_node.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bounds.h"
#include "launcher/backends/engine/frames.h"
#include "launcher/backends/external/daemon.h"
#include "launcher/hosts/description.h"
#include "launcher/hosts/hardware.h"

int on_node_rank(const char *engine)
{
    const char *rank =
        engine ? getenv(strcmp(engine, "srun") == 0 ? "SLURM_PROCID" : "PMIX_RANK") : NULL;
    if (!rank) {
        fputs("rankseat: this command is for an engine to start; \"rankseat --help\" lists yours\n",
              stderr);
        return -1;
    }
    /* PRRTE mixes what it reads from ranks. From a pipe of packets it reads whole frames. */
    if (strcmp(engine, "srun") != 0)
        fcntl(STDERR_FILENO, F_SETFL, fcntl(STDERR_FILENO, F_GETFL) | O_DIRECT);
    return (int)strtol(rank, NULL, 10);
}

int topology_query_main(char **argv)
{
    int rank = on_node_rank(argv[1]);
    if (rank < 0 || !argv[2])
        return EXIT_REFUSED;
    /* A rank file has no way to leave a process unbound. */
    if (strcmp(argv[1], "srun") != 0)
        daemon_take_affinity(daemon_find());

    struct error error;
    struct machine *machine = hardware_load(
        NULL, NULL, strcmp(argv[2], "gpus") == 0 ? MACHINE_WITH_GPUS : MACHINE_WITHOUT_GPUS,
        &error);
    char *text = machine ? description_write(machine) : alloc_string(error.text);
    frame_send_text(rank, machine ? FRAME_NODE : FRAME_REFUSED, text);
    free(text);
    machine_destroy(machine);
    return 0;
}
