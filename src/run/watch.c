#include "run/watch.h"

#include "analyze/replay/counters.h"
#include "analyze/replay/link_replay.h"
#include "analyze/replay/selfcheck.h"
#include "base/clock.h"
#include "base/format.h"
#include "base/json.h"
#include "bench/machine.h"
#include "bench/tap.h"
#include "capture/tcp/tracker.h"
#include "run/followed.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#define LINK_TYPE_ETHERNET 1
#define QUIET_SAMPLES 3

struct watch {
    const struct exec_request *request;
    struct network *network;
    struct tap *tap;
    struct arena *arena;
    struct analysis *analysis;
    struct tracker *tracker;
    struct followed *followed;
    struct link_replay *links;
    struct link_health health;
    int64_t start_ns;
    uint32_t quiet_samples;
    bool dropped; /* a link or a host may have lost a packet */
};

static bool open_nodes(struct watch *watch, struct error *err)
{
    for (int node = 1; node >= 0; node--)
        if (!network_enter(watch->network, node, err) ||
            !followed_open_node(watch->followed, node, err))
            return false;
    return (watch->tap = tap_open(-1, err));
}

static bool sample_links(struct link_replay *links, struct network *network, int64_t time_ns,
                         bool measuring, struct error *err)
{
    struct link_stats stats[2] = {0};
    for (uint32_t i = 0; i < 2; i++)
        if (links->links[i].sampled && !network_link_stats(network, i, &stats[i], err))
            return false;
    link_replay_add(links, stats, time_ns, measuring);
    return true;
}

struct watch *watch_create(const struct exec_request *request, struct network *network,
                           struct error *err)
{
    AUTO(watch) *watch = xcalloc(1, sizeof(*watch));
    watch->request = request;
    watch->network = network;
    watch->arena = arena_new();
    watch->analysis = NEW(watch->arena, analysis);
    watch->tracker =
        tracker_create(watch->arena, watch->analysis,
                       &(struct tracker_options){.max_connections = request->max_connections,
                                                 .plots = request->plots});
    watch->followed = followed_create(request->spec);
    watch->links = link_replay_create(request->spec);
    if (!open_nodes(watch, err) || !network_health(network, &watch->health, err))
        return NULL;
    watch->start_ns = clock_now_ns();
    network_start(network, watch->start_ns);
    return sample_links(watch->links, network, 0, false, err) ? TAKE(watch) : NULL;
}

void watch_free(struct watch *watch)
{
    if (watch->tap)
        tap_free(watch->tap);
    tracker_free(watch->tracker);
    arena_free(watch->arena);
    followed_free(watch->followed);
    link_replay_free(watch->links);
    free(watch);
}

static void take_packet(void *context, const struct tap_packet *packet)
{
    struct watch *watch = context;
    const struct captured_frame frame = {packet->time_ns, packet->bytes, packet->captured_bytes,
                                         packet->wire_bytes, LINK_TYPE_ETHERNET};
    struct segment segment;
    if (decode_frame(&frame, &segment) != DECODED_TCP)
        tracker_add_segment(watch->tracker, NULL);
    else if (followed_notice(watch->followed, &segment))
        tracker_add_segment(watch->tracker, &segment);
}

bool watch_sample(struct watch *watch, struct error *err)
{
    tap_visit(watch->tap, take_packet, watch);
    if (!sample_links(watch->links, watch->network, clock_now_ns() - watch->start_ns, true, err))
        return false;
    bool busy;
    if (!followed_sample(watch->followed, watch->links, &busy, err))
        return false;
    watch->quiet_samples = busy ? 0 : MIN(watch->quiet_samples + 1, QUIET_SAMPLES);
    return true;
}

bool watch_is_quiet(const struct watch *watch)
{
    return watch->quiet_samples == QUIET_SAMPLES;
}

static bool count_pressures(struct watch *watch, struct bench_health *vitals, struct error *err)
{
    for (int node = 0; node < 2; node++) {
        AUTO_FREE char *now =
            network_enter(watch->network, node, err) ? machine_read_counters(err) : NULL;
        if (!now)
            return false;
        vitals->memory_pressures += counters_memory_pressures("", now);
        watch->dropped |= counters_show_drops(now);
    }
    return true;
}

/* A shell may idle for hours, so a link is judged by the time in which it had work. */
static void take_link_vitals(struct watch *watch, struct bench_health *vitals)
{
    for (size_t i = 0; i < watch->request->spec->link_count; i++) {
        const struct link_spec *link = &watch->request->spec->links[i];
        const struct link_history *record = &watch->links->links[i];
        const double rate_bps = link_spec_mean_rate_bps(link);
        const double grain = link_count_error_bytes(link, rate_bps);
        struct link_stats stats = {0};
        network_link_stats(watch->network, i, &stats, &(struct error){0});
        watch->dropped |= link_stats_drops(&stats) || link_spec_hides_drops(link);
        const double carried_bps = 8 * (double)stats.bytes / vitals->measured_s;
        if (carried_bps > vitals->carried_bps) {
            vitals->carried_bps = carried_bps;
            vitals->rate_bps = rate_bps;
        }
        vitals->withheld_share =
            fmax(vitals->withheld_share,
                 (record->withheld_bytes - grain) / ((double)stats.bytes + record->withheld_bytes));
        vitals->rtt_s += seconds_of(link->delay_ns);
    }
}

static bool check_bench(struct watch *watch, json_t *problems, struct error *err)
{
    struct bench_health vitals = {.emulated = true,
                                  .cpu_count = sysconf(_SC_NPROCESSORS_ONLN),
                                  .measured_s = seconds_of(clock_now_ns() - watch->start_ns),
                                  .before = watch->health};
    if (!network_health(watch->network, &vitals.after, err) ||
        !count_pressures(watch, &vitals, err))
        return false;
    take_link_vitals(watch, &vitals);
    AUTO(arena) *arena = arena_new();
    struct run run = {0};
    selfcheck(&vitals, arena, &run);
    LIST_EACH (problem, &run.problems)
        json_append_textf(problems, "%s", *problem);
    return true;
}

json_t *watch_finish(struct watch *watch, struct error *err)
{
    json_auto_t *problems = json_array();
    if (!check_bench(watch, problems, err))
        return NULL;
    tap_visit(watch->tap, take_packet, watch);
    struct texts *warnings = &watch->analysis->warnings;
    for (size_t i = 0; i < json_array_size(problems); i++)
        texts_addf(watch->arena, warnings, "the figures cannot be trusted: %s",
                   json_string_value(json_array_get(problems, i)));
    const uint64_t missed = tap_missed(watch->tap);
    if (missed)
        texts_addf(watch->arena, warnings, "%s packets came too fast to be counted",
                   format_count(missed).text);

    watch->analysis->source.name = watch->request->command[0] ?: "shell";
    watch->analysis->source.kind = INPUT_EXEC;
    tracker_finish(watch->tracker);
    json_t *analysis = ENCODE(analysis, watch->analysis);
    json_t *source = json_object_get(analysis, "source");
    json_put_text(source, "engine", link_engine_name(watch->request->engine));
    json_object_set_new(analysis, "valid", json_boolean(!json_array_size(problems)));
    followed_diagnose(watch->followed, watch->dropped, json_object_get(analysis, "connections"));
    return analysis;
}
