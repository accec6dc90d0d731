#include "analyze/replay/hystart.h"

#include "analyze/replay/sentences.h"

#include <math.h>

/* From tcp_cubic.c: a longer gap ends a train of ACKs, and the rise in RTT that ends slow start. */
#define TRAIN_GAP_S 0.002
#define LEAST_RISE_S 0.004
#define MOST_RISE_S 0.016
#define LEAST_WINDOW_BYTES (16 * 1514)
#define BYTES_PER_ACK (2 * 1514)

void hystart_check(const struct slow_start_exit *exit, struct arena *arena, struct run *run)
{
    const double bdp_bytes = exit->rate_bps / 8 * exit->rtt_min_s;
    const double ack_gap_s = 8 * BYTES_PER_ACK / exit->rate_bps;
    /* An unbroken train ends slow start once it lasts half an RTT: between 1 and 1.5 BDP. */
    const bool late = ack_gap_s < TRAIN_GAP_S && bdp_bytes > 2 * LEAST_WINDOW_BYTES &&
                      exit->late_s + ack_gap_s > TRAIN_GAP_S &&
                      exit->window_bytes > 1.5 * bdp_bytes && exit->first_overflow_measured;
    const bool early = exit->late_s > fmin(fmax(exit->rtt_min_s / 8, LEAST_RISE_S), MOST_RISE_S) &&
                       exit->window_bytes < bdp_bytes && exit->opening_share > 0.05;
    if (late || early)
        PROBLEM("the relay was held up for %s during slow start, which HyStart then left too %s, "
                "at %s on a path that holds %s; run again on a quieter machine, or lengthen the "
                "warm-up",
                TIME("slow_start_held_s", exit->late_s), late ? "late" : "early",
                SIZE("slow_start_exit_bytes", exit->window_bytes), SIZE("bdp_bytes", bdp_bytes));
}
