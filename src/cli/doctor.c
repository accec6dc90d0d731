/* What this machine can do, found by trying each thing in a short run. */
#include "base/format.h"
#include "base/json.h"
#include "cli/measuring.h"
#include "vm/probe.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct doctor_options {
    bool quick;
    const char *kernel;
};

static const struct option_row rows[] = {
    {"quick", 0, OPTION_FLAG, offsetof(struct doctor_options, quick), NULL,
     "skip the search for the relay's highest rates"},
    {"kernel", 0, OPTION_TEXT, offsetof(struct doctor_options, kernel), "KERNEL",
     "also boot this under QEMU, and run a scenario in it"},
    {0},
};

PRINTF_LIKE(3, 4) static void finding(bool good, const char *subject, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    printf("%-4s %-20s ", good ? "yes" : "no", subject);
    vprintf(format, args);
    putchar('\n');
    fflush(stdout);
    va_end(args);
}

/* A run's setting: on this machine's kernel where `kernel` is NULL. */
struct venue {
    const char *kernel, *engine;
};

static const json_t *first_run(const json_t *report)
{
    const json_t *first = json_array_get(json_object_get(report, "cases"), 0);
    return json_array_get(json_object_get(first, "runs"), 0);
}

/* The report of a run with these settings, which end with NULL: a new reference. */
static json_t *try_run(struct venue venue, const char *const *sets, struct error *err)
{
    struct measure_options options = {.kernels = {{venue.kernel}, venue.kernel != NULL},
                                      .engine = venue.engine};
    while (*sets)
        options.sets.items[options.sets.count++] = *sets++;
    AUTO(scenario_list) *scenarios = measuring_load((const char *[]){NULL}, 1, &options, err);
    struct transport *transport = scenarios ? measuring_transport(scenarios, &options, err) : NULL;
    AUTO(runner) *runner =
        measuring_runner(transport, (struct plan_options){scenarios}, &options, err);
    if (!runner || !runner_run_round(runner, err))
        return NULL;
    enum status status;
    struct error unjudged;
    return results_report(runner->results, 0, NULL, &status, &unjudged);
}

static json_t *try_briefly(struct venue venue, const char *extra, struct error *err)
{
    const char *const sets[] = {"path.rate=10Mbit", "path.rtt=2ms", "warmup=0",
                                "duration=50ms",    extra,          NULL};
    json_auto_t *report = try_run(venue, sets, err);
    const json_t *run = first_run(report);
    /* On the real clock a busy machine may invalidate so short a run, which says nothing of the
     * next. */
    const bool valid = json_get_flag(run, "valid");
    if (report && !valid && venue.kernel)
        error_set(err, STATUS_UNSUPPORTED, "the run was invalid: %s",
                  json_string_value(json_array_get(json_object_get(run, "problems"), 0)) ?: "");
    else if (valid && !(json_get_figure(json_object_get(run, "metrics"), "delivered_bytes") > 0))
        error_set(err, STATUS_UNSUPPORTED, "the network was built, but carried no data");
    else
        return TAKE(report);
    return NULL;
}

static void show_cpu_method(const char *subject, const json_t *report)
{
    const json_t *environment = json_object_get(report, "environment");
    const char *method = json_get_text(environment, "cpu_method");
    const char *missing =
        json_string_value(json_array_get(json_object_get(environment, "cpu_excludes"), 0));
    if (strcmp(method, "none") == 0)
        finding(
            false, subject, "%s",
            json_get_text(json_object_get(first_run(report), "absent"), "sender_cpu_ns_per_ack"));
    else
        finding(true, subject, "%s, which excludes %s%s", method, missing,
                strcmp(method, "bpf-trace") == 0
                    ? ""
                    : "; root on a kernel with BPF tracing sees those too");
}

static void show_attempt(const char *subject, const char *engine, const char *extra,
                         const char *use)
{
    struct error err;
    json_auto_t *report = try_briefly((struct venue){.engine = engine}, extra, &err);
    finding(report != NULL, subject, "%s", report ? use : err.text);
}

/* A machine's noise may upset one try, so a rate is given up only after two. */
static bool relay_holds(double rate_bps, bool offload)
{
    AUTO_FREE char *rate = xasprintf("path.rate=%.0fbit", rate_bps);
    const char *const sets[] = {rate,
                                offload ? "path.offload=true" : "path.offload=false",
                                "path.rtt=4ms",
                                "path.queue=4bdp",
                                "sysctl.net.ipv4.tcp_rmem=4096 131072 33554432",
                                "sysctl.net.ipv4.tcp_wmem=4096 16384 33554432",
                                "warmup=500ms",
                                "duration=700ms",
                                NULL};
    for (int attempt = 0; attempt < 2; attempt++) {
        struct error err;
        json_auto_t *report = try_run((struct venue){.engine = "relay"}, sets, &err);
        const json_t *metrics = json_object_get(first_run(report), "metrics");
        if (json_get_flag(first_run(report), "valid") &&
            json_get_figure(metrics, "goodput_bps") >=
                0.99 * json_get_figure(metrics, "ceiling_bps"))
            return true;
    }
    return false;
}

static void show_highest_rate(bool offload)
{
    static const double ladder[] = {1e8, 2.5e8, 5e8, 1e9, 2.5e9, 5e9, 1e10, 2.5e10};
    size_t held = 0;
    size_t beyond = COUNT_OF(ladder);
    while (held < beyond) {
        const size_t middle = (held + beyond) / 2;
        if (relay_holds(ladder[middle], offload))
            held = middle + 1;
        else
            beyond = middle;
    }
    const char *subject = offload ? "relay, offloaded" : "relay, wire-sized";
    if (!held)
        finding(false, subject,
                "it does not hold %s just now; stop other work, or use --kernel, "
                "whose clock a busy machine cannot disturb",
                format_rate(ladder[0]).text);
    else if (held == COUNT_OF(ladder))
        finding(true, subject, "holds %s to 1%%", format_rate(ladder[held - 1]).text);
    else
        finding(true, subject, "holds %s to 1%%, but not %s%s", format_rate(ladder[held - 1]).text,
                format_rate(ladder[held]).text, offload ? "" : "; for more, set path.offload");
}

static bool show_host(void)
{
    struct error err;
    json_auto_t *report = try_briefly((struct venue){0}, NULL, &err);
    if (!report) {
        finding(false, "namespaces", "%s", err.text);
        return false;
    }
    finding(true, "namespaces", "Linux %s runs scenarios",
            json_get_text(json_object_get(report, "environment"), "kernel"));
    show_attempt("netem", "netem", NULL, "the default engine");
    show_attempt("relay", "relay", NULL, "the engine where netem is missing or cannot do a thing");
    show_cpu_method("CPU accounting", report);
    show_attempt("BBR", NULL, "flows.0.cc=bbr", "for flows with \"cc\": \"bbr\"");
    show_attempt("iperf3", NULL, "flows.0.type=iperf3", "for flows with \"type\": \"iperf3\"");
    show_attempt("large buffers", NULL, "flows.0.receiver.rcvbuf=32MiB",
                 "an rcvbuf of 32 MiB is granted");
    return true;
}

static bool show_qemu(void)
{
    struct qemu qemu;
    struct error err;
    bool syncs_clock;
    if (!qemu_find(&qemu, true, &err) || !probe_qemu(&qemu, QEMU_COUNTED, &syncs_clock, &err)) {
        finding(false, "QEMU", "%s", err.text);
        return false;
    }
    finding(true, "QEMU", "%s boots with the plugin, for --kernel", qemu.version);
    if (!syncs_clock)
        finding(false, "exact repeats",
                "this QEMU does not export icount_update, so one run is made twice, and the report "
                "says if they differ; one built with --enable-modules exports it");
    return true;
}

static bool show_guest(const char *kernel, struct error *err)
{
    json_auto_t *report = try_briefly((struct venue){.kernel = kernel}, NULL, err);
    if (!report) {
        finding(false, "guest", "%s", err->text);
        return fail(err, err->status == STATUS_USAGE ? STATUS_USAGE : STATUS_UNSUPPORTED,
                    "scenarios cannot run in a guest of %s", kernel);
    }
    const json_t *environment = json_object_get(report, "environment");
    finding(true, "guest", "Linux %s boots and runs scenarios, with the engine %s",
            json_get_text(environment, "kernel"), json_get_text(environment, "engine"));
    show_cpu_method("guest CPU accounting", report);
    return true;
}

static int run(const void *given, char *const *operands, struct error *err)
{
    (void)operands;
    const struct doctor_options *options = given;
    const bool host_works = show_host();
    const bool qemu_works = show_qemu();
    if (options->kernel && !qemu_works) {
        error_set(err, STATUS_UNSUPPORTED, "--kernel needs a QEMU that works");
        return err->status;
    }
    if (options->kernel && !show_guest(options->kernel, err))
        return err->status;
    if (!host_works && !options->kernel) {
        error_set(err, STATUS_UNSUPPORTED,
                  "scenarios can run here only in a guest, with --kernel%s",
                  qemu_works ? "" : ", once QEMU works");
        return err->status;
    }
    if (host_works && !options->quick) {
        show_highest_rate(false);
        show_highest_rate(true);
    }
    return STATUS_OK;
}

const struct command command_doctor = {
    .name = "doctor",
    .summary = "say what this machine can do, and how to fix each gap",
    .usage = "doctor [--quick] [--kernel KERNEL]",
    .examples =
        "tcpbench doctor\nsudo tcpbench doctor --quick\ntcpbench doctor --quick --kernel ./linux",
    .groups = {{rows, 0}},
    .options_size = sizeof(struct doctor_options),
    .run = run,
};
