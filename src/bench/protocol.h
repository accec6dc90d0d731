/*
 * What passes between the parent and an agent, over any byte stream. A frame is "TCPB", the
 * protocol version (16 bits), its type (16 bits), its length (32 bits, all big-endian) and a body.
 *
 * An agent has its request (request.h) from the start.
 * It sends HELLO with its part of the report's environment. For each job in turn it sends
 * any number of PROGRESS ({"elapsed_s", "goodput_bps"}; never on the counted clock) and CAPTURE
 * (the next bytes of a pcap file) frames, then one RESULT, which is a report's
 * run. It ends with DONE, or at any point with ERROR: {"status", "text"}.
 */
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <stdint.h>

#define PROTOCOL_VERSION 1

enum frame_type {
    FRAME_REQUEST = 1,
    FRAME_HELLO,
    FRAME_PROGRESS,
    FRAME_CAPTURE,
    FRAME_RESULT,
    FRAME_DONE,
    FRAME_ERROR,
    /* Only between the two agents of a remote run; see remote/channel.h. */
    FRAME_STEP,
    FRAME_TAPE,
};

struct frame {
    enum frame_type type;
    const char *body; /* borrowed from the reader until its next call */
    size_t length;
};

/* Cuts a stream into frames. A zeroed struct is ready. */
struct frame_reader {
    char *data;
    size_t start, end, capacity;
};

enum frame_state {
    FRAME_READY,
    FRAME_INCOMPLETE,
    FRAME_BROKEN, /* err says why */
};

bool frame_send(int fd, enum frame_type type, const void *body, size_t length, struct error *err);
bool frame_send_json(int fd, enum frame_type type, const json_t *body, struct error *err);
/* Sends `failure` as an ERROR frame, if the stream still takes it. */
void frame_send_error(int fd, const struct error *failure);
/* The failure that such a frame's body tells of. */
void frame_take_error(const json_t *body, struct error *err);

void frame_reader_feed(struct frame_reader *reader, const void *data, size_t length);
enum frame_state frame_reader_next(struct frame_reader *reader, struct frame *out,
                                   struct error *err);
void frame_reader_clear(struct frame_reader *reader);

/* The body as a JSON object: a new reference. */
json_t *frame_json(const struct frame *frame, struct error *err);
