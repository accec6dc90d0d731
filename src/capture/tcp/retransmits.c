#include "capture/tcp/stream.h"

#include <string.h>

#define MAX_REMEMBERED 1024

/* Forgets those too old for a DSACK, and more if there is no other room. They count as needed. */
static void forget_old(struct retransmit_log *log, int64_t before_ns)
{
    size_t old = log->count == MAX_REMEMBERED ? MAX_REMEMBERED / 4 : 0;
    while (old < log->first_unacked && log->list[old].time_ns < before_ns)
        old++;
    if (old <= log->count / 8)
        return;
    for (size_t i = log->first_unacked; i < old; i++)
        log->unacked -= log->list[i].acked ? 0 : log->list[i].segments;
    log->first_unacked -= MIN(old, log->first_unacked);
    log->count -= old;
    memmove(log->list, log->list + old, log->count * sizeof *log->list);
}

void retransmits_add(struct retransmit_log *log, const struct retransmit *entry, int64_t rtt_ns)
{
    log->total += entry->segments;
    if (entry->acked) {
        log->spurious += entry->segments;
        return;
    }
    if (log->count == log->capacity)
        forget_old(log, entry->time_ns - NS_PER_S - 2 * rtt_ns);
    log->least_unacked_end = log->unacked ? MIN(log->least_unacked_end, entry->end) : entry->end;
    log->unacked += entry->segments;
    log->list = grow_array(log->list, log->count, &log->capacity, sizeof(*entry));
    log->list[log->count++] = *entry;
}

static void find_spurious(struct retransmit_log *log, struct retransmit *entry, uint32_t segments)
{
    log->spurious += segments;
    log->unacked -= entry->acked ? 0 : segments;
    entry->segments -= segments;
}

void retransmits_take_ack(struct retransmit_log *log, int64_t position, const struct segment *ack,
                          int64_t too_soon_ns)
{
    if (!log->unacked || position < log->least_unacked_end)
        return;
    /* An ACK of several echoes the first, so only an echo older than all proves anything. */
    bool first = true, echoes_original = false;
    log->least_unacked_end = INT64_MAX;
    for (size_t i = log->first_unacked; i < log->count; i++) {
        struct retransmit *entry = &log->list[i];
        if (!entry->acked && entry->end > position) {
            log->least_unacked_end = MIN(log->least_unacked_end, entry->end);
        } else if (!entry->acked) {
            if (first)
                echoes_original =
                    ack->tsecr && entry->tsval && seq_before(ack->tsecr, entry->tsval);
            first = false;
            if (echoes_original || (!ack->tsecr && ack->time_ns - entry->time_ns < too_soon_ns))
                find_spurious(log, entry, entry->segments);
            log->unacked -= entry->segments;
            entry->acked = true;
        }
        log->first_unacked += i == log->first_unacked && entry->acked;
    }
}

void retransmits_take_dsack(struct retransmit_log *log, int64_t start, int64_t end,
                            uint32_t segments)
{
    log->dsacks = true;
    /* One that names no retransmission is of a packet that the network duplicated. */
    for (size_t i = log->count; i > 0 && segments; i--) {
        struct retransmit *entry = &log->list[i - 1];
        if (entry->start >= end || entry->end <= start)
            continue;
        const uint32_t named = MIN(segments, entry->segments);
        find_spurious(log, entry, named);
        segments -= named;
    }
}
