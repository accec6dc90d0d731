#include "bench/protocol.h"

#include "base/file.h"

#include <arpa/inet.h>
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

void frame_send_error(int fd, enum frame_type type, const struct error *failure)
{
    struct error unheard;
    frame_encode(fd, type, &error_frame_codec,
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

bool frames_take(struct blob *input, frame_visitor *visit, void *context, struct error *err)
{
    struct frame_header header;
    size_t at = 0;
    while (input->length - at >= sizeof header) {
        memcpy(&header, input->data + at, sizeof header);
        if (!check_header(&header, err))
            return false;
        const struct frame frame = {ntohs(header.type), input->data + at + sizeof header,
                                    ntohl(header.length)};
        if (input->length - at - sizeof header < frame.length)
            break;
        if (!visit(context, &frame, err))
            return false;
        at += sizeof header + frame.length;
    }
    input->length -= at;
    if (at)
        memmove(input->data, input->data + at, input->length + 1); /* with the blob's NUL */
    return true;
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
