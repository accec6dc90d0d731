#include "capture/read/iperf3_stream.h"

#include "analyze/diagnose/diagnosis.h"
#include "base/clock.h"
#include "base/json.h"
#include "base/memory.h"
#include "capture/analysis.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Below this, an RTT measures the hosts more than the path. */
#define SHORT_PATH_S 0.0005
/* iperf3 stops its clock when the last write returns, with data still on the way. */
#define SHORTEST_TEST_S 0.01
/* Intervals for which a retransmission explains a small congestion window. */
#define LOSS_MEMORY 10

/* Whatever this version or this end of iperf3 does not report is NaN. */
struct interval {
    double start_s, seconds, bytes, retransmits, cwnd_bytes, window_bytes, rtt_s;
};

struct stream_facts {
    struct interval *intervals;
    size_t count;
    bool sends;
    bool has_peer_totals;          /* the client has them, once the test has run to its end */
    const json_t *sent, *received; /* the totals at the end; NULL if the test was cut off */
    double full_rate;              /* in bytes a second */
    double rtt_min_s, mss_bytes, sndbuf_bytes, rate_limit_bps, sender_cpu, receiver_cpu;
};

/* Zero is iperf3's way to say that it does not know. */
static double positive(const json_t *object, const char *key)
{
    const double value = json_get_figure(object, key);
    return value > 0 && value < 1e18 ? value : NAN;
}

/* Where it has no count, some versions give -1, signed or not. */
static double count_of(const json_t *object, const char *key)
{
    const double value = json_get_figure(object, key);
    return value >= 0 && value < INT32_MAX ? value : NAN;
}

static void read_intervals(struct stream_facts *facts, const json_t *all)
{
    facts->intervals = xcalloc(json_array_size(all), sizeof(struct interval));
    double start_s = 0, previous_rtt_s = NAN;
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *item = json_array_get(all, i);
        const double seconds = positive(item, "seconds");
        if (!(start_s + seconds < 1e9) || json_get_flag(item, "omitted"))
            continue;
        if (json_is_boolean(json_object_get(item, "sender")))
            facts->sends = json_get_flag(item, "sender");
        /* TCP keeps its last estimate for as long as no ACK comes. */
        const double rtt_s = positive(item, "rtt") / 1e6;
        const bool stale = rtt_s == previous_rtt_s && json_get_figure(item, "bytes") == 0;
        previous_rtt_s = rtt_s;
        facts->intervals[facts->count++] =
            (struct interval){start_s,
                              seconds,
                              fmax(0, json_get_figure(item, "bytes")),
                              count_of(item, "retransmits"),
                              positive(item, "snd_cwnd"),
                              positive(item, "snd_wnd"),
                              stale ? NAN : rtt_s};
        facts->rtt_min_s = fmin(facts->rtt_min_s, rtt_s);
        start_s += seconds;
    }
}

static struct stream_facts read_facts(const struct iperf3_stream *stream)
{
    const json_t *test = stream->test, *totals = stream->totals;
    const json_t *start = json_object_get(test, "start"), *end = json_object_get(test, "end");
    const json_t *settings = json_object_get(start, "test_start");
    const json_t *cpu = json_object_get(end, "cpu_utilization_percent");
    const bool is_server = json_object_get(start, "accepted_connection");
    struct stream_facts facts = {
        .sends = is_server == (json_get_figure(settings, "reverse") > 0),
        .has_peer_totals = !is_server && !json_object_get(test, "error"),
        .sent = json_object_get(totals, "sender"),
        .received = json_object_get(totals, "receiver"),
        .rtt_min_s = positive(json_object_get(totals, "sender"), "min_rtt") / 1e6,
        .mss_bytes = fmin(positive(start, "tcp_mss_default"), positive(start, "tcp_mss")),
        .sndbuf_bytes =
            positive(start, "sock_bufsize") > 0 ? positive(start, "sndbuf_actual") : NAN,
        .rate_limit_bps =
            fmin(positive(settings, "target_bitrate"), positive(start, "target_bitrate"))};
    read_intervals(&facts, stream->intervals);
    facts.sender_cpu = positive(cpu, facts.sends ? "host_total" : "remote_total") / 100;
    facts.receiver_cpu = positive(cpu, facts.sends ? "remote_total" : "host_total") / 100;
    /* From 3.16 on each stream has a thread, and the figure is their sum. */
    const char *version = json_get_text(start, "version");
    if (strncmp(version, "iperf 3.", 8) != 0 || strtol(version + 8, NULL, 10) >= 16) {
        facts.sender_cpu /= json_array_size(json_object_get(start, "connected"));
        facts.receiver_cpu /= json_array_size(json_object_get(start, "connected"));
    }
    return facts;
}

/* `bytes` counts writes into the socket, which come in lumps, so neighbours are averaged in. */
static double rate_around(const struct stream_facts *facts, size_t at)
{
    double bytes = 0, seconds = 0;
    for (size_t i = at > 2 ? at - 2 : MIN(at, 1); i < MIN(at + 3, facts->count); i++) {
        bytes += facts->intervals[i].bytes;
        seconds += facts->intervals[i].seconds;
    }
    return bytes / seconds;
}

static bool has_queue(const struct stream_facts *facts, size_t at)
{
    const double queue_s = facts->intervals[at].rtt_s - facts->rtt_min_s;
    return queue_s >= fmax(facts->rtt_min_s / 8, SHORT_PATH_S) &&
           queue_s * rate_around(facts, at) >= 4 * fmax(facts->mss_bytes, 1448);
}

/* The mean rate while there was a queue, if that was often; else NaN. */
static double full_rate(const struct stream_facts *facts)
{
    double sum = 0, count = 0;
    for (size_t i = 0; i < facts->count; i++) {
        if (has_queue(facts, i)) {
            sum += rate_around(facts, i);
            count++;
        }
    }
    return count * 4 >= facts->count ? sum / count : NAN;
}

static enum cause judge(const struct stream_facts *facts, size_t at, size_t since_loss)
{
    const struct interval *now = &facts->intervals[at];
    const double rate = rate_around(facts, at), flight = rate * now->rtt_s;
    if (8 * rate >= 0.95 * facts->rate_limit_bps)
        return CAUSE_THINK_TIME;
    if (fmax(facts->sender_cpu, facts->receiver_cpu) >= 0.9)
        return CAUSE_CPU;
    if (!(now->rtt_s >= SHORT_PATH_S))
        return CAUSE_UNKNOWN;
    if (has_queue(facts, at) || rate >= 0.85 * facts->full_rate)
        return CAUSE_LINK;
    if (flight >= 0.85 * now->window_bytes && now->cwnd_bytes >= now->window_bytes)
        return CAUSE_RECEIVE_WINDOW;
    if (since_loss < LOSS_MEMORY && flight >= now->cwnd_bytes / 2)
        return CAUSE_LOSS;
    if (flight >= facts->sndbuf_bytes / 2 && flight < 0.7 * now->window_bytes &&
        flight < 0.85 * now->cwnd_bytes)
        return CAUSE_SEND_BUFFER;
    if (at + 1 < facts->count && since_loss > at && now[1].cwnd_bytes >= 1.5 * now->cwnd_bytes)
        return CAUSE_SLOW_START;
    return CAUSE_UNKNOWN;
}

static json_t *describe_series(const struct stream_facts *facts)
{
    json_t *time = json_array(), *delivered = json_array(), *cwnd = json_array();
    json_t *window = json_array(), *rtt = json_array();
    double bytes = 0;
    for (size_t i = 0; i < facts->count; i++) {
        const struct interval *now = &facts->intervals[i];
        bytes += now->bytes;
        json_array_append_new(time, json_figure(now->start_s + now->seconds));
        json_array_append_new(delivered, json_figure(bytes));
        json_array_append_new(cwnd, json_figure(now->cwnd_bytes));
        json_array_append_new(window, json_figure(now->window_bytes));
        json_array_append_new(rtt, json_figure(now->rtt_s));
    }
    return json_pack("{so so so so so}", "time_s", time, "delivered_bytes", delivered, "cwnd_bytes",
                     cwnd, "peer_window_bytes", window, "rtt_s", rtt);
}

static json_t *describe_end(const json_t *socket, bool local)
{
    return json_pack("{so so}", "address",
                     json_text(json_get_text(socket, local ? "local_host" : "remote_host")), "port",
                     json_figure(json_get_figure(socket, local ? "local_port" : "remote_port")));
}

/* Gives the reason where it cannot be known. */
static const char *find_goodput(const struct stream_facts *facts, double bytes, double seconds,
                                double *goodput_bps)
{
    const bool totalled =
        positive(facts->received, "bits_per_second") > 0 ||
        (facts->sends && facts->has_peer_totals && json_get_figure(facts->received, "bytes") == 0);
    if (!totalled && facts->sends)
        return "the receiver's total is missing";
    if (totalled && positive(facts->received, "seconds") > 0)
        seconds = positive(facts->received, "seconds");
    if (seconds < fmax(SHORTEST_TEST_S, facts->rtt_min_s))
        return "the test was too short to time";
    *goodput_bps =
        totalled ? fmax(0, positive(facts->received, "bits_per_second")) : 8 * bytes / seconds;
    return NULL;
}

static json_t *describe_notes(const struct stream_facts *facts, const char *why_no_goodput)
{
    json_t *notes = json_array();
    if (isnan(facts->rtt_min_s))
        json_append_textf(notes, "this output has no RTT or congestion window; the sending end's "
                                 "has them on Linux");
    else
        json_append_textf(notes, "iperf3 samples once an interval, so stalls do not show and the "
                                 "least RTT may include a queue");
    if (facts->rtt_min_s < SHORT_PATH_S)
        json_append_textf(notes, "on so short a path the hosts often set the pace, and iperf3's "
                                 "CPU figures leave out most of the kernel's work");
    if (why_no_goodput)
        json_append_textf(notes, "%s, so goodput is unknown", why_no_goodput);
    if (facts->rate_limit_bps > 0)
        json_append_textf(notes, "iperf3 was asked to keep to a bitrate");
    return notes;
}

static const char unreported[] = "iperf3 does not report it";

static void put_sampled(json_t *connection, const char *key, double value)
{
    analysis_put(connection, key, value,
                 isnan(value) ? "this end or version of iperf3 does not report it" : NULL);
}

void iperf3_describe_stream(const struct iperf3_stream *stream, json_t *connection)
{
    const json_t *socket = stream->socket;
    struct stream_facts facts = read_facts(stream);
    facts.full_rate = full_rate(&facts);
    struct tally tally = {0};
    struct histogram rtts = {0}, cwnds = {0}, windows = {0};
    double bytes = 0, seconds = 0, retransmits = NAN;
    for (size_t i = 0, since_loss = SIZE_MAX / 2; i < facts.count; i++) {
        const struct interval *now = &facts.intervals[i];
        since_loss = now->retransmits > 0 ? 0 : since_loss + 1;
        tally_add(&tally, (struct span){judge(&facts, i, since_loss), now->start_s * 1e9,
                                        ceil(now->seconds * 1e9)});
        histogram_add_weighted(&rtts, now->rtt_s, (uint64_t)ceil(now->seconds * 1e6));
        histogram_add(&cwnds, now->cwnd_bytes);
        histogram_add(&windows, now->window_bytes);
        bytes += now->bytes;
        seconds += now->seconds;
        if (now->retransmits >= 0)
            retransmits = fmax(retransmits, 0) + now->retransmits;
    }

    struct evidence evidence = evidence_none();
    evidence.source = SOURCE_IPERF3;
    const char *why_no_goodput = find_goodput(&facts, bytes, seconds, &evidence.goodput_bps);
    evidence.rtt_min_s = facts.rtt_min_s;
    evidence.rtt_median_s = histogram_quantile(&rtts, 0.5);
    evidence.cwnd_bytes = histogram_quantile(&cwnds, 0.5);
    evidence.window_bytes = histogram_quantile(&windows, 0.5);
    evidence.sndbuf_bytes = facts.sndbuf_bytes;
    /* A server that receives is not told the sender's totals, and gives them as 0. */
    if (facts.sends || positive(facts.sent, "bytes") > 0)
        retransmits = fmax(retransmits, count_of(facts.sent, "retransmits"));
    evidence.retransmits = retransmits;
    /* iperf3 does not say how many were needless. */
    evidence.loss_is_bound = true;
    if (bytes > 0)
        evidence.loss_rate =
            retransmits /
            (retransmits + fmin(bytes, positive(facts.received, "bytes")) / facts.mss_bytes);
    evidence.sender_cpu = facts.sender_cpu;
    evidence.receiver_cpu = facts.receiver_cpu;

    json_object_set_new(connection, "sender", describe_end(socket, facts.sends));
    json_object_set_new(connection, "receiver", describe_end(socket, !facts.sends));
    json_put_figure(connection, "start_s", 0);
    json_put_figure(connection, "duration_s", seconds);
    analysis_put(connection, "connect_s", NAN, unreported);
    analysis_put(connection, "packets", NAN, unreported);
    json_put_figure(connection, "payload_bytes", fmax(bytes, positive(facts.sent, "bytes")));
    analysis_put(connection, "goodput_bps", evidence.goodput_bps, why_no_goodput);
    put_sampled(connection, "rtt_min_s", evidence.rtt_min_s);
    put_sampled(connection, "rtt_median_s", evidence.rtt_median_s);
    put_sampled(connection, "retransmits", evidence.retransmits);
    analysis_put(connection, "spurious_retransmits", NAN, unreported);
    analysis_put(connection, "zero_windows", NAN, unreported);
    put_sampled(connection, "window_max_bytes", windows.count ? windows.max : NAN);
    json_object_set_new(connection, "notes", describe_notes(&facts, why_no_goodput));
    json_object_set_new(connection, "diagnosis", diagnosis_json(&tally, &evidence));
    json_object_set_new(connection, "series", describe_series(&facts));
    tally_clear(&tally);
    histogram_clear(&rtts);
    histogram_clear(&cwnds);
    histogram_clear(&windows);
    free(facts.intervals);
}
