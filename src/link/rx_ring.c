#include "link/rx.h"

#include "base/clock.h"

#include <linux/if_packet.h>
#include <sys/mman.h>
#include <sys/socket.h>

#define SLOT_HEADER_BYTES 96 /* the kernel's, the address and the offload header, with padding */
#define BLOCK_BYTES (512 << 10)

bool rx_ring_map(struct rx_ring *ring, int fd, uint32_t frame_bytes, uint32_t bytes)
{
    *ring = (struct rx_ring){.bytes = bytes,
                             .slot_bytes = roundup(SLOT_HEADER_BYTES + frame_bytes, 64)};
    const int version = TPACKET_V2; /* version 3 hands frames over a whole block at a time */
    const struct tpacket_req request = {
        .tp_block_size = BLOCK_BYTES,
        .tp_block_nr = bytes / BLOCK_BYTES,
        .tp_frame_size = ring->slot_bytes,
        .tp_frame_nr = bytes / BLOCK_BYTES * (BLOCK_BYTES / ring->slot_bytes),
    };
    if (setsockopt(fd, SOL_PACKET, PACKET_VERSION, &version, sizeof version) != 0 ||
        setsockopt(fd, SOL_PACKET, PACKET_RX_RING, &request, sizeof request) != 0)
        return false;
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    ring->memory = memory == MAP_FAILED ? NULL : memory;
    return ring->memory;
}

void rx_ring_unmap(struct rx_ring *ring)
{
    if (ring->memory)
        munmap(TAKE(ring->memory), ring->bytes);
}

int64_t rx_ring_oldest_ns(const struct rx_ring *ring)
{
    const struct tpacket2_hdr *slot = (void *)(ring->memory + ring->offset);
    if (!(__atomic_load_n(&slot->tp_status, __ATOMIC_ACQUIRE) & TP_STATUS_USER))
        return NEVER;
    return slot->tp_sec * NS_PER_S + slot->tp_nsec;
}

struct port_packet rx_ring_take(struct rx_ring *ring, struct packet_pool *pool)
{
    uint8_t *start = ring->memory + ring->offset;
    struct tpacket2_hdr *slot = (void *)start;
    const struct sockaddr_ll *from = (void *)(start + TPACKET_ALIGN(sizeof *slot));
    const uint8_t *frame = start + slot->tp_mac;
    struct port_packet taken = {.device = from->sll_ifindex};
    if (slot->tp_snaplen == slot->tp_len && slot->tp_len <= PACKET_MAX_BYTES)
        taken.packet =
            packet_create(pool, (const struct virtio_net_hdr *)frame - 1, frame, slot->tp_len);
    if (taken.packet)
        taken.packet->time_ns = rx_ring_oldest_ns(ring);
    __atomic_store_n(&slot->tp_status, TP_STATUS_KERNEL, __ATOMIC_RELEASE);

    const uint32_t block = ring->offset - ring->offset % BLOCK_BYTES;
    ring->offset += ring->slot_bytes;
    if (ring->offset + ring->slot_bytes > block + BLOCK_BYTES)
        ring->offset = (block + BLOCK_BYTES) % ring->bytes;
    return taken;
}
