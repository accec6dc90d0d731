/*
 * A case's namespaces and the veth pairs between them, addressed and routed but not yet shaped.
 * A link is a row of pairs with a middlebox namespace between each two: none for a plain wire.
 */
#pragma once

#include "link/namespace.h"
#include "link/ops.h"

struct fabric {
    struct namespace **namespaces; /* the nodes', in order, and then the middleboxes */
    size_t namespace_count;
    int first_index; /* of our devices; those below are the kernel's, or a program's */
    struct namespace *relay_netns; /* among those, for an engine in user space; or NULL */
    struct device *senders;        /* for each link, the device of the node that it leaves */
    struct link_site *sites;       /* for each link */
};

/* Fills a zeroed struct, which needs fabric_clear whatever the result. */
bool fabric_build(struct fabric *fabric, const struct case_spec *spec,
                  const struct link_options *options, struct error *err);
void fabric_clear(struct fabric *fabric);
