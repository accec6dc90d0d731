#include "packets.h"

#include "base/clock.h"

#include <arpa/inet.h>
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct segment segment_between(bool from_client)
{
    struct segment segment = {.window = 60000, .capture_point = 64};
    segment.ends[!from_client] = (struct tcp_endpoint){{{192, 0, 2, 1}}, AF_INET, 40000};
    segment.ends[from_client] = (struct tcp_endpoint){{{192, 0, 2, 2}}, AF_INET, 5001};
    return segment;
}

struct train {
    double count, gap_ms, ack_bytes;
};

static void read_option(const char *word, struct segment *segment, struct train *train)
{
    double n[4] = {0};
    size_t count = 0;
    for (char *at = strpbrk(word, "0123456789"); at && count < 4; at = strpbrk(at, "0123456789"))
        n[count++] = strtod(at, &at);
#define IS(name) (strncmp(word, name, strlen(name)) == 0)
    if (IS("win=")) {
        segment->window = n[0];
    } else if (IS("mss=")) {
        segment->mss = n[0];
    } else if (IS("wscale=")) {
        segment->has_window_scale = count;
        segment->window_scale = n[0];
    } else if (IS("ts=")) {
        segment->has_timestamps = true;
        segment->tsval = n[0];
        segment->tsecr = n[1];
    } else if (IS("sack=")) {
        segment->has_sack = true;
        segment->sack_start = n[0];
        segment->sack_end = n[1];
        if (count == 4)
            segment_add_sack(segment, n[2], n[3]);
    } else if (IS("id=")) {
        segment->ip_id = n[0];
    } else if (IS("ttl=")) {
        segment->capture_point = n[0];
    } else if (IS("port=")) {
        segment->ends[segment->to.port == 40000].port = n[0];
    } else if (IS("cut") || IS("text")) {
        *(IS("cut") ? &segment->options_cut : &segment->from_text) = true;
    } else if (IS("x")) {
        train->count = n[0];
        train->gap_ms = n[1];
    } else {
        assert(IS("+"));
        train->ack_bytes = n[0];
    }
}

/* `next` is each side's next sequence number. */
static struct segment read_packet(char *line, const uint32_t next[2], struct train *train)
{
    char *words[5];
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        words[i] = strtok_r(i ? NULL : line, " ", &line);
        assert(words[i]);
    }
    const bool from_client = *words[1] == 'c';
    struct segment segment = segment_between(from_client);
    segment.time_ns = 10 * NS_PER_S + llround(strtod(words[0], NULL) * 1e6);
    for (int bit = 0; bit < 4; bit++)
        segment.flags |= strchr(words[2], "FSRP"[bit]) ? 1 << bit : 0;
    char *end = words[3];
    segment.seq = *end == '-' ? next[from_client] : strtoull(end, &end, 10);
    segment.payload_bytes = *end == ':' ? strtoull(end + 1, NULL, 10) - segment.seq : 0;
    segment.flags |= *words[4] == '-' ? 0 : SEGMENT_ACK;
    segment.ack = strtoull(words[4], NULL, 10);
    segment.has_window_scale = segment.flags & SEGMENT_SYN;
    segment.mss = segment.flags & SEGMENT_SYN ? 1000 : 0;
    for (const char *word; (word = strtok_r(NULL, " ", &line));)
        read_option(word, &segment, train);
    segment.lacks_seq = segment.from_text && *words[3] == '-';
    return segment;
}

struct packets packets_parse(struct arena *arena, const char *script)
{
    struct packets trace = {0};
    uint32_t next[2] = {1, 1};
    bool has_trains = false;
    char *rest = arena_adopt(arena, xstrdup(script));
    for (char *line; (line = strtok_r(NULL, ";", &rest));) {
        struct train train = {1};
        struct segment segment = read_packet(line, next, &train);
        has_trains |= train.count > 1;
        for (int i = 0; i < train.count; i++) {
            *LIST_ADD(arena, &trace) = segment;
            segment.time_ns += llround(train.gap_ms * 1e6);
            segment.seq += segment.payload_bytes;
            segment.ack += (uint32_t)train.ack_bytes;
        }
        if (segment.payload_bytes || segment.flags & SEGMENT_SYN)
            next[segment.to.port == 5001] = segment.seq + !segment.payload_bytes;
    }
    if (has_trains)
        packets_sort(&trace);
    return trace;
}

/* Stable, and quick for what is nearly in order. */
void packets_sort(struct packets *trace)
{
    for (size_t i = 1; i < trace->count; i++) {
        const struct segment segment = trace->items[i];
        size_t at = i;
        for (; at && trace->items[at - 1].time_ns > segment.time_ns; at--)
            trace->items[at] = trace->items[at - 1];
        trace->items[at] = segment;
    }
}

size_t packet_build(const struct segment *segment, uint8_t out[PACKET_MAX_BYTES])
{
    uint32_t words[PACKET_MAX_BYTES / 4] = {0};
    size_t count = 10;
    if (segment->mss)
        words[count++] = 0x02040000 | segment->mss;
    if (segment->has_window_scale)
        words[count++] = 0x01030300 | segment->window_scale;
    if (segment->has_timestamps) {
        words[count++] = 0x0101080a;
        words[count++] = segment->tsval;
        words[count++] = segment->tsecr;
    }
    if (segment->has_sack) {
        words[count++] = 0x0101050a;
        words[count++] = segment->sack_start;
        words[count++] = segment->sack_end;
    }
    const size_t length = 4 * count + segment->payload_bytes;
    words[0] = 0x45000000 | (length > UINT16_MAX ? 0 : length); /* 0 as in BIG TCP */
    words[1] = (uint32_t)segment->ip_id << 16 | 0x4000;
    words[2] = segment->capture_point << 24 | IPPROTO_TCP << 16;
    words[3] = 0xc0000200 | segment->from.address[3];
    words[4] = 0xc0000200 | segment->to.address[3];
    words[5] = segment->from.port << 16 | segment->to.port;
    words[6] = segment->seq;
    words[7] = segment->ack;
    words[8] = (count - 5) << 28 | segment->flags << 16 | segment->window;
    for (size_t i = 0; i < count; i++)
        words[i] = htonl(words[i]);
    memcpy(out, words, 4 * count);
    return 4 * count;
}

void packets_write_pcap(const struct packets *trace, FILE *out)
{
    const uint32_t header[] = {0xa1b2c3d4, 4 << 16 | 2, 0, 0, 128, 1};
    fwrite(header, sizeof(header), 1, out);
    LIST_EACH (segment, trace) {
        uint8_t frame[14 + PACKET_MAX_BYTES] = {[12] = 0x08};
        const uint32_t length = 14 + packet_build(segment, frame + 14);
        const uint32_t record[] = {segment->time_ns / NS_PER_S,
                                   segment->time_ns % NS_PER_S / NS_PER_US, length,
                                   length + segment->payload_bytes};
        fwrite(record, sizeof(record), 1, out);
        fwrite(frame, length, 1, out);
    }
}
