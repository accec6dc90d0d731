#include "bench/protocol.h"

#include "base/file.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC UINT32_C(0x54435042) /* "TCPB" */
#define MAX_BODY_BYTES (UINT32_C(512) << 20)

struct frame_header {
    uint32_t magic;
    uint16_t version, type;
    uint32_t length;
};

struct error_frame {
    uint32_t status;
    const char *text;
};

static CODEC(error_frame, FIELD(error_frame, status), FIELD(error_frame, text));
CODEC(job_progress, FIELD(job_progress, elapsed_s), FIELD(job_progress, goodput_bps));

bool frame_send(int fd, enum frame_type type, const void *body, size_t length, struct error *err)
{
    if (length > MAX_BODY_BYTES)
        return fail(err, STATUS_USAGE, "a message of %zu bytes is too large to send", length);
    const struct frame_header header = {htonl(MAGIC), htons(PROTOCOL_VERSION), htons(type),
                                        htonl((uint32_t)length)};
    if (!write_all(fd, &header, sizeof header) || !write_all(fd, body, length))
        return fail_errno(err, STATUS_INVALID, "cannot pass on a message");
    return true;
}

bool frame_encode(int fd, enum frame_type type, const struct codec *codec, const void *body,
                  struct error *err)
{
    json_auto_t *json = codec_encode(codec, body);
    AUTO_FREE char *text = json_dumps(json, JSON_COMPACT);
    if (!text)
        return fail(err, STATUS_INVALID, "cannot encode a message");
    return frame_send(fd, type, text, strlen(text), err);
}

void frame_send_error(int fd, const struct error *failure)
{
    struct error unheard;
    frame_encode(fd, FRAME_ERROR, &error_frame_codec,
                 &(struct error_frame){failure->status, failure->text}, &unheard);
}

void frame_take_error(const struct frame *frame, struct error *err)
{
    AUTO(arena) *arena = arena_new();
    const struct error_frame *sent = frame_decode(frame, arena, &error_frame_codec, err);
    if (sent)
        error_set(err, sent->status ? MIN(sent->status, STATUS_INVALID) : STATUS_INVALID, "%s",
                  sent->text);
}

void frame_reader_feed(struct frame_reader *reader, const void *data, size_t length)
{
    if (!length)
        return;
    if (reader->start) {
        reader->end -= reader->start;
        memmove(reader->data, reader->data + reader->start, reader->end);
        reader->start = 0;
    }
    reader->data = grow_array(reader->data, reader->end + length, &reader->capacity, 1);
    memcpy(reader->data + reader->end, data, length);
    reader->end += length;
}

static bool check_header(const struct frame_header *header, struct error *err)
{
    if (ntohl(header->magic) != MAGIC)
        return fail(err, STATUS_INVALID, "the other side does not speak tcpbench's protocol");
    if (ntohs(header->version) != PROTOCOL_VERSION)
        return fail(err, STATUS_UNSUPPORTED,
                    "the other side speaks protocol %u and this one %u; install the same release "
                    "of tcpbench on both",
                    ntohs(header->version), PROTOCOL_VERSION);
    if (ntohs(header->type) < FRAME_REQUEST || ntohs(header->type) >= FRAME_TYPE_END ||
        ntohl(header->length) > MAX_BODY_BYTES)
        return fail(err, STATUS_INVALID, "a damaged message arrived");
    return true;
}

enum frame_state frame_reader_next(struct frame_reader *reader, struct frame *out,
                                   struct error *err)
{
    struct frame_header header;
    const size_t available = reader->end - reader->start;
    if (available < sizeof header)
        return FRAME_INCOMPLETE;
    memcpy(&header, reader->data + reader->start, sizeof header);
    if (!check_header(&header, err))
        return FRAME_BROKEN;
    if (available - sizeof header < ntohl(header.length))
        return FRAME_INCOMPLETE;

    *out = (struct frame){ntohs(header.type), reader->data + reader->start + sizeof header,
                          ntohl(header.length)};
    reader->start += sizeof header + out->length;
    return FRAME_READY;
}

void frame_reader_clear(struct frame_reader *reader)
{
    free(reader->data);
    *reader = (struct frame_reader){0};
}

void *frame_decode(const struct frame *frame, struct arena *arena, const struct codec *codec,
                   struct error *err)
{
    json_auto_t *body = json_loadb(frame->body, frame->length, 0, NULL);
    if (json_is_object(body))
        return codec_decode(arena, codec, body, NULL);
    error_set(err, STATUS_INVALID, "a damaged message arrived");
    return NULL;
}
