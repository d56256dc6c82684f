#include "launcher/report/listener.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/bounds.h"

int listener_open(const char *name, struct error *error)
{
    int listener = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr_un address;
    socklen_t size = observation_address(&address, name);
    if (listener >= 0 &&
        setsockopt(listener, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, (struct sockaddr *)&address, size) == 0)
        return listener;
    int failure = errno;
    error_set(error, "cannot listen for the ranks' reports: %s", strerror(failure));
    close(listener);
    errno = failure;
    return -1;
}

static bool receive_message(int listener, char *text, size_t room, struct ucred *sender)
{
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof(struct ucred))];
    } control;
    struct iovec part = {text, room - 1};
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t size = recvmsg(listener, &message, MSG_CMSG_CLOEXEC);
    if (size < 0)
        return false;
    text[size] = '\0';
    *sender = (struct ucred){.uid = (uid_t)-1};
    if (CMSG_FIRSTHDR(&message) && control.header.cmsg_type == SCM_CREDENTIALS)
        memcpy(sender, CMSG_DATA(&control.header), sizeof *sender);
    return true;
}

bool listener_receive(int listener, struct observation *observation, pid_t *sender)
{
    char text[MAX_CPUS];
    /* Any user can write to an abstract socket. */
    for (struct ucred from; receive_message(listener, text, sizeof text, &from);) {
        if (from.uid != getuid() || observation_parse(observation, text) < 0)
            continue;
        if (sender)
            *sender = from.pid;
        return true;
    }
    return false;
}
