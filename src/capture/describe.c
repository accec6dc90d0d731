#include "capture/describe.h"

#include "analyze/diagnose/diagnosis.h"
#include "base/json.h"
#include "base/memory.h"
#include "capture/absent.h"
#include "capture/analysis.h"
#include "capture/notes.h"

#include <arpa/inet.h>
#include <math.h>
#include <string.h>

const char *describe_address(const struct tcp_endpoint *end, const json_t *names, char buffer[46])
{
    if (end->family != AF_UNSPEC)
        return inet_ntop(end->family, end->address, buffer, INET6_ADDRSTRLEN);
    uint32_t number;
    memcpy(&number, end->address, sizeof(number));
    return json_string_value(json_array_get(names, number));
}

static json_t *describe_end(const struct tcp_endpoint *end, const json_t *names)
{
    char buffer[INET6_ADDRSTRLEN];
    json_t *json = json_object();
    json_put_text(json, "address", describe_address(end, names, buffer));
    json_put_figure(json, "port", end->port > UINT16_MAX ? NAN : (double)end->port);
    return json;
}

/* Only where most steps are alike do they show the size of the program's reads. */
static double read_size(const struct packet_classifier *pc, const struct stream *stream)
{
    const struct histogram *steps = &pc->read_steps;
    const double step = histogram_quantile(steps, 0.3);
    const bool alike = steps->count >= 2 && step == histogram_quantile(steps, 0.8);
    /* Steps of whole segments are the stack's own rounding. */
    return alike && stream->window.basis != SCALE_AT_LEAST && fmod(step, stream->mss) ? step : NAN;
}

static void gather_losses(struct evidence *facts, const struct tcp_connection *connection,
                          int sender)
{
    const struct stream *stream = &connection->streams[sender];
    const struct retransmit_log *retrans = &stream->retrans,
                                *back = &connection->streams[!sender].retrans;
    const struct packet_classifier *pc = &connection->classifier;
    const bool judged = connection_shows_spurious(connection, sender);
    const uint64_t lost = retrans->total - retrans->spurious - (judged ? retrans->open : 0);
    facts->retransmits = connection_retransmits(connection) - connection_spurious(connection);
    /* In a silence, far more is lost than is sent again. */
    if (stream->segments > lost && pc->ending != ENDING_FROZEN)
        facts->loss_rate = (double)lost / (double)stream->segments;
    facts->loss_is_bound = !judged;
    if (pc->data_spurious && !pc->syn_loss_ns)
        facts->needless_retransmits = retrans->total + back->total;
}

static struct evidence gather_evidence(const struct tcp_connection *connection, int sender)
{
    const struct stream *stream = &connection->streams[sender];
    const struct packet_classifier *pc = &connection->classifier;
    const struct rounds *rounds = &pc->rounds[sender];
    const int64_t delivered = connection_delivered_bytes(connection, sender);

    struct evidence facts = evidence_none();
    facts.source = SOURCE_PACKETS;
    if (connection->defects.many_lost)
        return facts;
    if (!why_no_goodput(connection, sender))
        facts.goodput_bps = 8 * (double)delivered / seconds_of(pc->busy_ns);
    if (!why_no_rtt(connection)) {
        const struct histogram *rtts =
            &connection->rtts[connection->rtts[sender].count ? sender : !sender];
        facts.rtt_min_s = seconds_of(connection_rtt_ns(connection));
        facts.rtt_median_s = histogram_quantile(rtts, 0.5);
    }
    facts.window_unscaled = stream->window.unscaled;
    facts.window_bytes = histogram_quantile(&rounds->limits, 0.5);
    facts.in_flight_bytes = histogram_quantile(&rounds->flights, 0.5);
    if (stream->window.basis != SCALE_AT_LEAST)
        facts.unread_bytes = histogram_quantile(&pc->unread, 0.5);
    facts.read_bytes = read_size(pc, stream);
    gather_losses(&facts, connection, sender);
    if (!why_no_connect(connection))
        facts.connect_s = seconds_of(pc->ready_ns);
    facts.syn_repeated = connection_syn_retransmits(connection) > 0;
    facts.met_old_connection =
        connection->met_old_connection || (connection->oow.after_syn && pc->active < 0);
    facts.health_unproven = !stream->packets || !connection->streams[!sender].packets ||
                            !delivered || isnan(facts.rtt_min_s) || pc->fin_repeated[0] ||
                            pc->fin_repeated[1];
    facts.transaction_s = histogram_quantile(&pc->transactions, 0.5);
    facts.client_think_s = seconds_of(pc->think_ns[pc->client]);
    facts.server_think_s = seconds_of(pc->think_ns[!pc->client]);
    facts.reply_wait_s = seconds_of(pc->reply_wait_ns);
    facts.late_replies = pc->late_replies;
    facts.aborted = pc->aborted;
    facts.ending = pc->ending;
    if (pc->last_wait_ns)
        facts.last_wait_s = seconds_of(pc->last_wait_ns);
    if (pc->ending == ENDING_UNCONNECTED)
        facts.last_wait_s = seconds_of(connection->now_ns);
    return facts;
}

static json_t *diagnose(const struct tcp_connection *connection, const struct evidence *facts)
{
    if (!connection->defects.many_lost)
        return diagnosis_json(&connection->classifier.tally, facts);
    struct tally tally = {0};
    tally_add(&tally, (struct span){CAUSE_UNKNOWN, 0, connection->now_ns});
    json_t *json = diagnosis_json(&tally, facts);
    tally_clear(&tally);
    return json;
}

json_t *describe_tracked(const struct tcp_connection *connection, const json_t *names)
{
    const struct stream *streams = connection->streams;
    const int sender = streams[1].sent == streams[0].sent ? connection->classifier.client
                                                          : streams[1].sent > streams[0].sent;
    const struct receive_window *window = &streams[sender].window;
    const bool window_known = !why_no_window(connection, window);
    const struct evidence facts = gather_evidence(connection, sender);

    json_t *json = json_object();
    json_put_figure(json, "index", connection->index);
    json_object_set_new(json, "sender", describe_end(&connection->ends[sender], names));
    json_object_set_new(json, "receiver", describe_end(&connection->ends[!sender], names));
    analysis_put(json, "start_s", seconds_of(connection->start_ns),
                 connection->defects.untimed ? why_no_times(connection) : NULL);
    analysis_put(json, "duration_s", seconds_of(connection->now_ns), why_no_duration(connection));
    analysis_put(json, "connect_s", facts.connect_s, why_no_connect(connection));
    json_put_figure(json, "packets", connection_packets(connection));
    json_put_figure(json, "payload_bytes", connection_payload_bytes(connection));
    analysis_put(json, "goodput_bps", facts.goodput_bps, why_no_goodput(connection, sender));
    analysis_put(json, "rtt_min_s", facts.rtt_min_s, why_no_rtt(connection));
    analysis_put(json, "rtt_median_s", facts.rtt_median_s,
                 why_no_rtt(connection)
                     ?: isnan(facts.rtt_median_s) ? "no ACK times a whole round trip"
                                                  : NULL);
    json_put_figure(json, "retransmits", connection_retransmits(connection));
    analysis_put(json, "spurious_retransmits", connection_spurious(connection),
                 why_no_spurious(connection));
    json_put_figure(json, "zero_windows", connection->zero_windows);
    analysis_put(json, "window_max_bytes", window->largest_bytes,
                 why_no_window(connection, window));
    notes_describe(connection, sender, json);
    json_object_set_new(json, "diagnosis", diagnose(connection, &facts));
    if (connection->plots[sender].count && connection->now_ns && !connection->defects.many_lost)
        plot_describe(&connection->plots[sender], window_known, json);
    return json;
}
