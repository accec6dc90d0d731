#include "run/instrument.h"

#include "base/embed.h"
#include "base/json.h"
#include "base/process.h"
#include "kernel/unpack.h"
#include "run/guest_needs.h"
#include "vm/initramfs.h"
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
    const unsigned types = guest_needs_programs(scenario);
    put_part(instrument, "agent", checksum_of(0, guest_init, GUEST_INIT_BYTES));
    for (enum flow_type type = 0; type < FLOW_TYPE_COUNT; type++) {
        const char *name = workload_traits[type].program;
        AUTO_FREE char *path = types >> type & 1 ? process_find_program(name) : NULL;
        AUTO_BLOB program = {0};
        struct error ignored; /* the agent says why it cannot be run */
        if (path && blob_read_file(&program, path, &ignored))
            put_part(instrument, name, checksum_of(0, program.data, program.length));
    }
    return instrument;
}

bool guest_programs_read(struct guest_programs *out, unsigned types, bool counted_clock,
                         struct error *err)
{
    AUTO(initramfs) *initramfs = initramfs_new(err);
    if (!initramfs || !initramfs_add_program(initramfs, "/init", guest_init, GUEST_INIT_BYTES, err))
        return false;
    for (enum flow_type type = 0; type < FLOW_TYPE_COUNT; type++)
        if (types >> type & 1 &&
            !initramfs_add_installed(initramfs, workload_traits[type].program, err))
            return false;
    out->instrument = json_object();
    initramfs_each_file(initramfs, put_file, out->instrument);
    put_part(out->instrument, "machine", qemu_machine_checksum());
    if (counted_clock)
        put_part(out->instrument, "plugin", qemu_plugin_checksum());
    return initramfs_finish(initramfs, &out->archive, err);
}

void guest_programs_clear(struct guest_programs *programs)
{
    blob_clear(&programs->archive);
    json_decref(programs->instrument);
}
