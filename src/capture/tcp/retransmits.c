#include "capture/tcp/retransmits.h"

#include "base/clock.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#define MAX_REMEMBERED 1024

void retransmits_clear(struct retransmit_log *retrans)
{
    free(retrans->list);
}

/* Forgets those too old for a DSACK, and more if there is no other room. They count as needed. */
static void make_room(struct retransmit_log *retrans, int64_t before_ns)
{
    uint32_t old = retrans->count == MAX_REMEMBERED ? MAX_REMEMBERED / 4 : 0;
    while (old < retrans->first_open && retrans->list[old].time_ns < before_ns)
        old++;
    if (old <= retrans->count / 8) {
        retrans->capacity = MAX(2 * retrans->capacity, 2);
        retrans->list = xreallocarray(retrans->list, retrans->capacity, sizeof *retrans->list);
        return;
    }
    for (uint32_t i = retrans->first_open; i < old; i++)
        retrans->open -= retrans->list[i].acked ? 0 : retrans->list[i].segments;
    retrans->first_open -= MIN(old, retrans->first_open);
    retrans->count -= old;
    memmove(retrans->list, retrans->list + old, retrans->count * sizeof *retrans->list);
}

void retransmits_add(struct retransmit_log *retrans, struct retransmit entry, int64_t rtt_ns)
{
    retrans->total += entry.segments;
    if (entry.acked) {
        retrans->spurious += entry.segments;
        return;
    }
    if (retrans->count == retrans->capacity)
        make_room(retrans, entry.time_ns - NS_PER_S - 2 * rtt_ns);
    retrans->least_open_end = retrans->open ? MIN(retrans->least_open_end, entry.end) : entry.end;
    retrans->open += entry.segments;
    retrans->list[retrans->count++] = entry;
}

static void find_spurious(struct retransmit_log *retrans, struct retransmit *entry,
                          uint32_t segments)
{
    retrans->spurious += segments;
    retrans->open -= entry->acked ? 0 : segments;
    entry->segments -= segments;
}

void retransmits_take_ack(struct retransmit_log *retrans, const struct retransmit_ack *ack)
{
    if (!retrans->open || ack->position < retrans->least_open_end)
        return;
    /* An ACK of several echoes the first of them, so only an echo older than all proves anything.
     */
    bool first = true, echoes_original = false;
    retrans->least_open_end = INT64_MAX;
    for (uint32_t i = retrans->first_open; i < retrans->count; i++) {
        struct retransmit *entry = &retrans->list[i];
        if (!entry->acked && entry->end > ack->position) {
            retrans->least_open_end = MIN(retrans->least_open_end, entry->end);
        } else if (!entry->acked) {
            if (first)
                echoes_original =
                    ack->tsecr && entry->tsval && (int32_t)(ack->tsecr - entry->tsval) < 0;
            first = false;
            if (echoes_original ||
                (!ack->tsecr && ack->time_ns - entry->time_ns < ack->too_soon_ns))
                find_spurious(retrans, entry, entry->segments);
            retrans->open -= entry->segments;
            entry->acked = true;
        }
        retrans->first_open += i == retrans->first_open && entry->acked;
    }
}

void retransmits_take_dsack(struct retransmit_log *retrans, int64_t start, int64_t end,
                            uint32_t segments)
{
    retrans->dsacks = true;
    /* One that names no retransmission is of a packet that the network doubled. */
    for (uint32_t i = retrans->count; i > 0 && segments; i--) {
        struct retransmit *entry = &retrans->list[i - 1];
        if (entry->start >= end || entry->end <= start)
            continue;
        const uint32_t named = MIN(segments, entry->segments);
        find_spurious(retrans, entry, named);
        segments -= named;
    }
}
