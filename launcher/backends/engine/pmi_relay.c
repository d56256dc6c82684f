#include "launcher/backends/engine/pmi_relay.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct pmi_relay pmi_relay_open(void)
{
    const char *named = getenv("PMI_FD");
    int inherited = named ? (int)strtol(named, NULL, 10) : -1, ends[2];
    if (inherited <= STDERR_FILENO || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return (struct pmi_relay){-1, -1};
    struct pmi_relay relay = {ends[0], fcntl(inherited, F_DUPFD_CLOEXEC, 0)};
    dup2(ends[1], inherited);
    close(ends[1]);
    return relay;
}

/* PMI-1 has "cmd=abort exitcode=N". PMI-2 puts a length in front, and has no code. */
static bool is_abort(const char *command, int *code)
{
    command += strspn(command, "0123456789 ");
    const char *stated = strstr(command, " exitcode=");
    *code = stated ? (int)strtol(stated + strlen(" exitcode="), NULL, 10) : 1;
    return strncmp(command, "cmd=abort", strlen("cmd=abort")) == 0;
}

/* A client waits for each answer, so a command is the start of a read. */
bool pmi_relay_pass(struct pmi_relay *relay, int from, int *abort_code)
{
    char text[PIPE_BUF + 1];
    ssize_t size = TEMP_FAILURE_RETRY(read(from, text, PIPE_BUF));
    text[size > 0 ? size : 0] = '\0';
    if (from == relay->rank && is_abort(text, abort_code))
        return true;
    if (size <= 0 ||
        send(from == relay->rank ? relay->server : relay->rank, text, size, MSG_NOSIGNAL) != size) {
        close(relay->rank);
        close(relay->server);
        *relay = (struct pmi_relay){-1, -1};
    }
    return false;
}
