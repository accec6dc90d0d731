/* Which connections an analysis keeps. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A connection must meet each that is given. A host or a port may be at either end. */
struct connection_filter {
    const char *host; /* an address, or a name as tcpdump printed it; NULL for any */
    bool by_port, by_index;
    uint64_t port, index;
};

bool filter_admits(const struct connection_filter *filter, uint64_t index,
                   const char *const addresses[2], const uint32_t ports[2]);
