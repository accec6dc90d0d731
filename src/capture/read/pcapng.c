#include "capture/read/formats.h"

#define BYTE_ORDER_MAGIC 0x1a2b3c4d
#define MAX_INTERFACES 65536

enum {
    BLOCK_INTERFACE = 1,
    BLOCK_OLD_PACKET = 2,
    BLOCK_SIMPLE_PACKET = 3,
    BLOCK_PACKET = 6,
    BLOCK_SECTION = 0x0a0d0d0a,
};

enum {
    OPTION_RESOLUTION = 9,
    OPTION_TIME_OFFSET = 14,
};

struct pcapng_interface {
    uint32_t link_type;
    uint64_t ticks_per_s;
    uint64_t tick_ns; /* 0 unless a tick is a whole number of them */
    uint64_t offset_s;
};

struct pcapng_section {
    bool big_endian;
    struct pcapng_interface *interfaces;
    size_t count, capacity;
    int64_t time_ns; /* of the latest packet */
};

static uint64_t ticks_per_second(uint8_t resolution)
{
    if (resolution & 0x80)
        return UINT64_C(1) << (resolution & 0x3f);
    uint64_t ticks = 1;
    for (int i = 0; i < MIN(resolution, 19); i++)
        ticks *= 10;
    return ticks;
}

static bool add_interface(struct pcapng_section *section, const uint8_t *body, size_t bytes)
{
    const bool big = section->big_endian;
    if (bytes < 8 || section->count == MAX_INTERFACES)
        return false;
    struct pcapng_interface interface = {.link_type = load_u16(body, big), .ticks_per_s = 1000000};
    for (size_t at = 8; at + 4 <= bytes;) {
        const uint16_t code = load_u16(body + at, big), length = load_u16(body + at + 2, big);
        const uint8_t *value = body + at + 4;
        at += 4 + ((length + 3U) & ~3U);
        if (at > bytes)
            break;
        if (code == OPTION_RESOLUTION && length == 1)
            interface.ticks_per_s = ticks_per_second(value[0]);
        if (code == OPTION_TIME_OFFSET && length == 8)
            interface.offset_s = (uint64_t)load_u32(value + (big ? 0 : 4), big) << 32 |
                                 load_u32(value + (big ? 4 : 0), big);
    }
    if (NS_PER_S % interface.ticks_per_s == 0)
        interface.tick_ns = NS_PER_S / interface.ticks_per_s;
    section->interfaces =
        grow_array(section->interfaces, section->count, &section->capacity, sizeof(interface));
    section->interfaces[section->count++] = interface;
    return true;
}

static int64_t time_of(const struct pcapng_interface *interface, uint64_t ticks)
{
    const uint64_t rate = interface->ticks_per_s;
    const uint64_t ns = interface->tick_ns
                            ? ticks * interface->tick_ns
                            : ticks / rate * NS_PER_S + (uint64_t)(1e9 * (ticks % rate) / rate);
    return (ns + interface->offset_s * NS_PER_S) % SEGMENT_MAX_TIME_NS;
}

static bool add_packet(struct pcapng_section *section, uint32_t type, const uint8_t *body,
                       size_t bytes, struct tracker *tracker)
{
    const bool big = section->big_endian;
    const size_t header_bytes = type == BLOCK_SIMPLE_PACKET ? 4 : 20;
    if (bytes < header_bytes)
        return false;
    struct captured_frame frame = {.bytes = body + header_bytes,
                                   .wire_bytes = load_u32(body + header_bytes - 4, big)};
    if (type == BLOCK_SIMPLE_PACKET) {
        frame.captured_bytes = MIN(frame.wire_bytes, bytes - header_bytes);
    } else {
        frame.interface = type == BLOCK_PACKET ? load_u32(body, big) : load_u16(body, big);
        frame.captured_bytes = load_u32(body + 12, big);
    }
    if (!section->interfaces || frame.interface >= section->count ||
        frame.captured_bytes > bytes - header_bytes)
        return false;
    const struct pcapng_interface *interface = &section->interfaces[frame.interface];
    if (type != BLOCK_SIMPLE_PACKET) /* which has no time of its own */
        section->time_ns =
            time_of(interface, (uint64_t)load_u32(body + 4, big) << 32 | load_u32(body + 8, big));
    frame.time_ns = section->time_ns;
    frame.link_type = interface->link_type;
    tracker_add_frame(tracker, &frame);
    return true;
}

static bool add_block(struct pcapng_section *section, const uint8_t *block, size_t bytes,
                      struct tracker *tracker)
{
    const uint32_t type = load_u32(block, section->big_endian);
    if (load_u32(block + bytes - 4, section->big_endian) != bytes)
        return false;
    if (type == BLOCK_PACKET || type == BLOCK_OLD_PACKET || type == BLOCK_SIMPLE_PACKET)
        return add_packet(section, type, block + 8, bytes - 12, tracker);
    return type != BLOCK_INTERFACE || add_interface(section, block + 8, bytes - 12);
}

bool pcapng_read(struct input *input, struct tracker *tracker, bool *damaged)
{
    const uint8_t *at = input_peek(input, 12);
    if (!at || load_u32(at, true) != BLOCK_SECTION ||
        load_u32(at + 8, at[8] == 0x1a) != BYTE_ORDER_MAGIC)
        return false;
    struct pcapng_section section = {0};
    while (!*damaged && (at = input_peek(input, 12))) {
        if (load_u32(at, true) == BLOCK_SECTION) {
            section.big_endian = at[8] == 0x1a;
            section.count = 0;
        }
        const uint32_t bytes = load_u32(at + 4, section.big_endian);
        *damaged = bytes < 12 || bytes > PCAP_MAX_RECORD_BYTES;
        if (*damaged || !(at = input_peek(input, bytes)))
            break;
        *damaged = !add_block(&section, at, bytes, tracker);
        if (!*damaged)
            input_skip(input, bytes);
    }
    free(section.interfaces);
    return true;
}
