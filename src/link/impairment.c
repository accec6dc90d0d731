#include "link/impairment.h"

#include "base/clock.h"
#include "base/random.h"
#include "link/jitter.h"

enum impairment_stream {
    STREAM_LOSS,
    STREAM_BURST_STATE,
    STREAM_BURST_LOSS,
    STREAM_DUPLICATE,
    STREAM_REORDER,
    STREAM_CORRUPT,
    STREAM_JITTER,
    STREAM_COUNT,
};

struct impairment {
    const struct link_spec *link;
    struct link_stats *stats;
    struct random streams[STREAM_COUNT];
    struct jitter_table jitter;
    bool in_burst;
    uint64_t packets_seen;
    size_t next_drop, next_late;
    bool late; /* the latest packet is */
    double tokens_bytes;
    int64_t tokens_ns;
};

struct impairment *impairment_create(struct arena *arena, const struct link_spec *link,
                                     uint64_t seed, struct link_stats *stats)
{
    struct impairment *impairment = arena_alloc(arena, 1, sizeof *impairment);
    impairment->link = link;
    impairment->stats = stats;
    impairment->tokens_bytes = link->policer_burst_bytes;
    for (int i = 0; i < STREAM_COUNT; i++)
        impairment->streams[i] = random_stream(seed, i);
    if (link->jitter_ns)
        jitter_fill(&impairment->jitter, link->jitter_distribution);
    return impairment;
}

static bool draw(struct impairment *impairment, enum impairment_stream stream, double probability)
{
    return random_uniform(&impairment->streams[stream]) < probability;
}

static bool is_policed(struct impairment *impairment, uint32_t bytes, int64_t now_ns)
{
    const struct link_spec *link = impairment->link;
    if (!link->policer_rate_bps)
        return false;
    const double earned = link->policer_rate_bps * seconds_of(now_ns - impairment->tokens_ns) / 8;
    impairment->tokens_bytes = MIN(impairment->tokens_bytes + earned, link->policer_burst_bytes);
    impairment->tokens_ns = now_ns;
    if (impairment->tokens_bytes < bytes)
        return true;
    impairment->tokens_bytes -= bytes;
    return false;
}

/* Whether any packet from `low` to `high` is. *next is the first range that is not yet past. */
static bool is_listed(const struct packet_ranges *ranges, uint64_t low, uint64_t high, size_t *next)
{
    while (*next < ranges->count && ranges->items[*next].last < low)
        ++*next;
    for (size_t i = *next; i < ranges->count && ranges->items[i].first <= high; i++) {
        const struct packet_range *range = &ranges->items[i];
        const uint64_t end = MIN(high, range->last);
        if (end - (end - range->first) % range->step >= low)
            return true;
    }
    return false;
}

static bool is_lost_in_burst(struct impairment *impairment)
{
    const struct burst_loss *burst = &impairment->link->burst_loss;
    if (burst->enter <= 0)
        return false;
    const bool bad = impairment->in_burst;
    impairment->in_burst ^= draw(impairment, STREAM_BURST_STATE, bad ? burst->leave : burst->enter);
    return draw(impairment, STREAM_BURST_LOSS, bad ? burst->loss_bad : burst->loss_good);
}

bool impairment_drops(struct impairment *impairment, const struct packet *packet, int64_t now_ns,
                      double loss)
{
    const struct link_spec *link = impairment->link;
    const uint64_t low = impairment->packets_seen + 1;
    const uint64_t high = impairment->packets_seen += packet->segments;
    impairment->late = is_listed(&link->late, low, high, &impairment->next_late);
    bool lost = is_listed(&link->drops, low, high, &impairment->next_drop);
    lost |= is_lost_in_burst(impairment);
    lost |= draw(impairment, STREAM_LOSS, loss);
    if (link->black_hole_bytes && packet_largest_ip_bytes(packet) > link->black_hole_bytes) {
        impairment->stats->oversize_drops += packet->segments;
        return true;
    }
    if (is_policed(impairment, packet->wire_bytes, now_ns)) {
        impairment->stats->policer_drops += packet->segments;
        return true;
    }
    if (lost)
        impairment->stats->loss_drops += packet->segments;
    return lost;
}

bool impairment_delays(const struct impairment *impairment)
{
    return impairment->late;
}

bool impairment_duplicates(struct impairment *impairment)
{
    const double probability = impairment->link->duplicate;
    return probability > 0 && draw(impairment, STREAM_DUPLICATE, probability);
}

bool impairment_reorders(struct impairment *impairment)
{
    const double probability = impairment->link->reorder;
    return probability > 0 && draw(impairment, STREAM_REORDER, probability);
}

void impairment_corrupt(struct impairment *impairment, struct packet *packet)
{
    const double probability = impairment->link->corrupt;
    if (probability > 0 && draw(impairment, STREAM_CORRUPT, probability))
        packet_corrupt(packet, random_next(&impairment->streams[STREAM_CORRUPT]));
}

int64_t impairment_jitter_ns(struct impairment *impairment)
{
    if (!impairment->link->jitter_ns)
        return 0;
    const uint64_t pick = random_next(&impairment->streams[STREAM_JITTER]) % JITTER_VALUES;
    return (int64_t)((double)impairment->link->jitter_ns * impairment->jitter.values[pick] /
                     JITTER_SCALE);
}
