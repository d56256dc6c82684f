/* The least that a launcher can do: loop -n COUNT PROGRAM forks, execs and waits. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    int failed = 0;
    for (long left = strtol(argv[2], NULL, 10); left > 0; left--) {
        pid_t pid = fork();
        if (pid == 0)
            _exit(execv(argv[3], argv + 3));
        failed |= pid < 0;
    }
    for (int status; wait(&status) > 0;)
        failed |= status != 0;
    return failed;
}
