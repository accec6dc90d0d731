#include "base/clock.h"
#include "scenario/resolve.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LEAST_BDP_PACKETS 100

static uint64_t frame_bytes(const struct link_spec *link)
{
    return link->mtu + ETHERNET_HEADER_BYTES;
}

/* The keys that hold for the way back: those of `reverse`, over those that it inherits. */
static void store_way_back(struct link_keys *back, const json_t *object,
                           const struct link_keys *link, bool own_trace)
{
    json_auto_t *keys = json_object();
    KEY_EACH (key, &section_direction) {
        json_t *value = json_object_get(object, key->name);
        if (value && key->traits & KEY_BOTH_WAYS && !(own_trace && value == link->rate))
            json_object_set(keys, key->name, value);
    }
    json_object_update(keys, link->reverse);
    key_store(&section_direction, keys, back);
}

/* The dotted key of a direction's value, at the place where the user wrote it. */
struct key_text {
    char text[80];
};

static struct key_text written_at(const struct link_origin *origin, bool back, const char *name)
{
    const bool own = json_object_get(origin->reverse, name);
    struct key_text out;
    snprintf(out.text, sizeof out.text, "%s%s.%s", origin->where, back && own ? ".reverse" : "",
             name);
    return out;
}

static void read_direction(struct arena *arena, struct link_spec *link,
                           const struct link_keys *keys)
{
    *link = keys->spec;
    link->drops = packet_ranges_read(arena, keys->drop);
    link->late = packet_ranges_read(arena, keys->late);
    link->trace_count = json_array_size(keys->trace);
    if (link->trace_count)
        link->trace_ms = arena_alloc(arena, link->trace_count, sizeof *link->trace_ms);
    for (size_t i = 0; i < link->trace_count; i++)
        link->trace_ms[i] = (uint32_t)json_integer_value(json_array_get(keys->trace, i));
    if (link->policer_rate_bps && !link->policer_burst_bytes)
        link->policer_burst_bytes = MAX(link->policer_rate_bps / 8 / 100, 10 * frame_bytes(link));
}

static bool check_conflicts(const struct link_spec *link, const struct link_keys *keys,
                            const struct link_origin *origin, bool back, struct error *err)
{
    int64_t least_delay_ns = link->delay_ns;
    for (size_t i = 0; i < link->step_count; i++)
        least_delay_ns = MIN(least_delay_ns, link->steps[i].delay_ns);
    const struct {
        bool found;
        const char *key, *reason;
    } conflicts[] = {
        {json_is_string(keys->trace), "trace", "the file has not been read in"},
        {link->rate_bps && link->trace_count, "rate",
         "a trace sets this direction's rate; remove one, or move the rate to \"reverse\""},
        {link->jitter_ns > least_delay_ns, "jitter",
         "is more than the one-way delay, half the rtt, and a packet cannot arrive before it is "
         "sent; lower it or raise the rtt"},
        {!link->jitter_ns && link->jitter_distribution != JITTER_UNIFORM && !keys->jitter,
         "jitter_distribution", "does nothing without \"jitter\" beside it"},
        {link->reorder > 0 && least_delay_ns == 0, "reorder",
         "needs an rtt: a reordered packet is one that skips the delay"},
        {link->burst_loss.enter == 0 && link->burst_loss.loss_good > 0, "burst_loss",
         "never enters the bad state; for steady loss use \"loss\""},
        {link->policer_rate_bps && link->policer_burst_bytes < frame_bytes(link), "policer",
         "its burst is less than one full-sized packet, so none could pass"},
        {link->ecn && strcmp(link->qdisc, "fifo") == 0, "ecn",
         "a fifo cannot mark packets; set \"qdisc\" to codel or fq_codel"},
    };
    for (size_t i = 0; i < COUNT_OF(conflicts); i++)
        if (conflicts[i].found)
            return fail(err, STATUS_USAGE, "%s: %s",
                        written_at(origin, back, conflicts[i].key).text, conflicts[i].reason);
    return true;
}

/* A queue forms only at a rate, so each of its keys must reach a direction that has one. */
static bool check_queue_keys(const struct link_spec pair[2], const struct link_origin *origin,
                             struct error *err)
{
    static const char *const names[] = {"queue", "qdisc", "ecn"};
    const json_t *reverse = origin->reverse;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        for (int back = 0; back < 2; back++) {
            const bool inherited = !back && !json_object_get(reverse, names[i]);
            if (key_is_changed(&section_direction, back ? reverse : origin->object, names[i]) &&
                !link_spec_is_shaped(&pair[back]) && !(inherited && link_spec_is_shaped(&pair[1])))
                return fail(err, STATUS_USAGE,
                            "%s: does nothing on an unshaped link, where no queue forms; give the "
                            "link a rate",
                            written_at(origin, back, names[i]).text);
        }
    return true;
}

bool resolve_link(struct arena *arena, struct link_spec pair[2], struct link_origin *origin,
                  struct error *err)
{
    struct link_keys keys[2] = {{pair[0]}, {pair[1]}}, reverse = {0};
    key_store(&section_link, origin->object, &keys[0]);
    origin->reverse = keys[0].reverse;
    key_store(&section_reverse, origin->reverse, &reverse);
    keys[1].spec.mtu = keys[0].spec.mtu;
    keys[1].spec.offload = keys[0].spec.offload;
    store_way_back(&keys[1], origin->object, &keys[0], reverse.trace);
    for (int back = 0; back < 2; back++) {
        read_direction(arena, &pair[back], &keys[back]);
        pair[back].delay_ns = (keys[0].rtt_ns + back) / 2;
        origin->queues[back] = keys[back].queue;
    }
    if (!check_queue_keys(pair, origin, err) ||
        !resolve_schedule(arena, pair, &keys[0], &reverse, origin->where, err))
        return false;
    for (int back = 0; back < 2; back++) {
        if (!link_spec_is_shaped(&pair[back])) {
            strcpy(pair[back].qdisc, "fifo");
            pair[back].ecn = pair[back].ack_filter = false;
        }
        if (!check_conflicts(&pair[back], &keys[back], origin, back, err))
            return false;
    }
    return true;
}

static double queue_bytes(const struct link_spec *link, struct queue_size size, int64_t rtt_ns)
{
    if (size.unit != QUEUE_BDPS)
        return size.number * (size.unit == QUEUE_PACKETS ? frame_bytes(link) : 1);
    const double bytes = size.number * link_spec_mean_rate_bps(link) / 8 * seconds_of(rtt_ns);
    /* Less than one BDP is asked for in order to be shallow, so it gets no floor. */
    return size.number < 1 ? bytes : MAX(bytes, LEAST_BDP_PACKETS * frame_bytes(link));
}

static double most_in_flight_bytes(const struct link_spec *link)
{
    double bits = link_spec_mean_rate_bps(link) * seconds_of(link->delay_ns);
    for (size_t i = 0; i < link->step_count; i++)
        bits = MAX(bits, link->steps[i].rate_bps * seconds_of(link->steps[i].delay_ns));
    return bits / 8;
}

static bool resolve_queue(struct link_spec *link, const struct link_origin *origin, bool back,
                          int64_t rtt_ns, struct error *err)
{
    const double bytes = queue_bytes(link, origin->queues[back], rtt_ns);
    if (!(bytes >= frame_bytes(link)))
        return fail(err, STATUS_USAGE,
                    "%s: comes to %.0f bytes, less than one full-sized packet; a plain number is "
                    "bytes, and packets are written like 100p",
                    written_at(origin, back, "queue").text, bytes);
    if (bytes + most_in_flight_bytes(link) >= MAX_HELD_BYTES)
        return fail(err, STATUS_USAGE,
                    "%s: rate, rtt and queue put %s in flight or waiting, above the limit of %s",
                    origin->where, format_bytes(bytes + most_in_flight_bytes(link)).text,
                    format_bytes(MAX_HELD_BYTES).text);
    link->queue_bytes = (uint64_t)llrint(bytes);
    return true;
}

bool resolve_queues(const struct resolver *resolver, struct error *err)
{
    const struct case_spec *spec = resolver->spec;
    /* For each pair of links, the longest round trip of the flows that cross it. */
    AUTO_FREE int64_t *longest_ns = xcalloc(spec->link_count / 2, sizeof *longest_ns);
    for (const struct flow_spec *flow = spec->flows; flow < spec->flows + spec->flow_count;
         flow++) {
        const int64_t rtt_ns = routes_summarize(resolver->routes, flow->from, flow->to).rtt_ns;
        ROUTE_FOREACH (resolver->routes, spec, flow->from, flow->to, i)
            longest_ns[i / 2] = MAX(longest_ns[i / 2], rtt_ns);
    }
    for (size_t i = 0; i < spec->link_count; i++) {
        struct link_spec *link = &spec->links[i];
        const int64_t rtt_ns = MAX(longest_ns[i / 2], link->delay_ns + spec->links[i ^ 1].delay_ns);
        if (link_spec_is_shaped(link) &&
            !resolve_queue(link, &resolver->origins[i / 2], i % 2, rtt_ns, err))
            return false;
    }
    return true;
}
