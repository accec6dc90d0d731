/* The transport to an agent in a guest. Each connection is a boot of its own. */
#include "base/clock.h"
#include "base/json.h"
#include "run/guest_needs.h"
#include "run/snapshot.h"
#include "vm/probe.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct guest_transport {
    struct transport base;
    struct guest_options options;
    struct qemu qemu;
    struct snapshot *snapshot;
    enum qemu_mode mode;
    bool kvm_untried;
};

struct guest_connection {
    struct connection base;
    struct guest_transport *transport;
    struct vm *vm;
};

/* Before Linux 6.6 netem takes no seed, so its losses follow the machine's. */
static uint64_t first_seed(const json_t *request)
{
    const json_t *job = json_array_get(json_object_get(request, "jobs"), 0);
    return (uint64_t)json_integer_value(json_object_get(job, "seed"));
}

static struct vm *boot(struct guest_transport *guest, const struct transport_request *request,
                       struct error *err)
{
    AUTO_CLOSE int initramfs = snapshot_initramfs(guest->snapshot, request->request, err);
    AUTO_FREE char *parameters = guest_needs_boot_parameters(request);
    AUTO_FREE char *append = xasprintf("%s%s", parameters, guest->options.append ?: "");
    struct vm_options options = {
        .qemu = &guest->qemu,
        .kernel = guest->snapshot->kernel,
        .initramfs = initramfs,
        .machine = {guest->mode, guest->options.cpu_speed_hz, first_seed(request->request),
                    guest_needs_memory_bytes(request), append},
        .longest_silence_ns = request->longest_job_ns,
    };
    if (options.initramfs < 0)
        return NULL;
    if (guest->kvm_untried) {
        guest->kvm_untried = false;
        options.machine.mode = guest->mode = probe_kvm(&options) ? QEMU_KVM : QEMU_EMULATED;
    }
    return vm_start(&options, err);
}

static struct connection *connect_guest(struct transport *transport,
                                        const struct transport_request *request, struct error *err)
{
    struct guest_transport *guest = (struct guest_transport *)transport;
    struct vm *vm = boot(guest, request, err);
    if (!vm)
        return NULL;
    struct guest_connection *connection = xcalloc(1, sizeof *connection);
    *connection = (struct guest_connection){{vm_output(vm)}, guest, vm};
    return &connection->base;
}

/* A guest may be silent for long and be well. The vm keeps its own watch, and ends the stream. */
static bool watch_guest(struct connection *connection, struct error *err)
{
    (void)connection;
    (void)err;
    return true;
}

static json_t *array_at(json_t *object, const char *key)
{
    if (!json_is_array(json_object_get(object, key)))
        json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

/* What sets this guest apart from others of the same kernel build. */
static void describe_additions(const struct guest_transport *guest, json_t *environment)
{
    if (guest->options.append)
        json_put_text(environment, "kernel_arguments", guest->options.append);
    if (guest->options.module_count)
        json_object_set(environment, "kernel_modules", guest->snapshot->module_files);
}

static void amend_environment(struct connection *connection, json_t *environment)
{
    const struct guest_transport *guest = ((struct guest_connection *)connection)->transport;
    const bool counted = guest->mode == QEMU_COUNTED;
    describe_additions(guest, environment);
    json_put_text(environment, "qemu", guest->qemu.version);
    json_put_text(environment, "accelerator", guest->mode == QEMU_KVM ? "kvm" : "tcg");
    json_put_text(environment, "clock", counted ? "counted" : "real");
    json_put_figure(environment, "cpu_speed_hz",
                    counted ? (double)guest->options.cpu_speed_hz : NAN);
    if (counted) {
        json_t *excludes = array_at(environment, "cpu_excludes");
        json_append_textf(excludes, "cache misses, branch misses and slow instructions, since "
                                    "each instruction takes the same time");
        json_append_textf(excludes, "lock contention, since there is one CPU");
    }
}

static bool add_profile(const struct guest_connection *connection, json_t *run, struct error *err)
{
    json_t *profile = vm_take_profile(connection->vm);
    if (!profile)
        return fail(err, STATUS_INVALID, "the guest sent a result without marking its interval");
    json_object_set_new(run, "profile", profile);

    json_t *metrics = json_object_get(run, "metrics");
    /* As in the sender's figure, writes that ran ahead of the deliveries belong to later bytes. */
    const double ahead_ns = json_get_figure(run, "write_ahead_cpu_ns");
    const double total_ns = json_get_figure(profile, "instructions") * NS_PER_S /
                                (double)connection->transport->options.cpu_speed_hz -
                            (isnan(ahead_ns) ? 0 : ahead_ns);
    const double delivered_kib = json_get_figure(metrics, "delivered_bytes") / 1024;
    if (delivered_kib > 0) {
        json_put_figure(metrics, "total_cpu_ns_per_kib", total_ns / delivered_kib);
        json_object_del(json_object_get(run, "absent"), "total_cpu_ns_per_kib");
    } else if (json_object_get(metrics, "total_cpu_ns_per_kib")) {
        json_put_text(json_object_get(run, "absent"), "total_cpu_ns_per_kib",
                      "nothing was delivered");
    }
    return true;
}

static bool amend_run(struct connection *base, json_t *run, struct error *err)
{
    const struct guest_connection *connection = (struct guest_connection *)base;
    if (connection->transport->mode == QEMU_COUNTED && !vm_syncs_clock(connection->vm))
        connection->transport->base.may_not_repeat = true;
    if (*vm_boot_warning(connection->vm))
        json_append_textf(array_at(run, "notes"), "The kernel complained while it booted: %s",
                          vm_boot_warning(connection->vm));
    if (connection->transport->mode == QEMU_EMULATED)
        json_append_textf(array_at(run, "notes"),
                          "No guest boots under KVM here, so the CPU was emulated: it is many "
                          "times slower than this machine's, and its figures are the emulator's.");
    return connection->transport->mode != QEMU_COUNTED || add_profile(connection, run, err);
}

/* A kernel is blamed for not booting only once QEMU has shown that it can boot anything. */
static bool name_the_culprit(const struct guest_transport *guest, const struct vm *vm,
                             struct error *err)
{
    bool unused;
    if (vm_end_of(vm) == VM_QEMU_FAILED ||
        (vm_end_of(vm) == VM_DID_NOT_BOOT && !probe_qemu(&guest->qemu, guest->mode, &unused, err)))
        return false;
    return fail_in(err, "%s", guest->options.kernel);
}

static bool disconnect_guest(struct connection *connection, bool abandoned, struct error *err)
{
    const struct guest_transport *guest = ((struct guest_connection *)connection)->transport;
    AUTO(vm) *vm = ((struct guest_connection *)connection)->vm;
    free(connection);
    int status = 0;
    if (!abandoned && !vm_finish(vm, &status, err))
        return name_the_culprit(guest, vm, err);
    if (!WIFSIGNALED(status))
        return true;
    if (WTERMSIG(status) == SIGILL && guest->mode != QEMU_KVM)
        return vm_fail_for_instructions(&guest->qemu, err);
    return fail(err, STATUS_INVALID, "%s: the agent in the guest died: %s", guest->options.kernel,
                strsignal(WTERMSIG(status)));
}

static void free_guest(struct transport *transport)
{
    snapshot_free(((struct guest_transport *)transport)->snapshot);
    free(transport);
}

static const struct transport_ops guest_ops = {
    .connect = connect_guest,
    .watch = watch_guest,
    .amend_environment = amend_environment,
    .amend_run = amend_run,
    .disconnect = disconnect_guest,
    .free = free_guest,
};

struct transport *transport_guest(const struct guest_options *options,
                                  const struct scenario *scenario, struct error *err)
{
    const enum qemu_mode mode = options->counted_clock ? QEMU_COUNTED : QEMU_EMULATED;
    struct qemu qemu;
    if (options->counted_clock && !qemu_check_speed(options->cpu_speed_hz, err))
        return NULL;
    AUTO(snapshot) *snapshot = snapshot_take(options, scenario, err);
    if (!snapshot || !qemu_find(&qemu, err) || !qemu_check_version(&qemu, mode, err))
        return NULL;
    struct guest_transport *guest = xcalloc(1, sizeof *guest);
    *guest = (struct guest_transport){
        .base = {&guest_ops, options->counted_clock, .instrument = snapshot->instrument},
        .options = *options,
        .qemu = qemu,
        .mode = mode,
        .kvm_untried = !options->counted_clock && access("/dev/kvm", R_OK | W_OK) == 0,
    };
    guest->snapshot = TAKE(snapshot);
    return &guest->base;
}
