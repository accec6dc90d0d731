/*
 * The streaming accumulator behind every diagnosis. Live sampling and packet tracking each decide
 * what held a flow back during a span of time, and add the span here. Its memory is bounded.
 * A zeroed struct is empty. Times count from the start of the flow or capture.
 */
#pragma once

#include "base/histogram.h"
#include "model/cause.h"

#include <stdint.h>

struct span {
    enum cause cause;
    int64_t start_ns, duration_ns;
};

struct span_list {
    struct span *spans;
    size_t count, capacity;
};

struct stall_stats {
    struct histogram lengths_s, periods_s;
    int64_t last_start_ns;
};

struct tally {
    int64_t time_ns[CAUSE_COUNT];
    struct stall_stats *stalls[CAUSE_COUNT]; /* NULL until a cause has had one */
    struct span_list longest_stalls;         /* at most TALLY_MAX_SPANS */
    struct span_list timeline;               /* likewise: short spans merge as it fills */
};

#define TALLY_MAX_SPANS 512

/* Spans come in order of time. Where those of several connections overlap, all count, and the
 * timeline shows the first. */
void tally_add(struct tally *tally, struct span span);
/* Records one whole stall, whose time has been or will be added by tally_add. */
void tally_add_stall(struct tally *tally, struct span stall);
/* Adds the times and stall statistics of `from`, but not its lists. */
void tally_merge(struct tally *into, const struct tally *from);
/* Gives up to that much of one cause's time to another; if the most of it, the timeline too. */
void tally_move(struct tally *tally, enum cause from, enum cause to, int64_t time_ns);
int64_t tally_total_ns(const struct tally *tally);
/* Of all the time; 0 when empty. */
double tally_share(const struct tally *tally, enum cause cause);
/*
 * The cause with the most time, or CAUSE_UNKNOWN when empty. Idle restarts that take much of the
 * working time lead over the pauses that set them off.
 */
enum cause tally_leader(const struct tally *tally);
/* Frees what it holds and leaves it empty. */
void tally_clear(struct tally *tally);
