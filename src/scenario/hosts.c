#include "scenario/resolve.h"
#include "scenario/sysctl.h"

#include <string.h>

/* Takes `value`. A name that is there already keeps its place. */
static void put_setting(struct arena *arena, struct setting **settings, size_t *count,
                        const char *name, char *value)
{
    size_t i = 0;
    while (i < *count && strcmp((*settings)[i].name, name) != 0)
        i++;
    if (i == *count)
        *settings = xreallocarray(*settings, ++*count, sizeof **settings);
    (*settings)[i] = (struct setting){arena_strdup(arena, name), arena_adopt(arena, value)};
}

static void put_sysctls(struct arena *arena, struct node_spec *node, const json_t *sysctls)
{
    struct error unused;
    JSON_EACH (name, value, sysctls)
        put_setting(arena, &node->sysctls, &node->sysctl_count, name,
                    sysctl_text(name, value, &unused));
}

/* What the links imply, and what the scenario says of every host. */
static void set_common(const struct resolver *resolver)
{
    const struct case_spec *spec = resolver->spec;
    bool ecn = false;
    for (size_t i = 0; i < spec->link_count; i++) {
        spec->nodes[spec->links[i].from].gso |= spec->links[i].offload;
        ecn |= spec->links[i].ecn;
    }
    for (struct node_spec *node = spec->nodes; node < spec->nodes + spec->node_count; node++) {
        node->tso = node->gso;
        if (node->router)
            continue;
        /* By default Linux accepts ECN but does not ask for it, and no packet could be marked. */
        if (ecn)
            put_setting(resolver->arena, &node->sysctls, &node->sysctl_count, SYSCTL_ECN,
                        xstrdup("1"));
        put_sysctls(resolver->arena, node, resolver->keys.sysctl);
    }
}

/* Applies the entries of `hosts` that name groups, or else those that name single hosts. */
static bool set_own(const struct resolver *resolver, bool groups, struct error *err)
{
    JSON_EACH (name, settings, resolver->keys.hosts) {
        struct host_group hosts;
        if (!resolve_hosts_named(resolver, name, &hosts, err))
            return fail_in(err, "hosts.%s", name);
        for (uint32_t i = 0; i < hosts.count && groups == (hosts.name != NULL); i++) {
            struct node_spec *node = &resolver->spec->nodes[hosts.first + i];
            struct host_keys keys = {*node};
            key_store(&section_host, settings, &keys);
            *node = keys.spec;
            put_sysctls(resolver->arena, node, keys.sysctl);
            if (node->tso && !node->gso)
                return fail(err, STATUS_USAGE,
                            "hosts.%s.offloads.tso: needs \"offload\": true on the host's link, "
                            "since packets are otherwise wire-sized",
                            name);
        }
    }
    return true;
}

void resolve_default_sysctl(const struct resolver *resolver, uint32_t host, const char *name,
                            const char *value)
{
    struct node_spec *node = &resolver->spec->nodes[host];
    for (size_t i = 0; i < node->sysctl_count; i++)
        if (strcmp(node->sysctls[i].name, name) == 0)
            return;
    struct setting *more = arena_alloc(resolver->arena, node->sysctl_count + 1, sizeof *more);
    for (size_t i = 0; i < node->sysctl_count; i++)
        more[i] = node->sysctls[i];
    more[node->sysctl_count++] = (struct setting){name, value};
    node->sysctls = more;
}

bool resolve_settings(const struct resolver *resolver, struct error *err)
{
    struct case_spec *spec = resolver->spec;
    JSON_EACH (name, value, resolver->keys.module_params)
        put_setting(resolver->arena, &spec->module_params, &spec->module_param_count, name,
                    parameter_text(value, err));
    set_common(resolver);
    const bool set = set_own(resolver, true, err) && set_own(resolver, false, err);
    arena_adopt(resolver->arena, spec->module_params);
    for (size_t i = 0; i < spec->node_count; i++)
        arena_adopt(resolver->arena, spec->nodes[i].sysctls);
    return set;
}
