#include "scenario/resolve.h"

#include <stdio.h>
#include <string.h>

#define NO_NODE UINT32_MAX

static uint32_t find_node(const struct case_spec *spec, const char *name)
{
    for (uint32_t i = 0; i < spec->node_count; i++)
        if (strcasecmp(spec->nodes[i].name, name) == 0)
            return i;
    return NO_NODE;
}

static const struct host_group *find_group(const struct resolver *resolver, const char *name)
{
    for (size_t i = 0; i < resolver->group_count; i++)
        if (strcasecmp(resolver->groups[i].name, name) == 0)
            return &resolver->groups[i];
    return NULL;
}

bool resolve_hosts_named(const struct resolver *resolver, const char *name,
                         struct host_group *hosts, struct error *err)
{
    const struct case_spec *spec = resolver->spec;
    const struct host_group *group = find_group(resolver, name);
    const uint32_t node = find_node(spec, name);
    if (node != NO_NODE && spec->nodes[node].router)
        return fail(err, STATUS_USAGE, "\"%s\" is a router, which only forwards; name a host",
                    name);
    if (group || node != NO_NODE) {
        *hosts = group ? *group : (struct host_group){NULL, node, 1};
        return true;
    }
    AUTO_FREE const char **names =
        xcalloc(resolver->group_count + spec->node_count + 1, sizeof *names);
    size_t count = 0;
    for (; count < resolver->group_count; count++)
        names[count] = resolver->groups[count].name;
    for (size_t i = 0; i < spec->node_count; i++)
        if (!spec->nodes[i].router)
            names[count++] = spec->nodes[i].name;
    return suggest_unknown("host", name, names, err);
}

static bool add_node(const struct resolver *resolver, const char *name, bool router,
                     struct error *err)
{
    struct case_spec *spec = resolver->spec;
    if (find_node(spec, name) != NO_NODE || find_group(resolver, name))
        return fail(err, STATUS_USAGE, "\"%s\" already names a host, a router or a group", name);
    size_t hosts = 0;
    for (size_t i = 0; i < spec->node_count; i++)
        hosts += !spec->nodes[i].router;
    if (hosts == MAX_HOSTS)
        return fail(err, STATUS_USAGE, "more hosts than the limit of %d", MAX_HOSTS);
    spec->nodes = xreallocarray(spec->nodes, spec->node_count + 1, sizeof *spec->nodes);
    struct node_spec *node = &spec->nodes[spec->node_count++];
    *node = (struct node_spec){.router = router};
    snprintf(node->name, sizeof node->name, "%s", name);
    return true;
}

static bool add_group(struct resolver *resolver, const char *name, uint32_t count,
                      struct error *err)
{
    const struct host_group *known = find_group(resolver, name);
    if (known)
        return known->count == count ||
               fail(err, STATUS_USAGE, "another link gives \"%s\" %u members", name, known->count);
    if (find_node(resolver->spec, name) != NO_NODE)
        return fail(err, STATUS_USAGE,
                    "makes hosts of the link's \"from\" end, but \"%s\" is a router or a host",
                    name);
    const struct host_group group = {name, resolver->spec->node_count, count};
    for (uint32_t i = 1; i <= count; i++) {
        AUTO_FREE char *member = xasprintf("%s%u", name, i);
        if (!add_node(resolver, member, false, err))
            return false;
    }
    resolver->groups[resolver->group_count++] = group;
    return true;
}

/* The node at one end of a link, which is a new host unless it is known. */
static bool link_end(const struct resolver *resolver, const char *name, uint32_t *node,
                     struct error *err)
{
    if (find_group(resolver, name))
        return fail(err, STATUS_USAGE,
                    "\"%s\" is a group, which can only be the \"from\" of a link with its count",
                    name);
    if (find_node(resolver->spec, name) == NO_NODE && !add_node(resolver, name, false, err))
        return false;
    *node = find_node(resolver->spec, name);
    return true;
}

static bool add_link(struct resolver *resolver, uint32_t from, uint32_t to,
                     const struct link_origin *origin, struct error *err)
{
    struct case_spec *spec = resolver->spec;
    const char *names[2] = {spec->nodes[from].name, spec->nodes[to].name};
    if (from == to)
        return fail(err, STATUS_USAGE, "%s: joins \"%s\" to itself", origin->where, names[0]);
    for (size_t i = 0; i < spec->link_count; i++)
        if (spec->links[i].from == from && spec->links[i].to == to)
            return fail(err, STATUS_USAGE,
                        "%s: %s already joins \"%s\" and \"%s\", both ways; describe the way back "
                        "in its \"reverse\"",
                        origin->where, resolver->origins[i / 2].where, names[0], names[1]);
    if (spec->link_count / 2 == MAX_LINKS)
        return fail(err, STATUS_USAGE, "%s: more links than the limit of %d", origin->where,
                    MAX_LINKS);

    struct link_origin *kept = &resolver->origins[spec->link_count / 2];
    *kept = *origin;
    spec->links = xreallocarray(spec->links, spec->link_count + 2, sizeof *spec->links);
    struct link_spec *pair = &spec->links[spec->link_count];
    spec->link_count += 2;
    for (int back = 0; back < 2; back++) {
        pair[back] = (struct link_spec){.from = back ? to : from, .to = back ? from : to};
        snprintf(pair[back].name, sizeof pair[back].name, "%s>%s", names[back], names[!back]);
        snprintf(pair[back].key, sizeof pair[back].key, "%s%s", origin->where,
                 back ? ".reverse" : "");
    }
    if (!resolve_link(resolver->arena, pair, kept, err))
        return false;
    return case_spec_bytes(spec) <= MAX_RESOLVED_BYTES ||
           fail(err, STATUS_USAGE, "%s: the links' traces and schedules pass the limit of %s",
                origin->where, format_bytes(MAX_RESOLVED_BYTES).text);
}

static struct link_keys link_at(const struct resolver *resolver, size_t index)
{
    struct link_keys link = {0};
    key_store(&section_topology_link, json_array_get(resolver->keys.links, index), &link);
    return link;
}

static bool add_links(struct resolver *resolver, size_t index, struct error *err)
{
    const struct link_keys link = link_at(resolver, index);
    struct link_origin origin = {json_array_get(resolver->keys.links, index)};
    snprintf(origin.where, sizeof origin.where, "topology.links.%zu", index);
    struct host_group from = {.count = 1};
    uint32_t to = NO_NODE;
    if (link.count)
        from = *find_group(resolver, link.from);
    else if (!link_end(resolver, link.from, &from.first, err))
        return fail_in(err, "%s.from", origin.where);
    if (!link_end(resolver, link.to, &to, err))
        return fail_in(err, "%s.to", origin.where);
    for (uint32_t i = 0; i < from.count; i++)
        if (!add_link(resolver, from.first + i, to, &origin, err))
            return false;
    return true;
}

static bool is_linked(const struct case_spec *spec, uint32_t node)
{
    for (size_t i = 0; i < spec->link_count; i++)
        if (spec->links[i].from == node)
            return true;
    return false;
}

static bool add_topology(struct resolver *resolver, struct error *err)
{
    const json_t *routers = resolver->keys.routers, *links = resolver->keys.links;
    if (json_array_size(links) == 0)
        return fail(err, STATUS_USAGE, "topology.links: is empty");
    for (size_t i = 0; i < value_count(routers); i++)
        if (!add_node(resolver, json_string_value(value_at(routers, i)), true, err))
            return fail_in(err, "topology.routers.%zu", i);
    /* Groups first, so that any link can name one of their members. */
    for (size_t i = 0; i < json_array_size(links); i++) {
        const struct link_keys link = link_at(resolver, i);
        if (link.count && !add_group(resolver, link.from, link.count, err))
            return fail_in(err, "topology.links.%zu.count", i);
    }
    for (size_t i = 0; i < json_array_size(links); i++)
        if (!add_links(resolver, i, err))
            return false;
    for (uint32_t i = 0; i < value_count(routers); i++)
        if (!is_linked(resolver->spec, i))
            return fail(err, STATUS_USAGE, "topology.routers.%u: no link names \"%s\"", i,
                        resolver->spec->nodes[i].name);
    return true;
}

static bool needs_no_link(const json_t *flows)
{
    bool all = json_array_size(flows) > 0;
    for (size_t i = 0; all && i < json_array_size(flows); i++)
        all = key_is_changed(&section_flow, json_array_get(flows, i), "loopback");
    return all;
}

bool resolve_topology(struct resolver *resolver, struct error *err)
{
    const struct link_origin path = {resolver->keys.path, .where = "path"};
    const bool topology = resolver->keys.links;
    if (path.object && topology)
        return fail(err, STATUS_USAGE,
                    "path: is short for a topology, so give only one of the two");
    if (topology)
        return add_topology(resolver, err);
    if (!path.object && !needs_no_link(resolver->keys.flows))
        return fail(err, STATUS_USAGE,
                    "path: is missing; a scenario needs a topology, or a path such as "
                    "{\"rate\": \"100Mbit\", \"rtt\": \"20ms\"}");
    return add_node(resolver, "left", false, err) && add_node(resolver, "right", false, err) &&
           add_link(resolver, 0, 1, &path, err);
}
