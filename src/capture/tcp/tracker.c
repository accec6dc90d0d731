#include "capture/tcp/tracker.h"

#include "base/format.h"
#include "capture/ranking.h"
#include "capture/trouble.h"

#include <arpa/inet.h>
#include <sys/random.h>
#include <utlist.h>

#undef HASH_KEYCMP
#undef HASH_INITIAL_NUM_BUCKETS
#undef HASH_INITIAL_NUM_BUCKETS_LOG2
/* A key is two endpoints in either order. */
#define HASH_KEYCMP(one, other, length) (sender_in(one, other) < 0)
/* Left to grow by itself, the table has long chains, and each link is a miss in the cache. */
#define HASH_INITIAL_NUM_BUCKETS 8192U
#define HASH_INITIAL_NUM_BUCKETS_LOG2 13U

#define INACTIVE_BYTES (20 * 1024 * 1024)
/* Shared among the open connections by their numbers of packets. */
#define PLOT_SLOTS 32768
#define LOGGED_TRANSMISSIONS 65536

struct tracker {
    struct arena *arena;
    struct analysis *analysis;
    struct tracker_options options;
    uint64_t seed;
    struct tcp_connection *table, *latest, *inactive;
    uint64_t inactive_bytes;
    struct ranking ranking;
    uint64_t other_packets, tcp_packets, connections, broken, unknown_links;
    uint32_t unknown_link_type;
    int64_t origin_ns;
};

static inline bool is_same_end(const struct tcp_endpoint *one, const struct tcp_endpoint *other)
{
    return one->port == other->port && one->family == other->family &&
           memcmp(one->address, other->address, sizeof(one->address)) == 0;
}

/* Which of a connection's `ends` sent a segment between `pair`; -1 if it is not theirs. */
static inline int sender_in(const struct tcp_endpoint ends[2], const struct tcp_endpoint pair[2])
{
    if (is_same_end(&pair[0], &ends[0]))
        return is_same_end(&pair[1], &ends[1]) ? 0 : -1;
    return is_same_end(&pair[1], &ends[0]) && is_same_end(&pair[0], &ends[1]) ? 1 : -1;
}

struct tracker *tracker_create(struct arena *arena, struct analysis *analysis,
                               const struct tracker_options *options)
{
    struct tracker *tracker = xmalloc(sizeof(*tracker));
    *tracker = (struct tracker){arena, analysis, *options, .origin_ns = NEVER,
                                .ranking = {options->max_connections, options->rest}};
    /* Unforeseeable, so that no traffic can be made to collide in the table. */
    if (getrandom(&tracker->seed, sizeof(tracker->seed), GRND_NONBLOCK) < 0)
        tracker->seed = clock_now_ns();
    return tracker;
}

/* An IPv6 address has many spellings. */
static bool is_same_host(const char *one, const char *other)
{
    struct in6_addr a, b;
    if (inet_pton(AF_INET6, one, &a) == 1 && inet_pton(AF_INET6, other, &b) == 1)
        return memcmp(&a, &b, sizeof(a)) == 0;
    return strcasecmp(one, other) == 0;
}

bool filter_admits(const struct connection_filter *filter, uint64_t index,
                   const struct analysis_endpoint ends[2])
{
    return (!filter->by_index || index == filter->index) &&
           (!filter->by_port || ends[0].port == filter->port || ends[1].port == filter->port) &&
           (!filter->host || is_same_host(filter->host, ends[0].address) ||
            is_same_host(filter->host, ends[1].address));
}

static bool is_wanted(const struct tracker *tracker, const struct tcp_connection *connection)
{
    const struct connection_filter *filter = &tracker->options.filter;
    char buffers[2][INET6_ADDRSTRLEN];
    struct analysis_endpoint ends[2];
    for (int side = 0; side < 2; side++)
        ends[side] =
            endpoint_describe(&connection->ends[side], filter->host ? buffers[side] : NULL);
    return filter_admits(filter, connection->index, ends);
}

static void reactivate(struct tracker *tracker, struct tcp_connection *connection)
{
    if (!connection->inactive_bytes)
        return;
    DL_DELETE(tracker->inactive, connection);
    tracker->inactive_bytes -= connection->inactive_bytes;
    connection->inactive_bytes = 0;
}

static void note_trouble(struct tracker *tracker, const struct tcp_connection *connection)
{
    if (connection->defects.many_cut || !trouble_of(connection, &(double){0}))
        return;
    AUTO(arena) *scratch = arena_new();
    struct analysis_connection described;
    connection_describe(scratch, connection, &described);
    trouble_add(tracker->arena, tracker->analysis, &described);
}

static void retire(struct tracker *tracker, struct tcp_connection *connection, bool ranked)
{
    reactivate(tracker, connection);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it loses track of uthash's own links */
    HASH_DELETE(hh, tracker->table, connection);
    if (tracker->latest == connection)
        tracker->latest = NULL;
    if (ranked && is_wanted(tracker, connection)) {
        connection_finish(connection);
        note_trouble(tracker, connection);
        ranking_add(&tracker->ranking, connection);
    } else {
        connection_free(connection);
    }
}

void tracker_free(struct tracker *tracker)
{
    while (tracker->table)
        retire(tracker, tracker->table, false);
    ranking_clear(&tracker->ranking);
    free(tracker);
}

static void deactivate(struct tracker *tracker, struct tcp_connection *connection)
{
    while (tracker->inactive && tracker->inactive_bytes >= INACTIVE_BYTES)
        retire(tracker, tracker->inactive, true);
    if (!is_wanted(tracker, connection))
        connection_drop_plots(connection);
    else if (connection->classifier.active >= 0)
        ranking_limit_plots(&tracker->ranking, connection);
    connection->inactive_bytes = connection_bytes(connection);
    tracker->inactive_bytes += connection->inactive_bytes;
    DL_APPEND(tracker->inactive, connection);
}

static inline uint64_t hash_end(uint64_t seed, const struct tcp_endpoint *end)
{
    const uint64_t hash = hash_mix(hash_mix(seed, end->port), end->words[0]);
    return end->words[1] ? hash_mix(hash, end->words[1]) : hash;
}

/* Finds or makes the segment's connection, and says which side sent it. */
static struct tcp_connection *connection_for(struct tracker *tracker, const struct segment *segment,
                                             int *side)
{
    const struct tcp_endpoint *ends = segment->ends;
    struct tcp_connection *found = tracker->latest;
    if (!found || (*side = sender_in(found->ends, ends)) < 0) {
        const unsigned hash = hash_end(tracker->seed, &ends[0]) + hash_end(tracker->seed, &ends[1]);
        HASH_FIND_BYHASHVALUE(hh, tracker->table, ends, sizeof(segment->ends), hash, found);
        *side = found && !is_same_end(&ends[0], &found->ends[0]);
    }
    if (found && (!(segment->flags & SEGMENT_SYN || found->oow.in_a_row) ||
                  !connection_is_superseded(found, *side, segment)))
        return found;
    if (found)
        retire(tracker, found, true);
    if (tracker->origin_ns == NEVER)
        tracker->origin_ns = segment->time_ns;
    found = connection_create(segment);
    found->index = tracker->connections++;
    found->packets_before = tracker->tcp_packets - 1;
    found->start_ns = segment->time_ns - tracker->origin_ns;
    found->defects = tracker->options.defects;
    const unsigned hash = hash_end(tracker->seed, &ends[0]) + hash_end(tracker->seed, &ends[1]);
    HASH_ADD_BYHASHVALUE(hh, tracker->table, ends, sizeof(segment->ends), hash, found);
    *side = 0;
    return found;
}

static void share_memory(const struct tracker *tracker, struct tcp_connection *connection)
{
    const uint64_t own = connection_packets(connection);
    if (own % PLOT_MIN_SLOTS)
        return;
    const double share = (double)own / (double)(tracker->tcp_packets - connection->packets_before);
    for (int side = 0; side < 2; side++) {
        connection->losses[side].limit = MIN(share * LOGGED_TRANSMISSIONS, LOSS_LOG_MOST);
        if (tracker->options.plots)
            connection->plots[side].limit =
                MAX(PLOT_MIN_SLOTS, MIN(share * PLOT_SLOTS, PLOT_MAX_SLOTS));
    }
}

void tracker_add_segment(struct tracker *tracker, struct segment *segment)
{
    if (!segment) {
        tracker->other_packets++;
        return;
    }
    tracker->tcp_packets++;
    int side;
    struct tcp_connection *connection = tracker->latest = connection_for(tracker, segment, &side);
    if (!connection->inactive_bytes)
        share_memory(tracker, connection);
    connection_add(connection, side, segment);
    if (!connection_is_inactive(connection))
        reactivate(tracker, connection);
    else if (!connection->inactive_bytes)
        deactivate(tracker, connection);
}

void tracker_add_too_big(struct tracker *tracker, const struct tcp_endpoint ends[2],
                         uint32_t mtu_bytes)
{
    struct tcp_connection *found = tracker->latest;
    if (ends) {
        const unsigned hash = hash_end(tracker->seed, &ends[0]) + hash_end(tracker->seed, &ends[1]);
        HASH_FIND_BYHASHVALUE(hh, tracker->table, ends, 2 * sizeof *ends, hash, found);
    }
    for (int side = 0; found && side < 2; side++) {
        if (!ends || side == sender_in(found->ends, ends)) {
            found->signs[side].icmp_errors++;
            found->signs[side].icmp_mtu_bytes = mtu_bytes;
        }
    }
}

void tracker_add_frame(struct tracker *tracker, const struct captured_frame *frame)
{
    struct segment segment;
    const enum decoded decoded = decode_frame(frame, &segment);
    if (decoded == DECODED_TCP) {
        tracker_add_segment(tracker, &segment);
        return;
    }
    if (tracker->origin_ns == NEVER)
        tracker->origin_ns = frame->time_ns;
    tracker->other_packets++;
    if (decoded == DECODED_TOO_BIG)
        tracker_add_too_big(tracker, segment.ends, segment.mss);
    tracker->broken += decoded == DECODED_BROKEN;
    if (decoded == DECODED_UNKNOWN_LINK) {
        tracker->unknown_links++;
        tracker->unknown_link_type = frame->link_type;
    }
}

void tracker_warn(struct tracker *tracker, const char *text, const char *name, uint64_t count)
{
    struct analysis *analysis = tracker->analysis;
    if (!count)
        return;
    named_numbers_set(tracker->arena, &analysis->source.evidence, name, count);
    texts_addf(tracker->arena, &analysis->warnings, "%s: %s", text, format_count(count).text);
}

void tracker_finish(struct tracker *tracker)
{
    struct analysis_source *source = &tracker->analysis->source;
    while (tracker->table)
        retire(tracker, tracker->table, true);
    tracker_warn(tracker,
                 "TCP packets left out because their headers are damaged or cut short (capture "
                 "with -s 128 or more)",
                 "damaged_packets", tracker->broken);
    if (tracker->unknown_links) {
        AUTO_FREE char *text =
            xasprintf("packets left out because their link type, such as %.0f, is not one that "
                      "tcpbench reads",
                      named_numbers_set(tracker->arena, &source->evidence, "unknown_link_type",
                                        tracker->unknown_link_type));
        tracker_warn(tracker, text, "unknown_link_packets", tracker->unknown_links);
    }
    source->packets = tracker->tcp_packets + tracker->other_packets;
    source->tcp_packets = tracker->tcp_packets;
    ranking_describe(&tracker->ranking, tracker->arena, tracker->analysis);
}
