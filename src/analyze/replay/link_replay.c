#include "analyze/replay/state.h"

#include "link/schedule.h"

#include <string.h>

/* A window arrives in bursts, and a slow link in whole packets: average over several of each. */
static void cross(struct replay *replay, uint32_t from, uint32_t to, bool with_data)
{
    const struct route_summary path = routes_summarize(replay->routes, from, to);
    const int64_t packet_ns = path.rate_bps > 0 ? (int64_t)(8e9 * path.mtu / path.rate_bps) : 0;
    const int64_t span_ns = MAX(2 * path.rtt_ns, 60 * packet_ns);
    ROUTE_FOREACH (replay->routes, &replay->spec, from, to, link) {
        struct link_history *history = &replay->links[link];
        history->users++;
        history->flows += with_data && link_is_sampled(&replay->spec.links[link]);
        history->load.span_ns = MAX(history->load.span_ns, span_ns);
        history->recent_load.span_ns = MAX(history->recent_load.span_ns, 20 * packet_ns);
    }
}

void link_replay_init(struct replay *replay)
{
    static const struct series_layout layout = {SERIES_BACKLOG_BYTES, SERIES_BACKLOG_BYTES,
                                                SERIES_BACKLOG_BYTES, SERIES_BACKLOG_BYTES};
    const struct case_spec *spec = &replay->spec;
    replay->links = arena_alloc(replay->arena, spec->link_count, sizeof *replay->links);
    for (size_t i = 0; i < spec->link_count; i++)
        replay->links[i] = (struct link_history){
            .load.span_ns = 30 * NS_PER_MS,
            .recent_load.span_ns = 5 * NS_PER_MS,
            .series = series_new(replay->arena, layout, spec->link_count > 16 ? 256 : 2048),
        };
    for (const struct flow_spec *flow = spec->flows; flow < spec->flows + spec->flow_count;
         flow++) {
        cross(replay, writing_node(flow), reading_node(flow), !flow_traits(flow)->echo);
        cross(replay, reading_node(flow), writing_node(flow), false);
    }
}

static void fade(struct fading_load *load, int64_t elapsed_ns, double carried, double capacity)
{
    const double kept = (double)load->span_ns / (double)(load->span_ns + elapsed_ns);
    load->carried_bytes = kept * load->carried_bytes + carried;
    load->capacity_bytes = kept * load->capacity_bytes + capacity;
    load->time_s = kept * load->time_s + seconds_of(elapsed_ns);
}

static double mean_capacity_bps(const struct fading_load *load)
{
    return load->time_s > 0 ? 8 * load->capacity_bytes / load->time_s : 0;
}

static double utilization(const struct fading_load *load)
{
    return load->capacity_bytes > 0 ? load->carried_bytes / load->capacity_bytes : 0;
}

static double largest_packet_bytes(const struct link_spec *link)
{
    return link->offload ? OFFLOAD_BYTES : link->mtu + ETHERNET_HEADER_BYTES;
}

/* A packet counts all at once, so each backlog may seem short by the one that is being sent. */
static void add_shortfall(struct link_history *history, const struct link_spec *link, double bytes)
{
    history->withheld_bytes -= MAX(history->shortfall_bytes - largest_packet_bytes(link), 0);
    history->shortfall_bytes += bytes;
    history->withheld_bytes += MAX(history->shortfall_bytes - largest_packet_bytes(link), 0);
}

void link_replay_add(struct replay *replay, const struct sample *sample)
{
    const int64_t elapsed_ns = MAX(sample->time_ns - replay->sampled_ns, 1);
    /* A shell may idle for hours. */
    const bool at_work =
        !replay->spec.flows->command || replay->streaming[0] || replay->streaming[1];
    for (uint32_t i = 0; i < replay->spec.link_count; i++) {
        const struct link_spec *spec = &replay->spec.links[i];
        struct link_history *history = &replay->links[i];
        const struct link_stats now = sample->links[i];
        if (!link_is_sampled(spec))
            continue;
        const double carried = (double)(now.bytes - history->last.bytes);
        const double capacity = now.capacity_bytes - history->last.capacity_bytes;
        if (sample->time_ns > 0) {
            /* A link that offers nothing and has nothing waiting is down, which is not full. */
            const bool down = capacity == 0 && !now.backlog_bytes && !spec->trace_count;
            const double offered =
                down ? mean_capacity_bps(&history->load) / 8 * seconds_of(elapsed_ns) : capacity;
            fade(&history->load, elapsed_ns, carried, offered);
            fade(&history->recent_load, elapsed_ns, carried, offered);
        }
        series_add(
            &history->series,
            (double[SERIES_COLUMN_COUNT]){
                seconds_of(sample->time_ns), [SERIES_BACKLOG_BYTES] = (double)now.backlog_bytes});
        if (sample->measuring && at_work) {
            history->busy.carried_bytes += carried;
            history->busy.capacity_bytes += capacity;
            history->busy.queued_byte_s += (double)now.backlog_bytes * seconds_of(elapsed_ns);
        }
        if (sample->measuring) {
            history->max_backlog_bytes = MAX(history->max_backlog_bytes, now.backlog_bytes);
            /* A FIFO that dropped was full, even if only between two samples. */
            if (now.queue_drops > history->last.queue_drops && strcmp(spec->qdisc, "fifo") == 0)
                history->max_backlog_bytes = MAX(history->max_backlog_bytes, spec->queue_bytes);
            if ((double)history->last.backlog_bytes > capacity && now.backlog_bytes)
                add_shortfall(history, spec, capacity - carried);
            else
                history->shortfall_bytes = 0;
        }
        history->last = now;
    }
}

struct path_state link_replay_state(const struct replay *replay, uint32_t link)
{
    const struct link_history *history = &replay->links[link];
    const double mtu = replay->spec.links[link].mtu;
    return (struct path_state){
        .utilization = utilization(&history->load),
        .recent_utilization = utilization(&history->recent_load),
        .capacity_bps = mean_capacity_bps(&history->load) * (mtu - 52) / (mtu + 14),
        .backlogged = history->last.backlog_bytes >= (uint64_t)mtu / 2,
        .flows = history->flows,
    };
}

struct path_state link_replay_path(const struct replay *replay, const struct flow_spec *flow)
{
    struct path_state fullest = {0};
    size_t shaped = 0;
    DATA_LINKS_FOREACH (replay, flow, link) {
        const struct path_state state = link_replay_state(replay, link);
        if (link_is_sampled(&replay->spec.links[link]) &&
            (!shaped++ || state.utilization > fullest.utilization))
            fullest = state;
    }
    ROUTE_FOREACH (replay->routes, &replay->spec, reading_node(flow), writing_node(flow), link)
        fullest = path_with_way_back(fullest, link_replay_state(replay, link));
    return fullest;
}

bool link_replay_is_alone(const struct replay *replay, const struct flow_spec *flow)
{
    DATA_LINKS_FOREACH (replay, flow, link)
        if (replay->links[link].flows > 1)
            return false;
    return true;
}

struct path_state path_with_way_back(struct path_state there, struct path_state back)
{
    back.way_back = true;
    return !back.flows && back.utilization > there.utilization ? back : there;
}

double link_count_error_bytes(const struct link_spec *link, double rate_bps)
{
    return 2 * largest_packet_bytes(link) +
           rate_bps / 8 * seconds_of(link->slot_ns + 5 * NS_PER_MS);
}
