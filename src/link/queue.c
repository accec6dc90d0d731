#include "link/queue.h"

#include "base/clock.h"

#include <math.h>
#include <string.h>
#include <utlist.h>

/* The RFCs' defaults, which are also Linux's. */
#define TARGET_NS (5 * NS_PER_MS)
#define INTERVAL_NS (100 * NS_PER_MS)
#define FQ_BUCKETS 1024

struct bucket {
    struct packet_list packets;
    uint64_t bytes;

    int64_t above_until_ns; /* when the delay will have been above target for an interval; or 0 */
    int64_t drop_next_ns;
    uint32_t count, last_count;
    bool dropping;

    struct bucket *prev, *next; /* in the new or the old list, while `listed` */
    bool listed;
    int64_t credit_bytes;
};

struct queue {
    struct packet_pool *pool;
    struct link_stats *stats;
    uint64_t limit_bytes, salt;
    uint32_t frame_bytes;
    bool codel, fair, ecn, ack_filter;
    struct bucket *new_buckets, *old_buckets;
    struct bucket buckets[];
};

bool queue_has_discipline(const char *name)
{
    return !strcmp(name, "fifo") || !strcmp(name, "codel") || !strcmp(name, "fq_codel");
}

struct queue *queue_create(struct arena *arena, const struct link_spec *link, uint64_t salt,
                           struct packet_pool *pool, struct link_stats *stats)
{
    const bool fair = !strcmp(link->qdisc, "fq_codel");
    struct queue *queue =
        arena_alloc(arena, 1, sizeof *queue + (fair ? FQ_BUCKETS : 1) * sizeof(struct bucket));
    queue->pool = pool;
    queue->stats = stats;
    queue->frame_bytes = link->mtu + ETHERNET_HEADER_BYTES;
    queue->limit_bytes = MAX(link->queue_bytes, queue->frame_bytes);
    queue->salt = salt;
    queue->codel = fair || !strcmp(link->qdisc, "codel");
    queue->fair = fair;
    queue->ecn = link->ecn;
    queue->ack_filter = link->ack_filter;
    return queue;
}

static void drop(struct queue *queue, struct packet *packet)
{
    queue->stats->queue_drops += packet->segments;
    packet_release(queue->pool, packet);
}

static struct packet *pop(struct queue *queue, struct bucket *bucket)
{
    struct packet *packet = packet_pop(&bucket->packets);
    if (packet) {
        bucket->bytes -= packet->wire_bytes;
        queue->stats->backlog_bytes -= packet->wire_bytes;
    }
    return packet;
}

static struct bucket *fatter_of(struct bucket *fattest, struct bucket *list)
{
    for (struct bucket *bucket = list; bucket; bucket = bucket->next)
        if (bucket->bytes > fattest->bytes)
            fattest = bucket;
    return fattest;
}

/* As in RFC 8290, 4.1: the longest bucket loses half its bytes, or 64 packets, from its head. */
static void drop_from_fattest(struct queue *queue, struct bucket *any)
{
    struct bucket *fattest = fatter_of(fatter_of(any, queue->new_buckets), queue->old_buckets);
    const uint64_t half_bytes = fattest->bytes / 2;
    for (int i = 0; i < 64 && fattest->bytes > half_bytes; i++)
        drop(queue, pop(queue, fattest));
}

/* The ACK takes the place of an older one, unless that is followed by more of its connection. */
static bool replace_ack(struct bucket *bucket, const struct packet *ack)
{
    const uint64_t flow = packet_flow_hash(ack, 0);
    struct packet *latest = NULL;
    for (struct packet *queued = bucket->packets.head; queued; queued = queued->next)
        if (packet_flow_hash(queued, 0) == flow)
            latest = queued;
    if (!latest || latest->length != ack->length || !packet_is_plain_ack(latest) ||
        !packet_acks_more(ack, latest))
        return false;
    memcpy(latest->frame, ack->frame, ack->length);
    return true;
}

void queue_add(struct queue *queue, struct packet *packet)
{
    struct bucket *bucket = queue->buckets;
    if (queue->fair)
        bucket += packet_flow_hash(packet, queue->salt) % FQ_BUCKETS;
    if (queue->ack_filter && packet_is_plain_ack(packet) && replace_ack(bucket, packet)) {
        packet_release(queue->pool, packet);
        return;
    }
    if (!queue->fair && queue->stats->backlog_bytes + packet->wire_bytes > queue->limit_bytes) {
        drop(queue, packet);
        return;
    }
    packet_push(&bucket->packets, packet);
    bucket->bytes += packet->wire_bytes;
    queue->stats->backlog_bytes += packet->wire_bytes;
    if (queue->fair && !bucket->listed) {
        bucket->listed = true;
        bucket->credit_bytes = queue->frame_bytes;
        DL_APPEND(queue->new_buckets, bucket);
    }
    while (queue->stats->backlog_bytes > queue->limit_bytes)
        drop_from_fattest(queue, bucket);
}

/* Whether the delay has stood above target for an interval, given the packet just taken. */
static bool delay_stands(const struct queue *queue, struct bucket *bucket,
                         const struct packet *packet, int64_t now_ns)
{
    if (!packet || now_ns - packet->time_ns < TARGET_NS ||
        queue->stats->backlog_bytes <= queue->frame_bytes) {
        bucket->above_until_ns = 0;
        return false;
    }
    if (!bucket->above_until_ns)
        bucket->above_until_ns = now_ns + INTERVAL_NS;
    return now_ns >= bucket->above_until_ns;
}

static int64_t drop_spacing_ns(const struct bucket *bucket)
{
    return (int64_t)(INTERVAL_NS / sqrt(bucket->count));
}

/* Marks the packet, and returns true, or else drops it. */
static bool signal_congestion(struct queue *queue, struct packet *packet)
{
    const bool marked = queue->ecn && packet_mark(packet);
    if (marked)
        queue->stats->ecn_marks += packet->segments;
    else
        drop(queue, packet);
    return marked;
}

/* Soon after the last dropping state, the rate that ended it is the best first guess. */
static void begin_dropping(struct bucket *bucket, int64_t now_ns)
{
    const uint32_t last_drops = bucket->count - bucket->last_count;
    const bool recent = now_ns - bucket->drop_next_ns < 16 * INTERVAL_NS;
    bucket->dropping = true;
    bucket->count = bucket->last_count = last_drops > 1 && recent ? last_drops : 1;
    bucket->drop_next_ns = now_ns + drop_spacing_ns(bucket);
}

static struct packet *codel_take(struct queue *queue, struct bucket *bucket, int64_t now_ns)
{
    struct packet *packet = pop(queue, bucket);
    if (!delay_stands(queue, bucket, packet, now_ns)) {
        bucket->dropping = false;
    } else if (!bucket->dropping) {
        begin_dropping(bucket, now_ns);
        if (!signal_congestion(queue, packet)) {
            packet = pop(queue, bucket);
            delay_stands(queue, bucket, packet, now_ns);
        }
        return packet;
    }
    for (bool marked = false; !marked && bucket->dropping && now_ns >= bucket->drop_next_ns;) {
        bucket->count++;
        marked = signal_congestion(queue, packet);
        if (!marked) {
            packet = pop(queue, bucket);
            bucket->dropping = delay_stands(queue, bucket, packet, now_ns);
        }
        if (bucket->dropping)
            bucket->drop_next_ns += drop_spacing_ns(bucket);
    }
    return packet;
}

static struct packet *fair_take(struct queue *queue, int64_t now_ns)
{
    while (queue->new_buckets || queue->old_buckets) {
        struct bucket **list = queue->new_buckets ? &queue->new_buckets : &queue->old_buckets;
        struct bucket *bucket = *list;
        if (bucket->credit_bytes <= 0) {
            bucket->credit_bytes += queue->frame_bytes;
        } else {
            struct packet *packet = codel_take(queue, bucket, now_ns);
            if (packet) {
                bucket->credit_bytes -= packet->wire_bytes;
                return packet;
            }
            /* An emptied new bucket passes through the old list, so that it cannot starve it. */
            bucket->listed = list == &queue->new_buckets;
        }
        DL_DELETE(*list, bucket);
        if (bucket->listed)
            DL_APPEND(queue->old_buckets, bucket);
    }
    return NULL;
}

struct packet *queue_take(struct queue *queue, int64_t now_ns)
{
    if (queue->fair)
        return fair_take(queue, now_ns);
    return queue->codel ? codel_take(queue, queue->buckets, now_ns) : pop(queue, queue->buckets);
}
