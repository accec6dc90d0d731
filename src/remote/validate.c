#include "base/format.h"
#include "remote/peer.h"
#include "topo/sysctl.h"

#include <string.h>

/* At some 70 bytes each, for both machines' in the near one's memory. */
#define MAX_SAMPLES 4e6

struct key_use {
    const char *key;
    bool wanted;
};

static const char *first_used(const struct key_use *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (rows[i].wanted)
            return rows[i].key;
    return NULL;
}

static const char *impairment_of(const struct link_spec *link)
{
    const struct key_use rows[] = {
        {"loss", link->loss > 0},
        {"burst_loss", link->burst_loss.enter > 0 || link->burst_loss.loss_good > 0},
        {"drop", link->drops.count},
        {"late", link->late.count},
        {"jitter", link->jitter_ns},
        {"reorder", link->reorder > 0},
        {"duplicate", link->duplicate > 0},
        {"corrupt", link->corrupt > 0},
        {"policer", link->policer_rate_bps},
        {"ack_filter", link->ack_filter},
        {"mtu_black_hole", link->black_hole_bytes},
        {"slot", link->slot_ns},
        {"qdisc", strcmp(link->qdisc, "fifo") != 0},
        {"ecn", link->ecn},
        {"trace", link->trace_count},
        {"schedule", link->step_count},
    };
    return first_used(rows, COUNT_OF(rows));
}

static const char *setting_of(const struct node_spec *node)
{
    const struct key_use rows[] = {
        {"route.initcwnd", node->initcwnd},       {"route.initrwnd", node->initrwnd},
        {"qdisc", node->qdisc[0] != '\0'},        {"offloads.gro", node->gro},
        {"offloads.tso", node->tso != node->gso}, {"mtu", node->mtu},
    };
    return first_used(rows, COUNT_OF(rows));
}

static bool validate_network(const struct scenario_case *planned, struct error *err)
{
    const char *const why = "cannot be applied, since --remote changes nothing on either machine "
                            "or between them; remove it";
    const struct case_spec *spec = planned->spec;
    if (json_object_get(planned->document, "topology"))
        return fail(err, STATUS_USAGE, "topology: --remote joins just two hosts; use \"path\"");
    if (case_spec_guest_key(spec))
        return fail(err, STATUS_USAGE, "%s: %s", case_spec_guest_key(spec), why);
    for (uint32_t i = 0; i < PATH_NODES; i++) {
        const char *key = impairment_of(&spec->links[i]);
        if (key)
            return fail(err, STATUS_USAGE, "path.%s%s: %s", i ? "reverse." : "", key, why);
        key = setting_of(&spec->nodes[i]);
        if (key)
            return fail(err, STATUS_USAGE, "hosts.%s.%s: %s", spec->nodes[i].name, key, why);
    }
    return true;
}

static bool refuse_type(const struct flow_spec *flow, struct error *err)
{
    AUTO(arena) *arena = arena_new();
    const char *able = "";
    for (enum flow_type type = 0; type < FLOW_TYPE_COUNT; type++)
        if (workload_traits[type].remote)
            able = arena_printf(arena, "%s%s%s", able, *able ? " and " : "",
                                workload_traits[type].name);
    return fail(err, STATUS_USAGE, "flow %s: --remote runs %s flows, not the type \"%s\"",
                flow->name, able, flow_traits(flow)->name);
}

static bool validate_flows(const struct case_spec *spec, uint16_t first_port, struct error *err)
{
    for (const struct flow_spec *flow = spec->flows; flow < spec->flows + spec->flow_count;
         flow++) {
        if (!flow_traits(flow)->remote)
            return refuse_type(flow, err);
        if (flow->loopback)
            return fail(err, STATUS_USAGE, "flow %s: is on loopback, so run it without --remote",
                        flow->name);
    }
    if (first_port + spec->flow_count - 1 > UINT16_MAX)
        return fail(err, STATUS_USAGE, "--remote-port: %zu flows need as many ports from %u on",
                    spec->flow_count, first_port);
    const int64_t length_ns = case_spec_end_ns(spec);
    const double samples =
        (double)spec->flow_count * (double)length_ns / (double)spec->sample_interval_ns;
    return samples <= MAX_SAMPLES ||
           fail(err, STATUS_USAGE,
                "its flows make %s samples, and --remote keeps at most %s; raise sample_interval "
                "or lower the %s",
                format_count(samples).text, format_count(MAX_SAMPLES).text,
                spec->finite ? "timeout" : "duration");
}

/* Cases that only describe the one path differently would pass for a sweep over real ones. */
static bool validate_description(const struct case_spec *first, const struct case_spec *spec,
                                 struct error *err)
{
    for (uint32_t i = 0; i < PATH_NODES; i++) {
        const struct link_spec *was = &first->links[i];
        const struct link_spec *is = &spec->links[i];
        const struct key_use rows[] = {
            {i ? "reverse.rate" : "rate", is->rate_bps != was->rate_bps},
            {"rtt", is->delay_ns != was->delay_ns},
            {"mtu", is->mtu != was->mtu},
            {"offload", is->offload != was->offload},
            {i ? "reverse.queue" : "queue", is->queue_bytes != was->queue_bytes},
        };
        const char *key = first_used(rows, COUNT_OF(rows));
        if (key)
            return fail(err, STATUS_USAGE,
                        "path.%s: differs from the first case's, but under --remote it describes "
                        "the one real path; give its true value with --set path.%s=VALUE",
                        key, key);
    }
    return true;
}

bool validate_scenario(const struct scenario *scenario, uint16_t first_port, struct error *err)
{
    for (size_t i = 0; i < scenario->case_count; i++) {
        const struct scenario_case *planned = &scenario->cases[i];
        if (validate_network(planned, err) && validate_flows(planned->spec, first_port, err) &&
            validate_description(scenario->cases[0].spec, planned->spec, err))
            continue;
        if (scenario->case_count > 1)
            error_prefix(err, "case \"%s\"", planned->name);
        return fail_in(err, "%s", scenario->origin);
    }
    return true;
}

/* In place, with one space between words. */
static char *squeeze(char *text)
{
    char *to = text;
    for (const char *from = text; *(from += strspn(from, " \t\n"));) {
        const size_t length = strcspn(from, " \t\n");
        if (to > text)
            *to++ = ' ';
        memmove(to, from, length);
        to += length;
        from += length;
    }
    *to = '\0';
    return text;
}

static bool validate_sysctl(const struct setting *sysctl, struct error *err)
{
    AUTO_FREE char *wanted = squeeze(xstrdup(sysctl->value));
    AUTO_FREE char *actual = sysctl_get(sysctl->name, err);
    if (!actual)
        err->status = STATUS_UNSUPPORTED;
    return actual && (strcmp(squeeze(actual), wanted) == 0 ||
                      fail(err, STATUS_UNSUPPORTED,
                           "the scenario has %s at \"%s\", but it is \"%s\" and --remote changes "
                           "no setting; set it yourself, or remove it from the scenario",
                           sysctl->name, wanted, actual));
}

bool validate_machine(const struct request *request, uint32_t node, struct error *err)
{
    LIST_EACH (job, &request->jobs) {
        const struct node_spec *host = &job->spec->nodes[node];
        for (size_t i = 0; i < host->sysctl_count; i++)
            if (!validate_sysctl(&host->sysctls[i], err))
                return false;
    }
    return true;
}
