#include "capture/read/pcap.h"

#define FILE_HEADER_BYTES 24

struct pcap_format {
    uint32_t magic;
    int64_t tick_ns;
    size_t record_header_bytes;
};

static const struct pcap_format *find_format(struct input *input, bool *big_endian)
{
    static const struct pcap_format formats[] = {
        {0xa1b2c3d4, NS_PER_US, 16},
        {0xa1b23c4d, 1, 16},
        {0xa1b2cd34, NS_PER_US, 24}, /* Alexey Kuznetsov's patched tcpdump */
    };
    const uint8_t *magic = input_peek(input, 4);
    for (size_t i = 0; magic && i < COUNT_OF(formats); i++) {
        *big_endian = magic[0] == 0xa1;
        if (load_u32(magic, *big_endian) == formats[i].magic)
            return &formats[i];
    }
    return NULL;
}

bool pcap_recognises(struct input *input)
{
    bool big_endian;
    return find_format(input, &big_endian) != NULL;
}

bool pcap_read(struct input *input, struct tracker *tracker)
{
    bool big = false;
    const struct pcap_format *format = find_format(input, &big);
    const uint8_t *at = input_peek(input, FILE_HEADER_BYTES);
    if (!format || !at)
        return true;
    /* Before version 2.4 the two lengths could come in either order. */
    const bool unordered = load_u16(at + 4, big) == 2 && load_u16(at + 6, big) < 4;
    struct captured_frame frame = {.link_type = load_u32(at + 20, big) & 0xffff};
    input_skip(input, FILE_HEADER_BYTES);

    while ((at = input_peek(input, format->record_header_bytes))) {
        const uint32_t first = load_u32(at + 8, big), second = load_u32(at + 12, big);
        frame.time_ns = load_u32(at, big) * NS_PER_S + load_u32(at + 4, big) * format->tick_ns;
        frame.captured_bytes = unordered ? MIN(first, second) : first;
        frame.wire_bytes = MAX(first, second);
        if (frame.captured_bytes > PCAP_MAX_RECORD_BYTES)
            return false;
        const size_t record_bytes = format->record_header_bytes + frame.captured_bytes;
        at = input_peek(input, record_bytes);
        if (!at)
            break;
        frame.bytes = at + format->record_header_bytes;
        tracker_add_frame(tracker, &frame);
        input_skip(input, record_bytes);
    }
    return true;
}
