#include "run/snapshot.h"

#include "base/json.h"
#include "bench/protocol.h"
#include "kernel/modules.h"
#include "run/guest_needs.h"
#include "run/instrument.h"
#include "vm/mailbox.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Without these the guest could not say what it lacks. It checks the rest itself. */
static bool check_config(const struct kernel *kernel, const char *name, struct error *err)
{
    static const char *const essentials[] = {"CONFIG_BLK_DEV_INITRD", "CONFIG_BINFMT_ELF",
                                             "CONFIG_PRINTK",         "CONFIG_SERIAL_8250_CONSOLE",
                                             "CONFIG_FUTEX",          "CONFIG_VETH"};
    for (size_t i = 0; i < COUNT_OF(essentials); i++)
        if (kernel_lacks(kernel, essentials[i]))
            return fail(err, STATUS_UNSUPPORTED,
                        "%s: the kernel lacks %s; build it with kernel/required.config merged in",
                        name, essentials[i]);
    return true;
}

static bool add_modules(struct snapshot *snapshot, const struct guest_options *options,
                        const struct scenario *scenario, struct initramfs *initramfs,
                        struct error *err)
{
    AUTO(module_set) *modules = module_set_new(snapshot->kernel);
    if (!module_set_add_files(modules, options->modules, options->module_count, err))
        return false;
    for (size_t i = 0; i < options->module_count; i++)
        json_append_textf(snapshot->module_files, "%s crc32:%08" PRIx32,
                          basename(options->modules[i]), module_set_file_checksum(modules, i));
    json_auto_t *names = guest_needs_modules(scenario);
    const char *name;
    const json_t *unused;
    json_object_foreach (names, name, unused)
        if (!module_set_add(modules, name, err))
            return false;
    if (kernel_has_as_module(snapshot->kernel, "CONFIG_VETH") && !module_set_has(modules, "veth"))
        return fail(err, STATUS_UNSUPPORTED,
                    "%s: the kernel has CONFIG_VETH=m, but veth.ko was not found; build its "
                    "modules, or install or unpack those of %s",
                    options->kernel, snapshot->kernel->release);
    return module_set_write(modules, initramfs, err);
}

static bool finish_into(struct blob *archive, struct initramfs *initramfs, struct error *err)
{
    const int fd = initramfs_finish(initramfs, err);
    return fd >= 0 && blob_read_file(archive, descriptor_path(fd).text, err);
}

struct snapshot *snapshot_take(const struct guest_options *options, const struct scenario *scenario,
                               struct error *err)
{
    AUTO(snapshot) *snapshot = xcalloc(1, sizeof *snapshot);
    snapshot->module_files = json_array();
    snapshot->kernel = kernel_open(options->kernel, err);
    if (!snapshot->kernel || !check_config(snapshot->kernel, options->kernel, err))
        return NULL;
    AUTO(initramfs) *initramfs = initramfs_new(err);
    if (initramfs)
        snapshot->instrument = instrument_install(initramfs, scenario, options->counted_clock, err);
    const bool taken = snapshot->instrument &&
                       add_modules(snapshot, options, scenario, initramfs, err) &&
                       finish_into(&snapshot->archive, initramfs, err);
    return taken ? TAKE(snapshot) : NULL;
}

void snapshot_free(struct snapshot *snapshot)
{
    if (snapshot->kernel)
        kernel_free(snapshot->kernel);
    blob_clear(&snapshot->archive);
    json_decref(snapshot->instrument);
    json_decref(snapshot->module_files);
    free(snapshot);
}

static bool add_request(const json_t *request, struct initramfs *initramfs, struct error *err)
{
    AUTO_CLOSE int file = nameless_file(NULL, 0, err);
    AUTO_BLOB frame = {0};
    return file >= 0 && frame_send_json(file, FRAME_REQUEST, request, err) &&
           blob_read_file(&frame, descriptor_path(file).text, err) &&
           initramfs_add_file(initramfs, GUEST_REQUEST_FILE, frame.data, frame.length, err);
}

/* The kernel unpacks one archive after another. */
int snapshot_initramfs(const struct snapshot *snapshot, const json_t *request, struct error *err)
{
    AUTO(initramfs) *initramfs = initramfs_new(err);
    AUTO_BLOB both = {0};
    if (!initramfs || !add_request(request, initramfs, err) || !finish_into(&both, initramfs, err))
        return -1;
    blob_append(&both, snapshot->archive.data, snapshot->archive.length);
    return nameless_file(both.data, both.length, err);
}
