#include "capture/filter.h"

#include <arpa/inet.h>
#include <string.h>

/* An IPv6 address has many spellings. */
static bool is_same_host(const char *one, const char *other)
{
    struct in6_addr a, b;
    if (inet_pton(AF_INET6, one, &a) == 1 && inet_pton(AF_INET6, other, &b) == 1)
        return memcmp(&a, &b, sizeof(a)) == 0;
    return strcasecmp(one, other) == 0;
}

bool filter_admits(const struct connection_filter *filter, uint64_t index,
                   const char *const addresses[2], const uint32_t ports[2])
{
    return (!filter->by_index || index == filter->index) &&
           (!filter->by_port || ports[0] == filter->port || ports[1] == filter->port) &&
           (!filter->host || is_same_host(filter->host, addresses[0]) ||
            is_same_host(filter->host, addresses[1]));
}
