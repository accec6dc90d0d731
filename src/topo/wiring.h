/*
 * A case's namespaces and the veth pairs between them, addressed and routed but not yet shaped.
 * A link is a row of pairs with a middle namespace between each two: none for a plain wire.
 */
#pragma once

#include "link/namespace.h"
#include "link/ops.h"

struct wiring {
    struct namespace **spaces; /* the nodes', in order, and then the middles */
    size_t space_count;
    int first_index; /* of our devices; those below are the kernel's, or a program's */
    struct namespace *shared_middle; /* among those, for an engine in user space; or NULL */
    struct device *senders;          /* for each link, the device of the node that it leaves */
    struct link_site *sites;         /* for each link */
};

struct wiring *wiring_create(const struct case_spec *spec, const struct link_options *options,
                             struct error *err);
void wiring_free(struct wiring *wiring);
DEFINE_AUTO(wiring)
