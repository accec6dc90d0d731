/*
 * A case's namespaces and the veth pairs between them, addressed and routed but not yet shaped.
 * A link is a row of pairs with a middlebox namespace between each two: none for a plain wire.
 */
#pragma once

#include "base/arena.h"
#include "link/ops.h"

struct fabric {
    LIST_OF(struct netns *) namespaces; /* the nodes', in order, and then the middleboxes */
    int first_index;           /* of our devices; those below are the kernel's, or a program's */
    struct netns *relay_netns; /* among those, for an engine in user space; or NULL */
    struct device *senders;    /* for each link, the device of the node that it leaves */
    struct link_site *sites;   /* for each link */
};

/*
 * Fills a zeroed struct. Whatever the result, the caller frees its namespaces, and the calling
 * thread may be left in any of them.
 */
bool fabric_build(struct arena *arena, struct fabric *fabric, const struct case_spec *spec,
                  const struct link_options *options, struct error *err);
