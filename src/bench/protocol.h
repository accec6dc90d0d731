/*
 * What passes between the parent and an agent, over any byte stream. A frame is "TCPB", the
 * protocol version (16 bits), its type (16 bits), its length (32 bits, all big-endian) and a body.
 *
 * An agent has its request (request.h) from the start. It sends HELLO with its part of the report's
 * environment. For each job in turn it sends any number of PROGRESS (never on the counted clock),
 * CAPTURE (the next bytes of a pcap file) and SAMPLES (the next whole parts of the job's recording)
 * frames, and then one RESULT, with the rest of that recording. It ends with DONE, or at any point
 * with ERROR. HELLO, PROGRESS and ERROR are JSON.
 */
#pragma once

#include "base/blob.h"
#include "model/codec.h"

#define PROTOCOL_VERSION 2

enum frame_type {
    FRAME_REQUEST = 1,
    FRAME_HELLO,
    FRAME_PROGRESS,
    FRAME_CAPTURE,
    FRAME_SAMPLES,
    FRAME_RESULT,
    FRAME_DONE,
    FRAME_ERROR,
    /* Only between the two agents of a remote run; see remote/channel.h. */
    FRAME_GREETING,
    FRAME_ADDRESSES,
    FRAME_COOKIE,
    FRAME_PORTS,
    FRAME_CLOCK,
    FRAME_START,
    FRAME_FINISHED,
    FRAME_ENDED,
    FRAME_ALIVE,
    FRAME_TYPE_END,
};

struct job_progress {
    double elapsed_s;   /* from the start of the flows */
    double goodput_bps; /* since the frame before */
};

extern const struct codec job_progress_codec;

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
bool frame_encode(int fd, enum frame_type type, const struct codec *codec, const void *body,
                  struct error *err);
/* Sends `failure` as an ERROR frame, if the stream still takes it. */
void frame_send_error(int fd, const struct error *failure);
/* The failure that such a frame tells of. */
void frame_take_error(const struct frame *frame, struct error *err);

void frame_reader_feed(struct frame_reader *reader, const void *data, size_t length);
enum frame_state frame_reader_next(struct frame_reader *reader, struct frame *out,
                                   struct error *err);
void frame_reader_clear(struct frame_reader *reader);

/* The body of one that frame_encode sent, in the arena. */
void *frame_decode(const struct frame *frame, struct arena *arena, const struct codec *codec,
                   struct error *err);
