#include "fuzz.h"

#include "capture/read/tcpdump.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = fuzz_text(data, size);
    if (!text)
        return 0;
    struct error err = {0};
    const struct tracker_options options = {.max_connections = 16, .plots = true};
    AUTO(tracker) *tracker = tracker_create(&options);
    if (tcpdump_read_all(text, tracker, &err))
        json_decref(tracker_finish(tracker, "input", "tcpdump-text"));
    else
        fuzz_require_refusal(&err);
    return 0;
}
