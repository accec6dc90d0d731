#include "capture/tcp/connection.h"

#include <stdlib.h>

/* The next number in a direction is near either the origin or 0, which tells its kind for good. */
static uint32_t resolve(struct seq_base *base, uint32_t number)
{
    if (base->known && !base->decided) {
        base->decided = true;
        base->relative = llabs((int32_t)number) < llabs((int32_t)(number - base->origin)) / 2;
    }
    return base->relative ? base->origin + number : number;
}

void relative_seq_resolve(struct relative_seq *relative_seq, int side, struct segment *segment)
{
    struct seq_base *own = &relative_seq->bases[side], *peer = &relative_seq->bases[!side];
    if (!(segment->flags & SEGMENT_ACK)) {
        if (segment->flags & SEGMENT_SYN && !relative_seq->begun)
            *own = (struct seq_base){.known = true, .origin = segment->seq};
        return;
    }
    if (!relative_seq->begun || segment->flags & SEGMENT_SYN) {
        relative_seq->begun = true;
        /* An excerpt may begin after that packet, and then its numbers are small from the start. */
        const uint32_t least = segment->flags & SEGMENT_SYN ? 0 : 1 << 20;
        const bool own_absolute = !segment->lacks_seq && segment->seq >= least;
        if (own_absolute)
            *own = (struct seq_base){.known = true, .origin = segment->seq};
        if (segment->ack >= least)
            *peer = (struct seq_base){.known = true, .origin = segment->ack - 1};
        if (own_absolute || segment->ack >= least)
            return;
        /* They count from a SYN-ACK whose line is missing, and so from the SYN, if that is here. */
    }
    if (!segment->lacks_seq)
        segment->seq = resolve(own, segment->seq);
    segment->ack = resolve(peer, segment->ack);
    segment->sack_start = resolve(peer, segment->sack_start);
    segment->sack_end = resolve(peer, segment->sack_end);
}
