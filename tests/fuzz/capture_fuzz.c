/* All that `analyze` reads: pcap, pcapng, tcpdump's text and iperf3's JSON. */
#include "fuzz.h"

#include "capture/capture.h"

#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err = {0};
    const struct fuzz_file file = fuzz_file(data, size);
    const struct tracker_options options = {.max_connections = 16, .plots = true};
    AUTO(arena) *arena = arena_new();
    struct analysis *analysis = capture_analyze(arena, file.path, &options, &err);
    close(file.fd);
    if (analysis)
        fuzz_render(&(struct document){DOCUMENT_ANALYSIS, .analysis = analysis});
    else
        fuzz_require_refusal(&err);
    return 0;
}
