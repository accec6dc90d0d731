#include "capture/tcp/losses.h"

#include <stdlib.h>
#include <string.h>

#define MOST_JUDGED 4
/* The queue that a loss met is the least wait among so many timed packets before it. */
#define NEIGHBOURS 3
#define LEAST_QUEUE_S 0.001
/* No path is known to drop packets of this size for their size. */
#define SAFE_SEGMENT_BYTES 536

/* Only ever the large ones, over and over, from the first of them on. */
static bool only_large_were_lost(const struct loss_log *log, const struct stream *stream)
{
    uint32_t passed = SAFE_SEGMENT_BYTES, large = 0, repeats = 0;
    for (const struct transmission *one = log->sent; one < log->sent + log->count; one++)
        if (!one->lost && one->start + one->bytes <= stream->acked)
            passed = MAX(passed, one->bytes);
    const struct transmission *first = NULL;
    for (const struct transmission *one = log->sent; one < log->sent + log->count; one++) {
        if (!one->lost || one->bytes <= passed)
            continue;
        first = first ?: one;
        large++;
        repeats += one->start == first->start;
    }
    return stream->has_syn && !log->judged && repeats >= 3 && 10 * large >= 8 * log->losses;
}

/* What the packets just before losses had waited in a queue, beside what any packets had. */
struct queueing {
    struct histogram at_losses, anywhere;
    double base_s;
};

static void measure_queueing(const struct loss_log *log, struct queueing *out)
{
    float recent[NEIGHBOURS];
    size_t timed = 0;
    out->base_s = INFINITY;
    for (const struct transmission *one = log->sent; one < log->sent + log->resolved; one++)
        if (!one->lost && one->rtt_s > 0)
            out->base_s = fmin(out->base_s, one->rtt_s);
    double queue_s = 0;
    for (const struct transmission *one = log->sent; one < log->sent + log->resolved; one++) {
        if (one->lost && timed >= NEIGHBOURS)
            histogram_add(&out->at_losses, queue_s);
        if (one->lost || !(one->rtt_s > 0)) {
            timed = 0;
            continue;
        }
        recent[timed++ % NEIGHBOURS] = one->rtt_s;
        if (timed < NEIGHBOURS)
            continue;
        queue_s = fmax(fminf(fminf(recent[0], recent[1]), recent[2]) - out->base_s, 1e-6);
        histogram_add(&out->anywhere, queue_s);
    }
}

static bool is_top_of_queue(const struct queueing *queueing, double queue_s)
{
    const bool stands_out = queueing->at_losses.count >= 3 &&
                            queue_s > 1.3 * histogram_quantile(&queueing->anywhere, 0.5);
    return queue_s >= LEAST_QUEUE_S &&
           queue_s >= 0.7 * histogram_quantile(&queueing->anywhere, 0.9) &&
           (stands_out || queue_s >= queueing->base_s / 8);
}

static bool come_singly(const struct loss_log *log)
{
    uint32_t followed = 0;
    for (uint32_t i = 1; i < log->resolved; i++)
        followed += log->sent[i].lost && log->sent[i - 1].lost;
    return 3 * followed < log->losses;
}

/* A queue that overflows drops just as a token bucket does, but makes the others wait. */
static void judge(struct loss_log *log, const struct stream *stream)
{
    struct queueing queueing = {0};
    measure_queueing(log, &queueing);
    struct token_bucket bucket;
    const bool metered = policer_fit(log->sent, log->resolved, &bucket);
    const double typical_s = histogram_quantile(&queueing.at_losses, 0.5);
    if (only_large_were_lost(log, stream)) {
        log->explained.oversize += log->losses;
    } else if (metered && (typical_s < LEAST_QUEUE_S ||
                           typical_s * bucket.least_rate_bps / 8 < bucket.burst_bytes / 10)) {
        log->explained.policer += log->losses;
        log->policer = log->policer.rate_bps > 0 ? log->policer : bucket;
    } else if (is_top_of_queue(&queueing, histogram_quantile(&queueing.at_losses, 1.0 / 3))) {
        log->explained.queue += log->losses;
        log->queue_stood =
            100 * log->losses < log->resolved &&
            histogram_quantile(&queueing.anywhere, 0.4) >= fmax(LEAST_QUEUE_S, typical_s / 5);
    } else if (!metered && queueing.at_losses.count >= 5 && come_singly(log) &&
               histogram_quantile(&queueing.anywhere, 0.5) <
                   fmax(LEAST_QUEUE_S, queueing.base_s / 32) &&
               !is_top_of_queue(&queueing, histogram_quantile(&queueing.at_losses, 2.0 / 3))) {
        log->explained.at_random += log->losses;
    } else {
        log->unexplained += log->losses;
    }
    log->judged++;
    histogram_clear(&queueing.at_losses);
    histogram_clear(&queueing.anywhere);
}

/* Keeps the later half, or of a log that has been judged, what is still outstanding. */
static void make_room(struct loss_log *log, const struct stream *stream)
{
    const bool judging = log->losses && log->resolved > log->count / 2;
    if (judging)
        judge(log, stream);
    const uint32_t gone = judging ? log->resolved : log->count / 2;
    log->count -= gone;
    log->resolved -= MIN(gone, log->resolved);
    memmove(log->sent, log->sent + gone, log->count * sizeof *log->sent);
    log->losses = 0;
    for (uint32_t i = 0; i < log->count; i++)
        log->losses += log->sent[i].lost;
}

/* The latest copy of these bytes was lost, and no ACK of what was sent since has come in time. */
static void mark_lost(struct loss_log *log, int64_t start)
{
    uint32_t at = log->count;
    while (at > log->resolved && (log->sent[at - 1].lost || log->sent[at - 1].start > start ||
                                  log->sent[at - 1].start + log->sent[at - 1].bytes <= start))
        at--;
    if (at == log->resolved)
        return;
    log->sent[at - 1].lost = true;
    log->losses++;
    for (uint32_t i = log->count; i > at && !isnan(log->sent[i - 1].rtt_s);)
        log->sent[--i].rtt_s = NAN;
}

void losses_send(struct loss_log *log, const struct stream *stream, const struct segment *segment,
                 enum arrival arrival)
{
    const int64_t first = stream_position(stream, segment->seq),
                  end = first + segment->payload_bytes;
    const uint32_t piece = MIN(MAX(stream->mss, SAFE_SEGMENT_BYTES), UINT16_MAX);
    const bool repeat = arrival == ARRIVAL_RETRANSMITTED;
    for (int64_t start = first; start < end && log->judged < MOST_JUDGED; start += piece) {
        if (repeat)
            mark_lost(log, start);
        if (log->count >= MAX(log->limit, LOSS_LOG_LEAST))
            make_room(log, stream);
        if (log->count == log->capacity) {
            log->capacity = MAX(2 * log->capacity, 4);
            log->sent = xreallocarray(log->sent, log->capacity, sizeof *log->sent);
        }
        log->sent[log->count++] = (struct transmission){segment->time_ns, start, repeat ? NAN : 0,
                                                        (uint16_t)MIN(piece, end - start)};
    }
}

void losses_ack(struct loss_log *log, const struct stream *stream, int64_t now_ns)
{
    for (; log->resolved < log->count; log->resolved++) {
        struct transmission *one = &log->sent[log->resolved];
        if (!one->lost && one->start + one->bytes > stream->acked)
            return;
        if (one->rtt_s == 0)
            one->rtt_s = (float)seconds_of(now_ns - one->time_ns);
    }
}

void losses_finish(struct loss_log *log, const struct stream *stream)
{
    if (log->losses && log->judged < MOST_JUDGED)
        judge(log, stream);
    free(TAKE(log->sent));
    log->count = log->capacity = log->resolved = log->losses = 0;
}

void losses_put(const struct loss_log *log, struct evidence *facts)
{
    const struct loss_shares *counts = &log->explained;
    const double all =
        counts->policer + counts->queue + counts->at_random + counts->oversize + log->unexplained;
    facts->lost = (struct loss_shares){counts->policer / all, counts->queue / all,
                                       counts->at_random / all, counts->oversize / all, NAN};
    if (counts->policer > 0) {
        facts->policer_rate_bps = log->policer.rate_bps;
        facts->policer_least_rate_bps = log->policer.least_rate_bps;
        facts->policer_burst_bytes = log->policer.burst_bytes;
    }
}
