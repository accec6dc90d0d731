#include "bench/feed.h"

#include "base/clock.h"
#include "bench/protocol.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>

/* Half of what the pipe from a guest's agent holds. */
#define FRAME_BYTES (128 << 10)
#define MOST_HELD_BYTES (64 << 20)
#define PROGRESS_PERIOD_NS (250 * NS_PER_MS)

void feed_clear(struct feed *feed)
{
    blob_clear(&feed->bytes);
    free(feed->ends);
}

static size_t start_of(const struct feed *feed, size_t frame)
{
    return frame ? feed->ends[frame - 1] : 0;
}

/* A pipe's pages may be partly filled, so this keeps to half of it. */
static bool has_room(int pipe, size_t length)
{
    int unread = 0;
    ioctl(pipe, FIONREAD, &unread);
    return !unread || (int64_t)(unread + length) <= fcntl(pipe, F_GETPIPE_SZ) / 2;
}

bool feed_send_samples(struct feed *feed, struct error *err)
{
    if (feed->bytes.length - start_of(feed, feed->count) < FRAME_BYTES)
        return true;
    feed->ends = grow_array(feed->ends, feed->count, &feed->capacity, sizeof *feed->ends);
    feed->ends[feed->count++] = feed->bytes.length;
    for (; feed->sent < feed->count; feed->sent++) {
        const size_t start = start_of(feed, feed->sent);
        const size_t length = feed->ends[feed->sent] - start;
        if (feed->bytes.length < MOST_HELD_BYTES && !has_room(feed->output, length))
            return true;
        if (!frame_send(feed->output, FRAME_SAMPLES, feed->bytes.data + start, length, err))
            return false;
    }
    feed->bytes.length = feed->count = feed->sent = 0;
    return true;
}

bool feed_send_result(struct feed *feed, struct error *err)
{
    const size_t start = start_of(feed, feed->sent);
    return frame_send(feed->output, FRAME_RESULT, feed->bytes.data + start,
                      feed->bytes.length - start, err);
}

/* What another machine has read is not known, but what it has acknowledged is. */
static uint64_t delivered_bytes(const struct flow_sample *flow, bool real_path)
{
    uint64_t bytes = flow_sample_delivered_bytes(flow);
    for (enum side side = 0; real_path && side < SIDE_COUNT; side++) {
        const uint64_t held = flow->ends[side].unsent_bytes + flow->ends[side].in_flight_bytes;
        bytes += flow->written_bytes[side] - MIN(held, flow->written_bytes[side]);
    }
    return bytes;
}

bool feed_send_progress(struct feed *feed, const struct recording *recording, struct error *err)
{
    const int64_t time_ns = recording->sample.time_ns;
    const int64_t period_ns = time_ns - feed->progress_ns;
    if (period_ns < PROGRESS_PERIOD_NS || recording->setup.counted_clock)
        return true;
    uint64_t bytes = 0;
    for (size_t i = 0; i < recording->spec->flow_count; i++)
        if (flow_is_tcp(&recording->spec->flows[i]))
            bytes += delivered_bytes(&recording->sample.flows[i], recording->setup.real_path);
    const double bits = 8 * (double)(bytes - MIN(bytes, feed->progress_bytes));
    feed->progress_ns = time_ns;
    feed->progress_bytes = bytes;
    return frame_encode(feed->output, FRAME_PROGRESS, &job_progress_codec,
                        &(struct job_progress){seconds_of(time_ns), bits / seconds_of(period_ns)},
                        err);
}
