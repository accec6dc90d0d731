/* What a guest sends: the same bytes as frames, a recording, its console and its symbols. */
#include "fuzz.h"

#include "bench/protocol.h"
#include "kernel/symbols.h"
#include "model/recording.h"
#include "vm/console.h"

#include <string.h>

#define PIECE_BYTES 37 /* so that headers and lines straddle the reads */

static bool take_frame(void *context, const struct frame *frame, struct error *err)
{
    (void)context;
    frame_take_error(frame, err);
    return true;
}

static void read_frames(const uint8_t *data, size_t size)
{
    struct error err;
    AUTO_BLOB input = {0};
    for (size_t at = 0; at < size; at += PIECE_BYTES) {
        blob_append(&input, data + at, MIN(PIECE_BYTES, size - at));
        if (!frames_take(&input, take_frame, NULL, &err))
            return;
    }
}

/* After a sound setup, which chance would not find. */
static void read_recording(const uint8_t *data, size_t size)
{
    static const struct case_spec spec = {.node_count = 2, .link_count = 2, .flow_count = 1};
    AUTO(recording) *recording = recording_create(&spec);
    AUTO_BLOB bytes = {0};
    recording_write(recording, RECORDING_SETUP, &bytes);
    blob_append(&bytes, size ? (const char *)data : "", size);
    struct recording_input input = {bytes.data, bytes.length};
    enum recording_part part;
    struct error err;
    while (recording_read(recording, &input, &part, &err))
        REQUIRE(input.data + input.length == bytes.data + bytes.length && input.length <= size);
}

static void read_console(const uint8_t *data, size_t size)
{
    struct error err = {0};
    struct console console = {0};
    for (size_t at = 0; at < size; at += PIECE_BYTES)
        console_feed(&console, (const char *)data + at, MIN(PIECE_BYTES, size - at));
    if (console.fault == CONSOLE_NO_FAULT)
        console_quote(&console, &err);
    else
        console_fail(&console, &err);
    REQUIRE(!strchr(err.text, '\033'));
}

static void read_symbols(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xasprintf("%.*s", (int)size, size ? (const char *)data : "");
    AUTO(arena) *arena = arena_new();
    const struct symbols *symbols = symbols_parse(arena, text);
    for (size_t i = 0; i < symbols->count; i++) {
        const struct symbol *found = symbols_find(symbols, symbols->items[i].address);
        REQUIRE(!found || found->address <= symbols->items[i].address);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_frames(data, size);
    read_recording(data, size);
    read_console(data, size);
    read_symbols(data, size);
    return 0;
}
