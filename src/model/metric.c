#include "model/metric.h"

#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const struct metric metrics[] = {
    {"goodput_bps", "goodput", UNIT_BPS, BETTER_HIGHER, true,
     "payload delivered in order to the receivers"},
    {"sender_cpu_ns_per_kib", "sender CPU per KiB", UNIT_NS, BETTER_LOWER, true,
     "what the sending hosts spent in system calls, softirq and timers, for each KiB delivered"},
    {"receiver_cpu_ns_per_kib", "receiver CPU per KiB", UNIT_NS, BETTER_LOWER, true,
     "the same for the receiving hosts"},
    {"total_cpu_ns_per_kib", "total CPU per KiB", UNIT_NS, BETTER_LOWER, true,
     "every instruction of the guest; on the counted clock only"},
    {"transaction_median_s", "transaction median", UNIT_SECONDS, BETTER_LOWER, true,
     "from the first write of a request, or its connect, to the last byte of the response"},
    {"completion_s", "completion", UNIT_SECONDS, BETTER_LOWER, true,
     "a sized flow, from connect to the last byte read; of several, the slowest"},
    {"completion_median_s", "completion median", UNIT_SECONDS, BETTER_LOWER, true,
     "short transfers, from arrival to the last byte read"},
    {"sender_cpu_ns_per_ack", "sender CPU per ACK", UNIT_NS, BETTER_LOWER, false,
     "what the sending hosts spent, for each segment that they received"},
    {"link_cpu_ns_per_kib", "link CPU per KiB", UNIT_NS, BETTER_LOWER, false,
     "what emulating the links cost"},
    {"ceiling_bps", "ceiling", UNIT_BPS, BETTER_NEITHER, false,
     "the most goodput that the path's rate allows, after headers"},
    {"delivered_bytes", "delivered", UNIT_BYTES, BETTER_HIGHER, false,
     "the payload that goodput counts"},
    {"rtt_min_s", "least RTT", UNIT_SECONDS, BETTER_LOWER, false,
     "the senders' least RTT since connect"},
    {"rtt_median_s", "median RTT", UNIT_SECONDS, BETTER_LOWER, false,
     "the median of the senders' smoothed RTT, over the samples or over many connections"},
    {"rtt_p99_s", "p99 RTT", UNIT_SECONDS, BETTER_LOWER, false, "its 99th percentile"},
    {"retransmits", "retransmits", UNIT_COUNT, BETTER_LOWER, false,
     "segments that the senders sent again"},
    {"spurious_retransmits", "spurious retransmits", UNIT_COUNT, BETTER_LOWER, false,
     "those that the receivers reported as duplicates (DSACK)"},
    {"acks", "ACKs", UNIT_COUNT, BETTER_NEITHER, false, "segments that the senders received"},
    {"acks_per_s", "ACKs a second", UNIT_COUNT, BETTER_NEITHER, false, "the same as a rate"},
    {"in_flight_segments", "segments in flight", UNIT_COUNT, BETTER_NEITHER, false,
     "sent and not yet acknowledged: the mean over the samples, all flows together"},
    {"slow_start_exit_segments", "slow start's last window", UNIT_COUNT, BETTER_NEITHER, false,
     "the first slow-start threshold of a lone flow, if it set one; warm-up included"},
    {"queue_drops", "queue drops", UNIT_COUNT, BETTER_LOWER, false,
     "packets that the bottlenecks' queues dropped"},
    {"queue_max_bytes", "longest queue", UNIT_BYTES, BETTER_LOWER, false,
     "the longest queue sampled at a bottleneck, or the limit of a FIFO that dropped"},
    {"transactions", "transactions", UNIT_COUNT, BETTER_HIGHER, false,
     "requests that were answered"},
    {"transaction_p99_s", "transaction p99", UNIT_SECONDS, BETTER_LOWER, false,
     "the 99th percentile of their times"},
    {"transfers", "transfers", UNIT_COUNT, BETTER_HIGHER, false, "short transfers that finished"},
    {"completion_p99_s", "completion p99", UNIT_SECONDS, BETTER_LOWER, false,
     "the 99th percentile of their times"},
    {"probe_rtt_min_s", "probe least RTT", UNIT_SECONDS, BETTER_LOWER, false,
     "the fastest echo of the latency probes"},
    {"probe_rtt_median_s", "probe median RTT", UNIT_SECONDS, BETTER_LOWER, false, "their median"},
    {"probe_rtt_p99_s", "probe p99 RTT", UNIT_SECONDS, BETTER_LOWER, false,
     "their 99th percentile"},
    {"udp_delivered_bps", "UDP delivered", UNIT_BPS, BETTER_HIGHER, false,
     "payload of the UDP cross traffic that arrived; not part of goodput"},
    {"udp_loss", "UDP loss", UNIT_RATIO, BETTER_LOWER, false,
     "the share of UDP datagrams and probes that were lost"},
    {"fairness", "fairness", UNIT_RATIO, BETTER_HIGHER, false,
     "Jain's index over the goodput of bulk flows"},
};

size_t metric_count(void)
{
    return COUNT_OF(metrics);
}

const struct metric *metric_at(size_t index)
{
    return &metrics[index];
}

const struct metric *metric_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        if (strcmp(metrics[i].name, name) == 0)
            return &metrics[i];
    return NULL;
}

struct formatted metric_format(const struct metric *metric, double value)
{
    switch (metric ? metric->unit : UNIT_RATIO) {
    case UNIT_BPS:
        return format_rate(value);
    case UNIT_SECONDS:
        return format_seconds(value);
    case UNIT_NS:
        return format_seconds(value / 1e9);
    case UNIT_BYTES:
        return format_bytes(value);
    case UNIT_COUNT:
        return format_count(value);
    case UNIT_RATIO:
        break;
    }
    struct formatted out = {"-"};
    if (isfinite(value))
        snprintf(out.text, sizeof out.text, "%.4g", value);
    return out;
}
