#include "remote/address.h"

#include "base/file.h"
#include "base/memory.h"
#include "bench/workload/auth.h"

#include <netdb.h>
#include <string.h>
#include <sys/stat.h>

socklen_t address_length(const struct sockaddr_storage *address)
{
    return address->ss_family == AF_INET6 ? sizeof(struct sockaddr_in6)
                                          : sizeof(struct sockaddr_in);
}

static int lookup(const char *name, int flags, const struct sockaddr_storage *preferred,
                  struct sockaddr_storage *out)
{
    struct addrinfo *list;
    *out = (struct sockaddr_storage){0};
    const int code = getaddrinfo(
        name, NULL, &(struct addrinfo){.ai_flags = flags, .ai_socktype = SOCK_STREAM}, &list);
    if (code)
        return code;
    for (const struct addrinfo *entry = list; entry; entry = entry->ai_next) {
        struct sockaddr_storage one = {0};
        memcpy(&one, entry->ai_addr, entry->ai_addrlen);
        if (entry == list || sockaddr_same_host(&one, preferred))
            *out = one;
    }
    freeaddrinfo(list);
    return 0;
}

struct sockaddr_storage address_parse(const char *text)
{
    struct sockaddr_storage address;
    lookup(text, AI_NUMERICHOST, &(struct sockaddr_storage){0}, &address);
    return address;
}

bool address_resolve(const char *name, const struct sockaddr_storage *preferred,
                     struct sockaddr_storage *out, struct error *err)
{
    const int code = lookup(name, 0, preferred, out);
    return !code || fail(err, STATUS_USAGE, "cannot look up \"%s\": %s", name, gai_strerror(code));
}

struct address_text address_format(const struct sockaddr_storage *address)
{
    struct address_text out = {""};
    getnameinfo((const struct sockaddr *)address, address_length(address), out.text,
                sizeof out.text, NULL, 0, NI_NUMERICHOST);
    return out;
}

struct sockaddr_storage address_towards(const struct sockaddr_storage *peer)
{
    struct sockaddr_storage own = {0};
    socklen_t length = sizeof own;
    AUTO_CLOSE int fd = socket(peer->ss_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && connect(fd, (const struct sockaddr *)peer, address_length(peer)) == 0)
        getsockname(fd, (struct sockaddr *)&own, &length);
    return own;
}

char *address_stack_name(void)
{
    struct error ignored;
    struct stat namespace = {0};
    AUTO_FREE char *boot = file_read("/proc/sys/kernel/random/boot_id", 256, NULL, &ignored);
    stat("/proc/self/ns/net", &namespace);
    return xasprintf("%.36s %llu", boot ?: "", (unsigned long long)namespace.st_ino);
}

bool address_is_ours(const struct sockaddr_storage *address)
{
    const struct sockaddr_storage source = address_towards(address);
    return sockaddr_same_host(&source, address) ||
           strncmp(address_format(&source).text, "127.", 4) == 0;
}

struct sockaddr_storage address_behind(const struct sockaddr_storage *known,
                                       const struct sockaddr_storage *peer)
{
    AUTO_CLOSE int fd = socket(known->ss_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    const bool ours =
        fd >= 0 && bind(fd, (const struct sockaddr *)known, address_length(known)) == 0;
    return ours ? *known : address_towards(peer);
}
