#include "capture/tcp/tracker.h"

#include "base/format.h"
#include "base/json.h"
#include "capture/analysis.h"
#include "capture/describe.h"
#include "capture/ranking.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <utlist.h>

/* A key is two endpoints in either order. */
#define HASH_KEYCMP(one, other, length) (!is_same_pair(one, other))
#include <uthash.h>
/* Left to grow by itself, the table has long chains, and each link is a miss in the cache. */
#undef HASH_INITIAL_NUM_BUCKETS
#undef HASH_INITIAL_NUM_BUCKETS_LOG2
#define HASH_INITIAL_NUM_BUCKETS 8192U
#define HASH_INITIAL_NUM_BUCKETS_LOG2 13U

#define LINGERING_BYTES (20 * 1024 * 1024)
/* Shared among the open connections by their numbers of packets. */
#define PLOT_SLOTS 32768

struct entry {
    uint32_t weight; /* in bytes; 0 unless it lingers */
    uint64_t packets_before;
    struct entry *prev, *next;
    UT_hash_handle hh;
    struct tcp_connection connection;
};

struct tracker {
    struct tracker_options options;
    struct source_defects defects;
    uint64_t seed;
    struct entry *table, *latest, *lingering;
    uint64_t lingering_weight;
    struct podium podium; /* of those that linger */
    struct ranking ranking;
    json_t *warnings, *quoted, *names, *name_numbers;
    uint64_t packets, tcp_packets, connections, broken, unknown_links;
    uint32_t unknown_link_type;
    int64_t origin_ns;
};

static inline bool is_same_end(const struct tcp_endpoint *one, const struct tcp_endpoint *other)
{
    return one->port == other->port && one->family == other->family &&
           memcmp(one->address, other->address, sizeof(one->address)) == 0;
}

static inline bool is_same_pair(const struct tcp_endpoint one[2],
                                const struct tcp_endpoint other[2])
{
    const int first = !is_same_end(&one[0], &other[0]);
    return (!first || is_same_end(&one[0], &other[1])) && is_same_end(&one[1], &other[!first]);
}

struct tracker *tracker_create(const struct tracker_options *options)
{
    struct tracker *tracker = xcalloc(1, sizeof(*tracker));
    tracker->options = *options;
    /* Unforeseeable, so that no traffic can be made to collide in the table. */
    if (getrandom(&tracker->seed, sizeof(tracker->seed), GRND_NONBLOCK) < 0)
        tracker->seed = clock_now_ns();
    tracker->warnings = json_array();
    tracker->quoted = json_object();
    tracker->names = json_array();
    tracker->name_numbers = json_object();
    tracker->origin_ns = NEVER;
    tracker->ranking = (struct ranking){
        .limit = options->max_connections, .names = tracker->names, .rest = options->rest};
    return tracker;
}

static bool is_wanted(const struct tracker *tracker, const struct tcp_connection *connection)
{
    const struct connection_filter *filter = &tracker->options.filter;
    char buffers[2][46];
    const char *addresses[2] = {"", ""};
    for (int side = 0; filter->host && side < 2; side++)
        addresses[side] = describe_address(&connection->ends[side], tracker->names, buffers[side]);
    return filter_admits(filter, connection->index, addresses,
                         (uint32_t[]){connection->ends[0].port, connection->ends[1].port});
}

static void stop_lingering(struct tracker *tracker, struct entry *entry)
{
    if (!entry->weight)
        return;
    DL_DELETE(tracker->lingering, entry);
    podium_withdraw(&tracker->podium, &entry->connection);
    tracker->lingering_weight -= entry->weight;
    entry->weight = 0;
}

static void retire(struct tracker *tracker, struct entry *entry, bool ranked)
{
    stop_lingering(tracker, entry);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it loses track of uthash's own links */
    HASH_DELETE(hh, tracker->table, entry);
    if (tracker->latest == entry)
        tracker->latest = NULL;
    if (ranked && is_wanted(tracker, &entry->connection)) {
        connection_finish(&entry->connection);
        ranking_add(&tracker->ranking, &entry->connection);
    } else {
        connection_clear(&entry->connection);
    }
    free(entry);
}

static void retire_all(struct tracker *tracker, bool ranked)
{
    struct entry *entry, *next;
    HASH_ITER (hh, tracker->table, entry, next)
        retire(tracker, entry, ranked);
}

void tracker_free(struct tracker *tracker)
{
    retire_all(tracker, false);
    ranking_clear(&tracker->ranking);
    json_decref(tracker->warnings);
    json_decref(tracker->quoted);
    json_decref(tracker->names);
    json_decref(tracker->name_numbers);
    free(tracker);
}

static void linger(struct tracker *tracker, struct entry *entry)
{
    while (tracker->lingering && tracker->lingering_weight >= LINGERING_BYTES)
        retire(tracker, tracker->lingering, true);
    struct tcp_connection *connection = &entry->connection;
    if (connection->classifier.active >= 0 && tracker->options.plots)
        podium_offer(&tracker->podium, connection, is_wanted(tracker, connection));
    entry->weight = sizeof(*entry) + connection_heap_bytes(connection);
    tracker->lingering_weight += entry->weight;
    DL_APPEND(tracker->lingering, entry);
}

static inline uint64_t mix(uint64_t hash, uint64_t token)
{
    hash = (hash ^ token) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static inline uint64_t hash_end(uint64_t seed, const struct tcp_endpoint *end)
{
    uint64_t tokens[2];
    memcpy(tokens, end->address, sizeof(tokens));
    const uint64_t hash = mix(mix(seed, end->port), tokens[0]);
    return tokens[1] ? mix(hash, tokens[1]) : hash;
}

static inline unsigned hash_ends(uint64_t seed, const struct tcp_endpoint ends[2])
{
    return hash_end(seed, &ends[0]) + hash_end(seed, &ends[1]);
}

static inline uint32_t ports_of(const struct tcp_endpoint ends[2])
{
    return ends[0].port + ends[1].port;
}

/* Finds or makes the segment's entry, and says which side sent it. */
static struct entry *entry_for(struct tracker *tracker, const struct segment *segment, int *side)
{
    const struct tcp_endpoint *ends = segment->ends;
    struct entry *entry = tracker->latest;
    if (!entry || ports_of(entry->connection.ends) != ports_of(ends) ||
        !is_same_pair(entry->connection.ends, ends)) {
        const unsigned hash = hash_ends(tracker->seed, ends);
        HASH_FIND_BYHASHVALUE(hh, tracker->table, ends, sizeof(segment->ends), hash, entry);
    }
    if (entry) {
        *side = !is_same_end(&ends[0], &entry->connection.ends[0]);
        if (!(segment->flags & SEGMENT_SYN || entry->connection.oow.in_a_row) ||
            !connection_is_superseded(&entry->connection, *side, segment))
            return entry;
        retire(tracker, entry, true);
    }
    entry = xreallocarray(NULL, 1, sizeof(*entry));
    entry->weight = 0;
    entry->packets_before = tracker->tcp_packets - 1;
    entry->connection = connection_new(tracker->connections++, segment, tracker->origin_ns);
    entry->connection.defects = tracker->defects;
    const unsigned hash = hash_ends(tracker->seed, ends);
    HASH_ADD_BYHASHVALUE(hh, tracker->table, connection.ends, sizeof(segment->ends), hash, entry);
    *side = 0;
    return entry;
}

static void share_plot_slots(const struct tracker *tracker, struct entry *entry)
{
    const uint64_t own = connection_packets(&entry->connection);
    if (own % PLOT_MIN_SLOTS)
        return;
    const uint64_t share = PLOT_SLOTS * own / (tracker->tcp_packets - entry->packets_before);
    for (int side = 0; side < 2; side++)
        entry->connection.plots[side].limit = MAX(PLOT_MIN_SLOTS, MIN(share, PLOT_MAX_SLOTS));
}

void tracker_add_segment(struct tracker *tracker, struct segment *segment)
{
    tracker->packets++;
    if (!segment)
        return;
    if (tracker->origin_ns == NEVER)
        tracker->origin_ns = segment->time_ns;
    tracker->tcp_packets++;
    int side;
    struct entry *entry = entry_for(tracker, segment, &side);
    tracker->latest = entry;
    if (tracker->options.plots && !entry->weight)
        share_plot_slots(tracker, entry);
    connection_add(&entry->connection, side, segment);
    if (!connection_is_inactive(&entry->connection))
        stop_lingering(tracker, entry);
    else if (!entry->weight)
        linger(tracker, entry);
}

void tracker_add_frame(struct tracker *tracker, const struct captured_frame *frame)
{
    struct segment segment;
    const enum decoded decoded = decode_frame(frame, &segment);
    if (tracker->origin_ns == NEVER)
        tracker->origin_ns = frame->time_ns;
    tracker->broken += decoded == DECODED_BROKEN;
    if (decoded == DECODED_UNKNOWN_LINK) {
        tracker->unknown_links++;
        tracker->unknown_link_type = frame->link_type;
    }
    tracker_add_segment(tracker, decoded == DECODED_TCP ? &segment : NULL);
}

void tracker_set_defects(struct tracker *tracker, struct source_defects defects)
{
    tracker->defects = defects;
}

void tracker_name(struct tracker *tracker, const char *name, struct tcp_endpoint *end)
{
    if (!json_object_get(tracker->name_numbers, name)) {
        json_object_set_new_nocheck(tracker->name_numbers, name,
                                    json_integer(json_array_size(tracker->names)));
        json_array_append_new(tracker->names, json_text(name));
    }
    const uint32_t number = json_integer_value(json_object_get(tracker->name_numbers, name));
    *end = (struct tcp_endpoint){.family = AF_UNSPEC, .port = end->port};
    memcpy(end->address, &number, sizeof(number));
}

json_t *tracker_warnings(struct tracker *tracker)
{
    return tracker->warnings;
}

double tracker_quote(struct tracker *tracker, const char *name, double value)
{
    return json_quote(tracker->quoted, name, value);
}

json_t *tracker_finish(struct tracker *tracker, const char *name, const char *kind)
{
    retire_all(tracker, true);
    if (tracker->broken)
        json_append_textf(
            tracker->warnings,
            "TCP packets left out because their headers are damaged or cut short "
            "(capture with -s 128 or more): %s",
            format_count(tracker_quote(tracker, "damaged_packets", tracker->broken)).text);
    if (tracker->unknown_links)
        json_append_textf(
            tracker->warnings,
            "packets left out because their link type, such as %" PRIu32
            ", is not one that tcpbench reads: %s",
            (uint32_t)tracker_quote(tracker, "unknown_link_type", tracker->unknown_link_type),
            format_count(tracker_quote(tracker, "unknown_link_packets", tracker->unknown_links))
                .text);
    json_t *analysis = analysis_create(name, kind);
    json_t *source = json_object_get(analysis, "source");
    json_put_figure(source, "packets", tracker->packets);
    json_put_figure(source, "tcp_packets", tracker->tcp_packets);
    json_put_figure(source, "connections", tracker->ranking.total);
    if (json_object_size(tracker->quoted))
        json_object_set(source, "evidence", tracker->quoted);
    json_object_set(analysis, "warnings", tracker->warnings);
    json_object_set_new(analysis, "connections", ranking_describe(&tracker->ranking));
    return analysis;
}
