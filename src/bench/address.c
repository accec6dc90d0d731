#include "bench/address.h"

#include "topo/network.h"

#include <netdb.h>
#include <string.h>

union address address_of_node(uint32_t node, int family, uint16_t port)
{
    struct sockaddr_storage storage;
    union address address = {0};
    memcpy(&address, &storage, network_address(node, family, port, &storage));
    return address;
}

bool address_same_host(const union address *one, const union address *other)
{
    if (one->any.sa_family != other->any.sa_family)
        return false;
    if (one->any.sa_family == AF_INET6)
        return IN6_ARE_ADDR_EQUAL(&one->v6.sin6_addr, &other->v6.sin6_addr);
    return one->any.sa_family == AF_INET && one->v4.sin_addr.s_addr == other->v4.sin_addr.s_addr;
}

static int lookup(const char *name, int flags, const union address *preferred, union address *out)
{
    struct addrinfo *list;
    *out = (union address){0};
    const int code = getaddrinfo(
        name, NULL, &(struct addrinfo){.ai_flags = flags, .ai_socktype = SOCK_STREAM}, &list);
    if (code)
        return code;
    for (const struct addrinfo *entry = list; entry; entry = entry->ai_next) {
        union address one = {0};
        memcpy(&one, entry->ai_addr, entry->ai_addrlen);
        if (entry == list || address_same_host(&one, preferred))
            *out = one;
    }
    freeaddrinfo(list);
    return 0;
}

union address address_parse(const char *text)
{
    union address address;
    lookup(text, AI_NUMERICHOST, &(union address){0}, &address);
    return address;
}

bool address_resolve(const char *name, const union address *preferred, union address *out,
                     struct error *err)
{
    const int code = lookup(name, 0, preferred, out);
    return !code || fail(err, STATUS_USAGE, "cannot look up \"%s\": %s", name, gai_strerror(code));
}

struct address_text address_format(const union address *address)
{
    struct address_text out = {""};
    getnameinfo(&address->any, sizeof *address, out.text, sizeof out.text, NULL, 0, NI_NUMERICHOST);
    return out;
}

union address address_towards(const union address *peer)
{
    union address own = {0};
    AUTO_CLOSE int fd = socket(peer->any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && connect(fd, &peer->any, sizeof *peer) == 0)
        getsockname(fd, &own.any, &(socklen_t){sizeof own});
    return own;
}

bool address_is_ours(const union address *address)
{
    const union address source = address_towards(address);
    return address_same_host(&source, address) ||
           strncmp(address_format(&source).text, "127.", 4) == 0;
}

union address address_behind(const union address *known, const union address *peer)
{
    AUTO_CLOSE int fd = socket(known->any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    const bool ours = fd >= 0 && bind(fd, &known->any, sizeof *known) == 0;
    return ours ? *known : address_towards(peer);
}
