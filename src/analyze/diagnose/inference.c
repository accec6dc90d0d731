#include "analyze/diagnose/inference.h"

#include "analyze/diagnose/limit.h"
#include "base/clock.h"

#define ETHERNET_BYTES 14
/* Less than this, and interrupt moderation alone could explain it. */
#define LEAST_QUEUE_NS (500 * NS_PER_US)

static double growth(uint64_t before, uint64_t now)
{
    return (double)(now >= before ? now - before : now); /* less means a new connection */
}

void traffic_add(struct traffic *traffic, const struct traffic_source *source)
{
    const struct socket_sample *writer = source->writer;
    const struct socket_sample *reader = source->reader;
    const double segments = (double)writer->totals.data_segments_out;
    const double firsts = segments - (double)writer->totals.retransmits;
    if (writer->phase < SOCKET_OPEN || reader->phase < SOCKET_OPEN || firsts <= 0)
        return;
    const double headers = ETHERNET_BYTES + (source->ipv6 ? 60 : 40) + 12 * writer->timestamps;
    const double payload = fmax((double)writer->sent_bytes / firsts, 1);
    /* Segments count as they arrive, while bytes wait for a hole; an exchange's include ACKs. */
    const double arrived =
        source->exchanges
            ? growth(source->reader_before->received_bytes, reader->received_bytes) / payload
            : growth(source->reader_before->totals.segments_in, reader->totals.segments_in);
    const uint64_t on_the_way =
        limit_bytes_on_the_way(&(struct direction){.writer = writer, .reader = reader});

    traffic->flows += arrived > 0 || on_the_way > 0;
    traffic->payload_bytes += arrived * payload;
    traffic->wire_bytes += arrived * (payload + headers);
    traffic->on_the_way_bytes += (double)on_the_way;
    traffic->frame_bytes = fmax(traffic->frame_bytes, writer->mss_bytes + headers);
    if (on_the_way >= traffic->most_on_the_way_bytes) {
        traffic->most_on_the_way_bytes = on_the_way;
        traffic->rtt_ns = writer->rtt_ns;
        traffic->rtt_min_ns = writer->rtt_min_ns;
    }
}

static void fade(double *mean, double value, double elapsed_s, double span_s)
{
    *mean += (value - *mean) * elapsed_s / (elapsed_s + span_s);
}

/*
 * Delayed ACKs and a queue on the way back raise the RTT too. Only a queue on the way there also
 * holds data: more of it is under way than the rate needs for the idle trip.
 */
static bool shows_queue(const struct inference *inference, const struct traffic *traffic)
{
    const int64_t queued_ns = traffic->rtt_ns - traffic->rtt_min_ns;
    const double trip_s = seconds_of(traffic->rtt_min_ns + queued_ns / 2) / 2;
    return traffic->rtt_min_ns && queued_ns > MAX(traffic->rtt_min_ns / 4, LEAST_QUEUE_NS) &&
           traffic->on_the_way_bytes >
               inference->payload_bps / 8 * trip_s + 2 * traffic->frame_bytes;
}

struct path_state inference_observe(struct inference *inference, int64_t time_ns,
                                    const struct traffic *traffic)
{
    const double elapsed_s = seconds_of(MAX(time_ns - inference->last_ns, 1));
    inference->last_ns = time_ns;
    const double rate_bps = inference->stated_rate_bps;
    /* A window arrives in bursts, and a slow path in whole packets: average over some of each. */
    const double packet_s = rate_bps > 0 ? 8 * traffic->frame_bytes / rate_bps : 0;
    const double span_s = fmax(fmax(0.03, 60 * packet_s), 2 * seconds_of(traffic->rtt_min_ns));
    const double wire_bps = 8 * traffic->wire_bytes / elapsed_s;
    fade(&inference->wire_bps, wire_bps, elapsed_s, span_s);
    fade(&inference->recent_wire_bps, wire_bps, elapsed_s, fmax(0.005, 20 * packet_s));
    fade(&inference->payload_bps, 8 * traffic->payload_bytes / elapsed_s, elapsed_s, span_s);
    const bool queued = shows_queue(inference, traffic);
    fade(&inference->queued_share, queued, elapsed_s, span_s);

    struct path_state state = {
        .utilization = inference->queued_share,
        .capacity_bps = inference->payload_bps,
        .backlogged = queued,
        .flows = MAX(traffic->flows, 1),
        .rate_unknown = !(rate_bps > 0),
    };
    if (rate_bps > 0 && inference->wire_bps > 0) {
        state.utilization = fmax(state.utilization, inference->wire_bps / rate_bps);
        state.recent_utilization = inference->recent_wire_bps / rate_bps;
        if (!queued)
            state.capacity_bps = rate_bps * inference->payload_bps / inference->wire_bps;
    }
    return state;
}
