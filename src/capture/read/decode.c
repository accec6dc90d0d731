#include "capture/read/decode.h"

#include "capture/read/input.h"

#include <linux/if_ether.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#define MAX_LAYERS 16
#define VXLAN_PORT 4789
#define GENEVE_PORT 6081
#define NFULA_PAYLOAD 9
/* Each is a type and a code. */
#define ICMP_FRAGMENTATION_NEEDED 0x0304
#define ICMP6_TOO_BIG 0x0200

/* A layer is named by its EtherType. These have none. */
enum {
    LAYER_END = 0x10000,
    LAYER_UNKNOWN_LINK,
    LAYER_IP, /* of either version */
    LAYER_PPP,
    LAYER_WIFI,
    LAYER_TCP,
    LAYER_TOO_BIG,
};

struct frame_cursor {
    const uint8_t *at;
    int64_t captured; /* bytes from `at` on; negative once a header has overrun them */
    int64_t length;   /* likewise on the wire, by the innermost header that says */
};

/* Bytes that were not captured read as 0, which leads to no further layer. */
static inline uint32_t u8(const struct frame_cursor *c, int64_t offset)
{
    return offset < c->captured ? c->at[offset] : 0;
}

static inline uint32_t u16(const struct frame_cursor *c, int64_t offset)
{
    return offset + 2 <= c->captured ? load_u16(c->at + offset, true) : 0;
}

static inline uint32_t u16_little(const struct frame_cursor *c, int64_t offset)
{
    return u8(c, offset) | u8(c, offset + 1) << 8;
}

/* Passes a header, and returns `next` for the caller to return. */
static inline uint32_t pass(struct frame_cursor *c, int64_t bytes, uint32_t next)
{
    c->at += MAX(0, MIN(bytes, c->captured));
    c->captured -= bytes;
    c->length -= bytes;
    return next;
}

static uint32_t pass_nflog(struct frame_cursor *c)
{
    pass(c, 4, 0);
    /* In the byte order of the host that wrote it; a type is always below 256. */
    while (c->captured >= 4) {
        const uint32_t length = u8(c, 2) ? u16_little(c, 0) : u16(c, 0);
        if ((u8(c, 2) | u8(c, 3)) == NFULA_PAYLOAD)
            return pass(c, 4, LAYER_IP);
        pass(c, MAX(4, (length + 3) & ~3U), 0);
    }
    return LAYER_END;
}

/* The numbers are those of tcpdump.org's list of link-layer header types. */
static uint32_t pass_link(struct frame_cursor *c, uint32_t link_type, struct segment *out)
{
    switch (link_type) {
    case 1:
        return ETH_P_TEB;
    case 0:   /* BSD loopback */
    case 108: /* OpenBSD loopback */
        return pass(c, 4, LAYER_IP);
    case 12: /* raw IP, under its various numbers */
    case 14:
    case 101:
    case 228:
    case 229:
        return LAYER_IP;
    case 113: /* Linux cooked: the packet type tells a forwarded packet's two copies apart */
        out->capture_point ^= u16(c, 0) << 28;
        return pass(c, 16, u16(c, 14));
    case 276: /* Linux cooked, version 2 */
        out->capture_point ^= u16(c, 6) << 8 ^ u8(c, 10) << 28;
        return pass(c, 20, u16(c, 0));
    case 8: /* SLIP */
        return pass(c, 16, LAYER_IP);
    case 9:
    case 50:
        return LAYER_PPP;
    case 204: /* PPP after a direction */
        return pass(c, 1, LAYER_PPP);
    case 51:
        return ETH_P_PPP_SES;
    case 10: /* FDDI with SNAP */
        return pass(c, 21, u16(c, 19));
    case 100: /* ATM with SNAP */
    case 106:
        return pass(c, 8, u16(c, 6));
    case 104: /* Cisco HDLC */
        return pass(c, 4, u16(c, 2));
    case 105:
        return LAYER_WIFI;
    case 127: /* radiotap */
        return pass(c, u16_little(c, 2), LAYER_WIFI);
    case 192: /* per-packet information, before Ethernet or 802.11 */
        return pass(c, u16_little(c, 2), u8(c, 4) == 1 ? ETH_P_TEB : LAYER_WIFI);
    case 109: /* OpenBSD enc */
        return pass(c, 12, LAYER_IP);
    case 117: /* pflog */
        return pass(c, (u8(c, 0) + 3) & ~3U, LAYER_IP);
    case 239:
        return pass_nflog(c);
    default:
        return LAYER_UNKNOWN_LINK;
    }
}

static uint32_t pass_ppp(struct frame_cursor *c)
{
    if (u16(c, 0) == 0xff03)
        pass(c, 2, 0);
    const bool compressed = u8(c, 0) & 1;
    const uint32_t protocol = compressed ? u8(c, 0) : u16(c, 0);
    return pass(c, compressed ? 1 : 2, protocol == 0x21 || protocol == 0x57 ? LAYER_IP : LAYER_END);
}

static uint32_t pass_wifi(struct frame_cursor *c)
{
    const uint32_t kind = u8(c, 0), flags = u8(c, 1);
    if ((kind & 0x0c) != 0x08)
        return LAYER_END;
    const bool qos = kind & 0x80;
    pass(c, 24 + ((flags & 3) == 3 ? 6 : 0) + (qos ? 2 : 0) + (qos && flags & 0x80 ? 4 : 0), 0);
    if (u16(c, 0) != 0xaaaa)
        pass(c, 2, 0); /* some drivers pad the header */
    return u16(c, 0) == 0xaaaa ? pass(c, 8, u16(c, 6)) : LAYER_END;
}

static uint32_t pass_mpls(struct frame_cursor *c)
{
    if (!(u8(c, 2) & 1))
        return pass(c, 4, ETH_P_MPLS_UC);
    /* Zeros in place of an IP version are a pseudowire's control word. */
    return u8(c, 4) >> 4 ? pass(c, 4, LAYER_IP) : pass(c, 8, ETH_P_TEB);
}

static uint32_t pass_gre(struct frame_cursor *c)
{
    const uint32_t flags = u16(c, 0), type = u16(c, 2);
    pass(c, 4 + 4 * __builtin_popcount(flags & 0xb080), 0);
    if (type == ETH_P_ERSPAN)
        return pass(c, flags & 0x1000 ? 8 : 0, ETH_P_TEB);
    if (type == ETH_P_ERSPAN2)
        return pass(c, u8(c, 11) & 1 ? 20 : 12, ETH_P_TEB);
    return type == 0x880b ? LAYER_PPP : type;
}

static uint32_t pass_ip_payload(struct frame_cursor *c, uint32_t protocol)
{
    for (;;) {
        switch (protocol) {
        case IPPROTO_TCP:
            return LAYER_TCP;
        case IPPROTO_IPIP:
        case IPPROTO_IPV6:
            return LAYER_IP;
        case IPPROTO_ICMP:
            return u16(c, 0) == ICMP_FRAGMENTATION_NEEDED ? LAYER_TOO_BIG : LAYER_END;
        case IPPROTO_ICMPV6:
            return u16(c, 0) == ICMP6_TOO_BIG ? LAYER_TOO_BIG : LAYER_END;
        case IPPROTO_GRE:
            return pass_gre(c);
        case IPPROTO_UDP:
            if (u16(c, 2) == GENEVE_PORT)
                return pass(c, 16 + (u8(c, 8) & 0x3f) * 4, u16(c, 10));
            return pass(c, 16, u16(c, 2) == VXLAN_PORT ? ETH_P_TEB : LAYER_END);
        case IPPROTO_HOPOPTS:
        case IPPROTO_ROUTING:
        case IPPROTO_DSTOPTS:
            protocol = pass(c, (u8(c, 1) + 1) * 8, u8(c, 0));
            break;
        case IPPROTO_AH:
            protocol = pass(c, (u8(c, 1) + 2) * 4, u8(c, 0));
            break;
        case IPPROTO_FRAGMENT:
            protocol = pass(c, 8, u16(c, 2) & 0xfff8 ? IPPROTO_NONE : u8(c, 0));
            break;
        default:
            return LAYER_END;
        }
        if (c->captured <= 0)
            return LAYER_END;
    }
}

/* In whole words, as the tracker reads it: the processor stalls on a load of several stores. */
static inline void set_ipv4(struct tcp_endpoint *end, const uint8_t *address)
{
    end->words[0] = htole64(load_u32(address, false));
    end->words[1] = 0;
    end->family = AF_INET;
}

/* Offloaded and BIG TCP segments give their length as 0, which leaves the frame's in force. */
static uint32_t pass_ip(struct frame_cursor *c, struct segment *out)
{
    const uint32_t version = u8(c, 0) >> 4;
    if (version == 4 && c->captured >= 20) {
        const uint32_t header_bytes = (c->at[0] & 15) * 4;
        if (header_bytes < 20 || u16(c, 6) & 0x1fff)
            return LAYER_END;
        set_ipv4(&out->from, c->at + 12);
        set_ipv4(&out->to, c->at + 16);
        out->ip_id = u16(c, 4);
        out->capture_point ^= c->at[8];
        if (u16(c, 2))
            c->length = u16(c, 2);
        return pass_ip_payload(c, pass(c, header_bytes, c->at[9]));
    }
    if (version != 6 || c->captured < 40)
        return LAYER_END;
    out->from.family = out->to.family = AF_INET6;
    memcpy(out->from.address, c->at + 8, 16);
    memcpy(out->to.address, c->at + 24, 16);
    out->ip_id = 0;
    out->capture_point ^= c->at[7];
    if (u16(c, 4))
        c->length = 40 + u16(c, 4);
    return pass_ip_payload(c, pass(c, 40, c->at[6]));
}

static uint32_t pass_layer(struct frame_cursor *c, uint32_t layer, struct segment *out)
{
    switch (layer) {
    case ETH_P_TEB:
        return pass(c, 14, u16(c, 12));
    case ETH_P_IP:
    case ETH_P_IPV6:
    case LAYER_IP:
        return pass_ip(c, out);
    case ETH_P_8021Q:
    case ETH_P_8021AD:
    case ETH_P_QINQ1:
        return pass(c, 4, u16(c, 2));
    case ETH_P_PPP_SES:
        return pass(c, 6, LAYER_PPP);
    case ETH_P_MPLS_UC:
        return pass_mpls(c);
    case LAYER_PPP:
        return pass_ppp(c);
    case LAYER_WIFI:
        return pass_wifi(c);
    default: /* an 802.3 length may lead to SNAP */
        return layer <= ETH_DATA_LEN && u16(c, 0) == 0xaaaa ? pass(c, 8, u16(c, 6)) : LAYER_END;
    }
}

static void read_timestamps(const uint8_t *at, struct segment *out)
{
    out->has_timestamps = true;
    out->tsval = load_u32(at, true);
    out->tsecr = load_u32(at + 4, true);
}

static void read_options(const uint8_t *at, const uint8_t *end, struct segment *out)
{
    if (end - at == TCPOLEN_TSTAMP_APPA && load_u32(at, true) == TCPOPT_TSTAMP_HDR) {
        read_timestamps(at + 4, out); /* all that most segments have */
        return;
    }
    while (at < end && at[0] != TCPOPT_EOL) {
        if (at[0] == TCPOPT_NOP) {
            at++;
            continue;
        }
        if (end - at < 2 || at[1] < 2 || at[1] > end - at) {
            out->options_cut = true;
            return;
        }
        if (at[0] == TCPOPT_TIMESTAMP && at[1] == TCPOLEN_TIMESTAMP) {
            read_timestamps(at + 2, out);
        } else if (at[0] == TCPOPT_SACK && at[1] >= 10) {
            out->has_sack = true;
            out->sack_start = load_u32(at + 2, true);
            out->sack_end = load_u32(at + 6, true);
            if (at[1] >= 18)
                segment_add_sack(out, load_u32(at + 10, true), load_u32(at + 14, true));
        } else if (at[0] == TCPOPT_MAXSEG && at[1] == TCPOLEN_MAXSEG) {
            out->mss = load_u16(at + 2, true);
        } else if (at[0] == TCPOPT_WINDOW && at[1] == TCPOLEN_WINDOW) {
            out->has_window_scale = true;
            out->window_scale = at[2];
        }
        at += at[1];
    }
}

static enum decoded read_tcp(const struct frame_cursor *c, struct segment *out)
{
    const int64_t header_bytes = (u8(c, 12) >> 4) * 4;
    if (c->captured < 16 || header_bytes < 20 || header_bytes > c->length)
        return DECODED_BROKEN;
    out->from.port = u16(c, 0);
    out->to.port = u16(c, 2);
    out->seq = load_u32(c->at + 4, true);
    out->ack = load_u32(c->at + 8, true);
    out->flags = c->at[13];
    out->window = u16(c, 14);
    out->payload_bytes = c->length - header_bytes;
    out->options_cut = header_bytes > MAX(20, c->captured);
    if (c->captured > 20)
        read_options(c->at + 20, c->at + MIN(header_bytes, c->captured), out);
    return DECODED_TCP;
}

static enum decoded read_too_big(struct frame_cursor *c, struct segment *out)
{
    out->mss = u16(c, 6);
    pass(c, 8, 0);
    if (pass_ip(c, out) != LAYER_TCP || c->captured < 4 || !out->mss)
        return DECODED_OTHER;
    out->from.port = u16(c, 0);
    out->to.port = u16(c, 2);
    return DECODED_TOO_BIG;
}

/* Flattened, so that the cursor stays in registers. */
__attribute__((flatten)) enum decoded decode_frame(const struct captured_frame *frame,
                                                   struct segment *out)
{
    static const struct segment blank; /* copying it is faster than the compiler's way to clear */
    struct frame_cursor c = {frame->bytes, frame->captured_bytes,
                             MAX(frame->wire_bytes, frame->captured_bytes)};
    *out = blank;
    out->time_ns = frame->time_ns;
    out->capture_point = frame->interface << 8;
    uint32_t layer = pass_link(&c, frame->link_type, out);
    if (layer == LAYER_UNKNOWN_LINK)
        return DECODED_UNKNOWN_LINK;
    for (int depth = 0; depth < MAX_LAYERS && layer != LAYER_END; depth++) {
        layer = pass_layer(&c, layer, out);
        if (layer == LAYER_TCP)
            return read_tcp(&c, out);
        if (layer == LAYER_TOO_BIG)
            return read_too_big(&c, out);
    }
    return DECODED_OTHER;
}
