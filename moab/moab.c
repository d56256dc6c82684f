#include "moab/moab.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int moab_detach(struct moab *moab, char *const *arguments, int input)
{
    struct words command = {0};
    words_add(&command, alloc_string(moab->program));
    words_add_copies(&command, arguments);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);
    if (input >= 0)
        posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

    int failure = posix_spawn(NULL, moab->program, &files, &attributes, command.list, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    words_clear(&command);
    if (failure)
        return error_set(&moab->error, "cannot run %s: %s", moab->program, strerror(failure));
    return 0;
}
