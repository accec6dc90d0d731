/*
 * Unless given -S, tcpdump prints a connection's first ACK-bearing packet with absolute numbers,
 * and counts from those thereafter. This puts both kinds on one scale. A zeroed struct is new.
 */
#pragma once

#include "capture/tcp/segment.h"

struct relative_seq {
    bool begun;
    struct seq_base {
        bool known, decided, relative;
        uint32_t origin;
    } bases[2];
};

/* `side` sent the segment, whose numbers are changed in place. */
void relative_seq_resolve(struct relative_seq *relative_seq, int side, struct segment *segment);
