#include "remote/replay.h"

#include "analyze/diagnose/inference.h"
#include "base/clock.h"
#include "remote/half.h"

#include <math.h>
#include <stdlib.h>

/* What a shaper may let through at once. */
#define BURST_BYTES 32768
#define BURST_NS (20 * NS_PER_MS)

int64_t track_time_ns(const struct track *track, int64_t own_ns)
{
    return own_ns - (int64_t)(track->drift * (double)(own_ns + track->lead_ns));
}

/* A rate is bytes over time, so the times are those of the machine that counts the bytes. */
static uint32_t timekeeper(const struct trial *trial)
{
    const struct flow *flow = &trial->flows[0];
    return flow->ends[!flow_writer(flow->spec)].node;
}

static void put_end(struct flow_view *view, enum side side, const struct reading *reading)
{
    view->ends[side] = reading->socket;
    view->totals[side] = reading->totals;
    view->read_bytes[side] = reading->read_bytes;
    view->written_bytes[side] = reading->written_bytes;
    if (reading->connection)
        view->wants_to_write[side] = reading->wants_to_write ? TOGGLE_ON : TOGGLE_OFF;
    if (side == SIDE_SENDER) {
        view->connection = reading->connection;
        view->rtt_min_ns = reading->rtt_min_ns;
    }
}

static void put_ends(const struct trial *trial, uint32_t node, const struct reading *readings,
                     struct snapshot *snapshot)
{
    for (size_t i = 0; i < trial->plan.spec->flow_count; i++)
        put_end(&snapshot->flows[i], half_side(trial->flows[i].spec, node), &readings[i]);
}

bool replay_bounds(struct trial *trial, const struct track tracks[NODE_COUNT], int64_t *skew_ns,
                   struct error *err)
{
    const struct case_spec *spec = trial->plan.spec;
    int64_t begin_ns[NODE_COUNT] = {0};
    int64_t end_ns[NODE_COUNT] = {0};
    for (uint32_t node = 0; node < NODE_COUNT; node++) {
        const struct track *track = &tracks[node];
        AUTO_FREE struct reading *readings = xcalloc(spec->flow_count, sizeof *readings);
        size_t position = 0;
        do {
            if (!tape_play(track->tape, &position, readings, spec->flow_count))
                return fail(err, STATUS_INVALID, "the samples of %s are cut short",
                            spec->nodes[node].name);
            if (spec->warmup_ns && !begin_ns[node] && readings->time_ns >= spec->warmup_ns) {
                begin_ns[node] = track_time_ns(track, readings->time_ns);
                put_ends(trial, node, readings, &trial->begin);
            }
        } while (position < track->tape->length);
        end_ns[node] = track_time_ns(track, readings->time_ns);
        put_ends(trial, node, readings, &trial->end);
    }
    const uint32_t keeper = timekeeper(trial);
    trial->begin.time_ns = begin_ns[keeper];
    trial->end.time_ns = spec->finite ? MAX(end_ns[keeper], end_ns[!keeper]) : end_ns[keeper];
    *skew_ns = llabs(end_ns[keeper] - begin_ns[keeper] - (end_ns[!keeper] - begin_ns[!keeper]));
    return true;
}

struct player {
    const struct track *track;
    size_t position;
    struct reading *readings; /* for each flow */
    int64_t time_ns;          /* NEVER after the last */
};

static void advance(struct player *player, size_t flow_count)
{
    const bool more =
        tape_play(player->track->tape, &player->position, player->readings, flow_count);
    player->time_ns = more ? track_time_ns(player->track, player->readings->time_ns) : NEVER;
}

/* Only what left after the warm-up counts: the rest may have waited in a buffer at the far end. */
double replay_proven_rate_bps(const struct trial *trial, const struct track tracks[NODE_COUNT],
                              uint32_t node)
{
    const struct case_spec *spec = trial->plan.spec;
    AUTO_FREE struct reading *readings = xcalloc(spec->flow_count, sizeof *readings);
    struct player reader = {&tracks[!node], 0, readings};
    double rate_bps = 0;
    for (advance(&reader, spec->flow_count); reader.time_ns != NEVER;
         advance(&reader, spec->flow_count)) {
        double bytes = -BURST_BYTES;
        for (size_t i = 0; i < spec->flow_count; i++) {
            const enum side side = half_side(&spec->flows[i], node);
            const struct flow_view *begin = &trial->begin.flows[i];
            const double left =
                (double)begin->written_bytes[side] - (double)begin->ends[side].unsent_bytes;
            bytes += fmax((double)readings[i].read_bytes - left, 0);
        }
        if (reader.time_ns > spec->warmup_ns)
            rate_bps =
                fmax(rate_bps, 8 * bytes / seconds_of(reader.time_ns - spec->warmup_ns + BURST_NS));
    }
    return rate_bps;
}

/* When the flow began and finished, which the watches must not learn before their time. */
struct flow_times {
    int64_t started_ns, finished_ns;
};

struct replay {
    struct trial *trial;
    struct player players[NODE_COUNT];
    struct inference ways[NODE_COUNT]; /* from each node */
    struct flow_times *times;
    int64_t time_ns; /* of the latest pair */
};

/*
 * The two samples are never at quite one instant, and brief connections come and go between them.
 * The server's socket is missing in earnest only if the client's is older than a sample.
 */
static bool join_ends(const struct replay *replay, size_t index, struct flow_view *view)
{
    const struct flow_spec *spec = replay->trial->flows[index].spec;
    const struct reading *client = &replay->players[spec->from].readings[index];
    const struct reading *server = &replay->players[spec->to].readings[index];
    const bool fresh = client->connection != view->connection;
    *view = (struct flow_view){0};
    put_end(view, SIDE_SENDER, client);
    put_end(view, SIDE_RECEIVER, server);
    if (client->connection == server->connection)
        return true;
    view->ends[SIDE_RECEIVER] = (struct socket_sample){0};
    view->wants_to_write[SIDE_RECEIVER] = TOGGLE_UNSET;
    return !(fresh && client->socket.sent_bytes && !client->socket.in_flight_segments);
}

static void move_flow_on(const struct replay *replay, size_t index)
{
    struct flow *flow = &replay->trial->flows[index];
    const struct flow_times *times = &replay->times[index];
    const int64_t now_ns = flow->origin_ns + replay->time_ns;
    flow->started_ns = times->started_ns <= now_ns ? times->started_ns : 0;
    flow->finished_ns = times->finished_ns <= now_ns ? times->finished_ns : 0;
    flow->stopped = replay->time_ns >= flow->spec->stop_ns;
}

static void record_pair(struct replay *replay, int64_t time_ns)
{
    struct trial *trial = replay->trial;
    const struct case_spec *spec = trial->plan.spec;
    const bool measuring = time_ns > trial->begin.time_ns;
    if (measuring)
        trial->longest_delay_ns =
            MAX(trial->longest_delay_ns, time_ns - replay->time_ns - spec->sample_interval_ns);
    replay->time_ns = time_ns;

    struct traffic traffic[NODE_COUNT] = {0};
    AUTO_FREE bool *coherent = xcalloc(spec->flow_count, sizeof *coherent);
    for (size_t i = 0; i < spec->flow_count; i++) {
        struct flow_view *view = &trial->watches[i].view;
        const enum side side = flow_writer(&spec->flows[i]);
        const struct socket_sample reader_before = view->ends[!side];
        coherent[i] = join_ends(replay, i, view);
        traffic_add(&traffic[trial->flows[i].ends[side].node],
                    &(struct traffic_source){&view->ends[side], &view->ends[!side], &reader_before,
                                             flow_traits(&spec->flows[i])->request_response,
                                             spec->ipv6});
    }
    struct path_state paths[NODE_COUNT];
    bool cpu_saturated = false;
    for (uint32_t node = 0; node < NODE_COUNT; node++) {
        paths[node] = inference_observe(&replay->ways[node], time_ns, &traffic[node]);
        cpu_saturated |= replay->players[node].readings->cpu_saturated != 0;
    }
    for (size_t i = 0; i < spec->flow_count; i++) {
        const uint32_t node = trial->flows[i].ends[flow_writer(&spec->flows[i])].node;
        move_flow_on(replay, i);
        if (coherent[i])
            flow_watch_record(&trial->watches[i], time_ns, measuring, paths[node], cpu_saturated);
    }
}

/* A sample that the other machine missed, or took too late, is passed over. */
static void play(struct replay *replay)
{
    struct trial *trial = replay->trial;
    const struct case_spec *spec = trial->plan.spec;
    const int64_t tolerance_ns = MAX(spec->sample_interval_ns / 2, NS_PER_MS / 2);
    struct player *keeper = &replay->players[timekeeper(trial)];
    struct player *other = &replay->players[!timekeeper(trial)];
    advance(keeper, spec->flow_count);
    advance(other, spec->flow_count);
    while (keeper->time_ns != NEVER && other->time_ns != NEVER) {
        const int64_t ahead_ns = other->time_ns - keeper->time_ns;
        if (llabs(ahead_ns) <= tolerance_ns)
            record_pair(replay, keeper->time_ns);
        if (ahead_ns >= -tolerance_ns)
            advance(keeper, spec->flow_count);
        if (ahead_ns <= tolerance_ns)
            advance(other, spec->flow_count);
    }
    if (!spec->finite)
        trial->longest_delay_ns =
            MAX(trial->longest_delay_ns,
                trial->end.time_ns - replay->time_ns - spec->sample_interval_ns);
}

void replay_samples(struct trial *trial, const struct track tracks[NODE_COUNT])
{
    const struct case_spec *spec = trial->plan.spec;
    AUTO_FREE struct reading *readings = xcalloc(NODE_COUNT * spec->flow_count, sizeof *readings);
    AUTO_FREE struct flow_times *times = xcalloc(spec->flow_count, sizeof *times);
    struct replay replay = {.trial = trial, .times = times};
    for (uint32_t node = 0; node < NODE_COUNT; node++) {
        replay.players[node] =
            (struct player){&tracks[node], 0, readings + node * spec->flow_count};
        replay.ways[node].stated_rate_bps = (double)spec->links[node].rate_bps;
    }
    for (size_t i = 0; i < spec->flow_count; i++)
        times[i] = (struct flow_times){trial->flows[i].started_ns, trial->flows[i].finished_ns};
    play(&replay);
    for (size_t i = 0; i < spec->flow_count; i++) {
        trial->flows[i].started_ns = times[i].started_ns;
        trial->flows[i].finished_ns = times[i].finished_ns;
    }
}
