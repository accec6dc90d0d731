/* Two bytes of link type, one of how much the capture cut off, and a frame. */
#include "fuzz.h"

#include "capture/read/decode.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 3)
        return 0;
    const struct captured_frame frame = {.bytes = data + 3,
                                         .captured_bytes = size - 3,
                                         .wire_bytes = size - 3 + 8 * data[2],
                                         .link_type = (uint32_t)(data[0] & 1) << 8 | data[1]};
    struct segment segment;
    if (decode_frame(&frame, &segment) == DECODED_TCP)
        REQUIRE(segment.from.family == segment.to.family && segment.from.port <= UINT16_MAX);
    return 0;
}
