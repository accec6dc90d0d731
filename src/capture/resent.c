#include "capture/resent.h"

#include "base/clock.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#define MAX_REMEMBERED 1024

void resent_clear(struct resent *resent)
{
    free(resent->list);
}

/* Forgets those too old for a DSACK, and more if there is no other room. They count as needed. */
static void make_room(struct resent *resent, int64_t before_ns)
{
    uint32_t old = resent->count == MAX_REMEMBERED ? MAX_REMEMBERED / 4 : 0;
    while (old < resent->first_open && resent->list[old].time_ns < before_ns)
        old++;
    if (old <= resent->count / 8) {
        resent->capacity = MAX(2 * resent->capacity, 2);
        resent->list = xreallocarray(resent->list, resent->capacity, sizeof *resent->list);
        return;
    }
    for (uint32_t i = resent->first_open; i < old; i++)
        resent->open -= resent->list[i].acked ? 0 : resent->list[i].segments;
    resent->first_open -= MIN(old, resent->first_open);
    resent->count -= old;
    memmove(resent->list, resent->list + old, resent->count * sizeof *resent->list);
}

void resent_add(struct resent *resent, struct resend resend, int64_t rtt_ns)
{
    resent->total += resend.segments;
    if (resend.acked) {
        resent->spurious += resend.segments;
        return;
    }
    if (resent->count == resent->capacity)
        make_room(resent, resend.time_ns - NS_PER_S - 2 * rtt_ns);
    resent->least_open_end = resent->open ? MIN(resent->least_open_end, resend.end) : resend.end;
    resent->open += resend.segments;
    resent->list[resent->count++] = resend;
}

static void find_spurious(struct resent *resent, struct resend *resend, uint32_t segments)
{
    resent->spurious += segments;
    resent->open -= resend->acked ? 0 : segments;
    resend->segments -= segments;
}

void resent_take_ack(struct resent *resent, const struct resent_ack *ack)
{
    if (!resent->open || ack->position < resent->least_open_end)
        return;
    /* An ACK of several echoes the first of them, so only an echo older than all proves anything.
     */
    bool first = true, echoes_original = false;
    resent->least_open_end = INT64_MAX;
    for (uint32_t i = resent->first_open; i < resent->count; i++) {
        struct resend *resend = &resent->list[i];
        if (!resend->acked && resend->end > ack->position) {
            resent->least_open_end = MIN(resent->least_open_end, resend->end);
        } else if (!resend->acked) {
            if (first)
                echoes_original =
                    ack->tsecr && resend->tsval && (int32_t)(ack->tsecr - resend->tsval) < 0;
            first = false;
            if (echoes_original ||
                (!ack->tsecr && ack->time_ns - resend->time_ns < ack->too_soon_ns))
                find_spurious(resent, resend, resend->segments);
            resent->open -= resend->segments;
            resend->acked = true;
        }
        resent->first_open += i == resent->first_open && resend->acked;
    }
}

void resent_take_dsack(struct resent *resent, int64_t start, int64_t end, uint32_t segments)
{
    resent->dsacks = true;
    /* One that names no retransmission is of a packet that the network doubled. */
    for (uint32_t i = resent->count; i > 0 && segments; i--) {
        struct resend *resend = &resent->list[i - 1];
        if (resend->start >= end || resend->end <= start)
            continue;
        const uint32_t named = MIN(segments, resend->segments);
        find_spurious(resent, resend, named);
        segments -= named;
    }
}
