#include "fuzz.h"

#include "capture/read/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = fuzz_text(data, size);
    if (!text)
        return 0;
    struct error err = {0};
    const struct tracker_options options = {.max_connections = 16, .plots = true};
    AUTO(arena) *arena = arena_new();
    if (!tcpdump_read(arena, NEW(arena, analysis), text, &options, &err))
        fuzz_require_refusal(&err);
    return 0;
}
