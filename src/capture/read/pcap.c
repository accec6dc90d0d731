#include "capture/read/formats.h"

#define FILE_HEADER_BYTES 24
#define MAGIC_MICROSECONDS 0xa1b2c3d4
#define MAGIC_NANOSECONDS 0xa1b23c4d
#define MAGIC_KUZNETSOV 0xa1b2cd34 /* his patched tcpdump has a longer header on each record */

bool pcap_read(struct input *input, struct tracker *tracker, bool *damaged)
{
    const uint8_t *at = input_peek(input, 4);
    const bool big = at && at[0] == 0xa1;
    const uint32_t magic = at ? load_u32(at, big) : 0;
    if (magic != MAGIC_MICROSECONDS && magic != MAGIC_NANOSECONDS && magic != MAGIC_KUZNETSOV)
        return false;
    const int64_t tick_ns = magic == MAGIC_NANOSECONDS ? 1 : NS_PER_US;
    const size_t header_bytes = magic == MAGIC_KUZNETSOV ? 24 : 16;
    at = input_peek(input, FILE_HEADER_BYTES);
    if (!at)
        return true;
    /* Before version 2.4 the two lengths could come in either order. */
    const bool unordered = load_u16(at + 4, big) == 2 && load_u16(at + 6, big) < 4;
    struct captured_frame frame = {.link_type = load_u32(at + 20, big) & 0xffff};
    input_skip(input, FILE_HEADER_BYTES);

    while ((at = input_peek(input, header_bytes))) {
        const uint32_t first = load_u32(at + 8, big), second = load_u32(at + 12, big);
        frame.time_ns = load_u32(at, big) * NS_PER_S + load_u32(at + 4, big) * tick_ns;
        frame.captured_bytes = unordered ? MIN(first, second) : first;
        frame.wire_bytes = MAX(first, second);
        *damaged = frame.captured_bytes > PCAP_MAX_RECORD_BYTES;
        if (*damaged || !(at = input_peek(input, header_bytes + frame.captured_bytes)))
            break;
        frame.bytes = at + header_bytes;
        tracker_add_frame(tracker, &frame);
        input_skip(input, header_bytes + frame.captured_bytes);
    }
    return true;
}
