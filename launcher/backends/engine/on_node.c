#include "launcher/backends/engine/on_node.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/complain.h"
#include "launcher/backends/engine/frames.h"
#include "launcher/backends/external/world.h"
#include "launcher/hosts/description.h"
#include "launcher/hosts/hardware.h"
#include "shim/kernel_file.h"

char *seat_map_piece_name(int piece)
{
    return piece ? alloc_printf("RANKSEAT_SEAT_MAP_TEXT_%d", piece)
                 : alloc_string("RANKSEAT_SEAT_MAP_TEXT");
}

int on_node_rank(const struct engine_ops *engine)
{
    const char *rank = engine ? getenv(engine->rank_variable) : NULL;
    if (!rank) {
        fputs("rankseat: this is an internal command; \"rankseat --help\" lists the commands for "
              "users\n",
              stderr);
        return -1;
    }
    if (engine->needs_packets)
        fcntl(STDERR_FILENO, F_SETFL, fcntl(STDERR_FILENO, F_GETFL) | O_DIRECT);
    return (int)strtol(rank, NULL, 10);
}

int topology_query_main(char **argv)
{
    const struct engine_ops *engine = argv[1] ? engine_ops_find(argv[1]) : NULL;
    int rank = on_node_rank(engine);
    if (rank < 0 || !engine || !argv[2])
        return EXIT_REFUSED;
    if (engine->always_binds)
        daemon_take_affinity(daemon_find());

    struct error error;
    struct machine *machine = hardware_load(
        NULL, NULL, strcmp(argv[2], "gpus") == 0 ? MACHINE_WITH_GPUS : MACHINE_WITH_NETWORK,
        &error);
    char *text = machine ? description_write(machine) : alloc_string(error.text);
    frame_send_text(rank, machine ? FRAME_NODE : FRAME_REFUSED, text);
    free(text);
    machine_destroy(machine);
    return 0;
}

enum { ABANDONED_SECONDS = 60 * 60 };

/* A launch that was killed leaves its seat map behind. A running job holds its own open. */
static void remove_abandoned_seat_maps(void)
{
    glob_t found = {0};
    struct stat file;
    glob(BROADCAST_FOLDER "/rankseat-*" BROADCAST_SUFFIX "*", GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (lstat(found.gl_pathv[i], &file) == 0 && file.st_uid == geteuid() &&
            time(NULL) - file.st_mtime > ABANDONED_SECONDS)
            unlink(found.gl_pathv[i]);
    globfree(&found);
}

/* PRRTE sends no input to the launching host, so there the launcher's own file is read. Under a
 * daemon the input must be read even so, or Open MPI 4's orted crashes. */
static void prefer_original(const char *path)
{
    char *parent = kernel_file_line("/proc/%d/comm", getppid());
    bool fed = parent && (strcmp(parent, "orted") == 0 || strcmp(parent, "prted") == 0);
    int original = fed ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    if (original >= 0)
        dup2(original, STDIN_FILENO);
    free(parent);
}

/* Under another name first, since hosts may share the folder. */
static int receive(const char *path, char *draft, struct error *error)
{
    int fd = mkstemp(draft);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    if (!file)
        return error_set(error, "cannot write %s: %s", path, strerror(errno));
    char chunk[BUFSIZ];
    for (size_t size; (size = fread(chunk, 1, sizeof chunk, stdin)) > 0;)
        fwrite(chunk, 1, size, file);
    int status = close_written(file, path, error);
    if (status == 0 && rename(draft, path) < 0)
        status = error_set(error, "cannot write %s: %s", path, strerror(errno));
    unlink(draft);
    return status;
}

int broadcast_main(char **argv)
{
    if (!argv[1] || !argv[2] || (strcmp(argv[1], "receive") != 0 && strcmp(argv[1], "remove") != 0))
        return EXIT_REFUSED;
    remove_abandoned_seat_maps();
    if (strcmp(argv[1], "remove") == 0) {
        unlink(argv[2]);
        return 0;
    }
    if (argv[3])
        prefer_original(argv[3]);
    struct error error;
    char *draft = alloc_printf("%s.XXXXXX", argv[2]);
    int status = receive(argv[2], draft, &error);
    if (status < 0)
        complain(stderr, &error);
    free(draft);
    return status < 0 ? EXIT_REFUSED : 0;
}
