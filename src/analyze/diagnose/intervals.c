#include "analyze/diagnose/intervals.h"

/* Intervals for which a retransmission explains a small congestion window. */
#define LOSS_MEMORY 10

/* `bytes` counts writes into the socket, which come in lumps, so neighbours are averaged in. */
static double rate_around(const struct interval_log *log, size_t at)
{
    double bytes = 0, seconds = 0;
    for (size_t i = at > 2 ? at - 2 : MIN(at, 1); i < MIN(at + 3, log->intervals.count); i++) {
        bytes += log->intervals.items[i].bytes;
        seconds += log->intervals.items[i].seconds;
    }
    return bytes / seconds;
}

static bool has_queue(const struct interval_log *log, const struct evidence *facts, size_t at)
{
    const double queue_s = log->intervals.items[at].rtt_s - facts->rtt_min_s;
    return queue_s >= fmax(facts->rtt_min_s / 8, SHORT_PATH_S) &&
           queue_s * rate_around(log, at) >= 4 * fmax(log->mss_bytes, 1448);
}

/* The mean rate while there was a queue, if that was often; else NaN. */
static double find_full_rate(const struct interval_log *log, const struct evidence *facts)
{
    double sum = 0, count = 0;
    for (size_t i = 0; i < log->intervals.count; i++) {
        if (has_queue(log, facts, i)) {
            sum += rate_around(log, i);
            count++;
        }
    }
    return count * 4 >= log->intervals.count ? sum / count : NAN;
}

static enum cause classify_interval(const struct interval_log *log, const struct evidence *facts,
                                    size_t at, size_t since_loss, double full_rate)
{
    const struct interval_sample *now = &log->intervals.items[at];
    const double rate = rate_around(log, at), flight = rate * now->rtt_s;
    if (8 * rate >= 0.95 * log->rate_limit_bps)
        return CAUSE_THINK_TIME;
    if (fmax(facts->sender_cpu, facts->receiver_cpu) >= 0.9)
        return CAUSE_CPU;
    if (!(now->rtt_s >= SHORT_PATH_S))
        return CAUSE_UNKNOWN;
    if (has_queue(log, facts, at) || rate >= 0.85 * full_rate)
        return CAUSE_LINK;
    if (flight >= 0.85 * now->window_bytes && now->cwnd_bytes >= now->window_bytes)
        return CAUSE_RECEIVE_WINDOW;
    if (since_loss < LOSS_MEMORY && flight >= now->cwnd_bytes / 2)
        return CAUSE_LOSS;
    if (flight >= facts->sndbuf_bytes / 2 && flight < 0.7 * now->window_bytes &&
        flight < 0.85 * now->cwnd_bytes)
        return CAUSE_SEND_BUFFER;
    if (at + 1 < log->intervals.count && since_loss > at &&
        now[1].cwnd_bytes >= 1.5 * now->cwnd_bytes)
        return CAUSE_SLOW_START;
    return CAUSE_UNKNOWN;
}

struct diagnosis *intervals_diagnose(struct arena *arena, const struct interval_log *log,
                                     struct evidence *facts)
{
    __attribute__((cleanup(tally_clear))) struct tally tally = {0};
    __attribute__((cleanup(histogram_clear))) struct histogram rtts = {0}, cwnds = {0}, rwnds = {0};
    const double full_rate = find_full_rate(log, facts);
    for (size_t i = 0, since_loss = SIZE_MAX / 2; i < log->intervals.count; i++) {
        const struct interval_sample *now = &log->intervals.items[i];
        since_loss = now->retransmits > 0 ? 0 : since_loss + 1;
        tally_add(&tally, (struct span){classify_interval(log, facts, i, since_loss, full_rate),
                                        now->start_s * 1e9, ceil(now->seconds * 1e9)});
        histogram_add_weighted(&rtts, now->rtt_s, (uint64_t)ceil(now->seconds * 1e6));
        histogram_add(&cwnds, now->cwnd_bytes);
        histogram_add(&rwnds, now->window_bytes);
    }
    facts->rtt_median_s = histogram_quantile(&rtts, 0.5);
    facts->cwnd_bytes = histogram_quantile(&cwnds, 0.5);
    facts->window_bytes = histogram_quantile(&rwnds, 0.5);
    return diagnosis_create(arena, &tally, facts);
}
