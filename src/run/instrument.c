#include "run/instrument.h"

#include "base/embed.h"
#include "base/json.h"
#include "base/process.h"
#include "kernel/unpack.h"
#include "run/guest_needs.h"
#include "vm/qemu.h"

#include <inttypes.h>
#include <string.h>

/* It is linked from the same objects as the agent of a local run, so it stands for that too. */
EMBED_FILE(guest_init, BUILD_DIR "/guest-init");
#define GUEST_INIT_BYTES ((size_t)(guest_init_end - guest_init))

static void put_part(json_t *instrument, const char *name, uint32_t checksum)
{
    AUTO_FREE char *text = xasprintf("crc32:%08" PRIx32, checksum);
    json_put_text(instrument, name, text);
}

static void put_file(void *instrument, const char *path, uint32_t checksum)
{
    put_part(instrument, strcmp(path, "/init") == 0 ? "agent" : basename(path), checksum);
}

json_t *instrument_of_host(const struct scenario *scenario)
{
    json_t *instrument = json_object();
    put_part(instrument, "agent", checksum_of(0, guest_init, GUEST_INIT_BYTES));
    for (enum flow_type type = 0; type < FLOW_TYPE_COUNT; type++) {
        const char *name = guest_needs_program(scenario, type);
        AUTO_FREE char *path = name ? process_find_program(name) : NULL;
        AUTO_BLOB program = {0};
        struct error ignored; /* the agent says why it cannot be run */
        if (path && blob_read_file(&program, path, &ignored))
            put_part(instrument, name, checksum_of(0, program.data, program.length));
    }
    return instrument;
}

json_t *instrument_install(struct initramfs *initramfs, const struct scenario *scenario,
                           bool counted_clock, struct error *err)
{
    if (!initramfs_add_program(initramfs, "/init", guest_init, GUEST_INIT_BYTES, err))
        return NULL;
    for (enum flow_type type = 0; type < FLOW_TYPE_COUNT; type++) {
        const char *name = guest_needs_program(scenario, type);
        if (name && !initramfs_add_installed(initramfs, name, err))
            return NULL;
    }
    json_t *instrument = json_object();
    initramfs_each_file(initramfs, put_file, instrument);
    put_part(instrument, "machine", qemu_machine_checksum());
    if (counted_clock)
        put_part(instrument, "plugin", qemu_plugin_checksum());
    return instrument;
}
