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
                   const struct analysis_endpoint ends[2])
{
    return (!filter->by_index || index == filter->index) &&
           (!filter->by_port || ends[0].port == filter->port || ends[1].port == filter->port) &&
           (!filter->host || is_same_host(filter->host, ends[0].address) ||
            is_same_host(filter->host, ends[1].address));
}
