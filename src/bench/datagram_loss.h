/* Which of a flow's missing datagrams are lost, and which may still be on their way. */
#pragma once

#include "bench/trial.h"

/* How long a link's packets can have waited. A zeroed struct is ready. */
struct queue_age {
    int64_t cleared_ns; /* all that was in its queue then has left */
    int64_t marked_ns;  /* likewise, once it has sent marked_bytes in all */
    uint64_t marked_bytes;
};

/* At each sample. */
void queue_age_update(struct queue_age *age, const struct link_stats *now, int64_t time_ns);

/* Sets datagrams_due and datagrams_lost of each UDP flow. `queues` has one for each link. */
void datagram_loss_count(struct trial *trial, const struct queue_age *queues,
                         struct running_totals *totals);
