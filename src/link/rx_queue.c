#include "link/rx.h"

#include "base/clock.h"

#include <errno.h>
#include <linux/if_packet.h>
#include <string.h>
#include <sys/socket.h>

#define WANTED_QUEUE_BYTES (128 << 20)
#define MIN_QUEUE_BYTES (8 << 20)
#define BATCH_BYTES (1 << 20) /* more would keep departures waiting */

struct rx_slot {
    struct packet *packet; /* empty, with room for the longest frame */
    struct iovec room;
    struct sockaddr_ll from;
    _Alignas(struct cmsghdr) char stamp[CMSG_SPACE(sizeof(struct timespec))];
};

struct rx_queue {
    int fd;
    uint32_t frame_bytes, slot_count;
    struct packet_pool *pool;
    struct mmsghdr messages[PORTS_BATCH];
    struct rx_slot slots[PORTS_BATCH];
};

static bool lengthen_queue(int fd)
{
    int bytes = WANTED_QUEUE_BYTES / 2; /* the kernel doubles it */
    socklen_t size = sizeof bytes;
    if (setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &bytes, size) != 0)
        setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &bytes, size);
    return getsockopt(fd, SOL_SOCKET, SO_RCVBUF, &bytes, &size) == 0 && bytes >= MIN_QUEUE_BYTES;
}

static void arm(struct rx_queue *queue, size_t index, struct packet *empty)
{
    struct rx_slot *slot = &queue->slots[index];
    slot->packet = empty;
    slot->room = (struct iovec){&empty->offload, sizeof empty->offload + queue->frame_bytes};
    queue->messages[index].msg_hdr = (struct msghdr){&slot->from, sizeof slot->from, &slot->room, 1,
                                                     slot->stamp, sizeof slot->stamp};
}

struct rx_queue *rx_queue_create(struct arena *arena, int fd, uint32_t frame_bytes,
                                 struct packet_pool *pool)
{
    if (!lengthen_queue(fd) || setsockopt(fd, SOL_SOCKET, SO_TIMESTAMPNS, &(int){1}, sizeof(int)))
        return NULL;
    struct rx_queue *queue = arena_alloc(arena, 1, sizeof *queue);
    *queue = (struct rx_queue){fd, frame_bytes, MIN(PORTS_BATCH, BATCH_BYTES / frame_bytes), pool};
    for (size_t i = 0; i < queue->slot_count; i++) {
        struct packet *empty = packet_reserve(pool, frame_bytes);
        if (!empty)
            return NULL;
        arm(queue, i, empty);
    }
    return queue;
}

/* A frame that fills most of its room keeps it. A shorter one moves out, to save memory. */
static struct packet *take(struct rx_queue *queue, size_t index)
{
    const struct mmsghdr *message = &queue->messages[index];
    struct packet *filled = queue->slots[index].packet;
    struct packet *empty = filled;
    struct packet *taken = NULL;
    const uint32_t length = message->msg_len - sizeof filled->offload;
    const bool whole = !(message->msg_hdr.msg_flags & MSG_TRUNC);
    if (whole && length < queue->frame_bytes / 3 * 2) {
        taken = packet_create(queue->pool, &filled->offload, filled->frame, length);
    } else if (whole && (empty = packet_reserve(queue->pool, queue->frame_bytes))) {
        taken = filled;
        packet_set_length(taken, length);
    }
    if (taken) {
        struct timespec stamp;
        memcpy(&stamp, queue->slots[index].stamp + CMSG_LEN(0), sizeof stamp);
        taken->time_ns = stamp.tv_sec * NS_PER_S + stamp.tv_nsec;
    }
    arm(queue, index, empty ?: filled);
    return taken;
}

size_t rx_queue_read(struct rx_queue *queue, struct port_packet out[static PORTS_BATCH], bool *more)
{
    const int count = recvmmsg(queue->fd, queue->messages, queue->slot_count, MSG_DONTWAIT, NULL);
    for (int i = 0; i < count; i++)
        out[i] = (struct port_packet){take(queue, i), queue->slots[i].from.sll_ifindex};
    *more = count == (int)queue->slot_count;
    /* The kernel drops a frame whose offload it cannot describe, and tells only the reader. */
    if (count >= 0 || errno == EAGAIN)
        return MAX(count, 0);
    out[0] = (struct port_packet){0};
    *more = true;
    return 1;
}
