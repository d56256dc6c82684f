#include "launcher/hosts/address.h"

#include <ifaddrs.h>
#include <netdb.h>
#include <string.h>

static bool same_address(const struct sockaddr *a, const struct sockaddr *b)
{
    if (!a || a->sa_family != b->sa_family)
        return false;
    if (a->sa_family == AF_INET)
        return ((const struct sockaddr_in *)a)->sin_addr.s_addr ==
               ((const struct sockaddr_in *)b)->sin_addr.s_addr;
    return memcmp(&((const struct sockaddr_in6 *)a)->sin6_addr,
                  &((const struct sockaddr_in6 *)b)->sin6_addr, sizeof(struct in6_addr)) == 0;
}

bool address_is_own(const char *host)
{
    struct addrinfo *addresses;
    if (getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses) != 0)
        return false;
    struct ifaddrs *interfaces;
    bool own = false;
    if (getifaddrs(&interfaces) == 0) {
        for (const struct ifaddrs *one = interfaces; one; one = one->ifa_next)
            for (const struct addrinfo *address = addresses; address; address = address->ai_next)
                own |= same_address(one->ifa_addr, address->ai_addr);
        freeifaddrs(interfaces);
    }
    freeaddrinfo(addresses);
    return own;
}
