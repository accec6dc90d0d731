/* Which connections an analysis keeps. */
#pragma once

#include "model/analysis.h"

/* A connection must meet each that is given. A host or a port may be at either end. */
struct connection_filter {
    const char *host; /* an address, or a name as tcpdump printed it; NULL for any */
    bool by_port, by_index;
    uint64_t port, index;
};

/* The addresses are read only if the filter has a host. */
bool filter_admits(const struct connection_filter *filter, uint64_t index,
                   const struct analysis_endpoint ends[2]);
