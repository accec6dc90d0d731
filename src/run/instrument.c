#include "run/instrument.h"

#include "base/embed.h"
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

static const char *checksum_text(struct arena *arena, uint32_t checksum)
{
    return arena_printf(arena, "crc32:%08" PRIx32, checksum);
}

static void put_part(struct arena *arena, struct named_texts *instrument, const char *name,
                     uint32_t checksum)
{
    *LIST_ADD(arena, instrument) =
        (struct named_text){arena_strdup(arena, name), checksum_text(arena, checksum)};
}

const char *instrument_agent(struct arena *arena)
{
    return checksum_text(arena, checksum_of(0, guest_init, GUEST_INIT_BYTES));
}

struct named_texts instrument_of_host(struct arena *arena, const struct scenario *scenario)
{
    struct named_texts instrument = {0};
    const unsigned types = guest_needs_programs(scenario);
    *LIST_ADD(arena, &instrument) = (struct named_text){"agent", instrument_agent(arena)};
    for (enum flow_type type = 0; type < FLOW_TYPE_COUNT; type++) {
        const char *name = workload_traits[type].program;
        AUTO_FREE char *path = types >> type & 1 ? process_find_program(name) : NULL;
        AUTO_BLOB program = {0};
        struct error ignored; /* the agent says why it cannot be run */
        if (path && blob_read_file(&program, path, &ignored))
            put_part(arena, &instrument, name, checksum_of(0, program.data, program.length));
    }
    return instrument;
}

bool guest_programs_read(struct arena *arena, struct guest_programs *out, unsigned types,
                         bool counted_clock, struct error *err)
{
    AUTO(initramfs) *initramfs = initramfs_new(err);
    if (!initramfs || !initramfs_add_program(initramfs, "/init", guest_init, GUEST_INIT_BYTES, err))
        return false;
    for (enum flow_type type = 0; type < FLOW_TYPE_COUNT; type++)
        if (types >> type & 1 &&
            !initramfs_add_installed(initramfs, workload_traits[type].program, err))
            return false;
    LIST_EACH (at, &initramfs->written)
        if (at->is_file)
            put_part(arena, &out->instrument,
                     strcmp(at->path, "/init") == 0 ? "agent" : basename(at->path), at->checksum);
    put_part(arena, &out->instrument, "machine", qemu_machine_checksum());
    if (counted_clock)
        put_part(arena, &out->instrument, "plugin", qemu_plugin_checksum());
    return initramfs_finish(initramfs, &out->archive, err) && arena_adopt(arena, out->archive.data);
}
