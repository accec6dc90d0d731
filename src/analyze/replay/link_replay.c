#include "analyze/replay/link_replay.h"

#include "base/clock.h"
#include "link/schedule.h"
#include "scenario/route.h"

#include <stdlib.h>
#include <string.h>

static const enum series_column columns[] = {SERIES_TIME_S, SERIES_BACKLOG_BYTES};
static const struct series_layout layout = {columns, COUNT_OF(columns), 1, 1};

/* A window arrives in bursts, and a slow link in whole packets: average over several of each. */
static void cross(struct link_replay *replay, const struct routes *routes, size_t flow,
                  uint32_t from, uint32_t to, bool with_data)
{
    const struct route_summary path = routes_summarize(routes, from, to);
    const int64_t packet_ns = path.rate_bps > 0 ? (int64_t)(8e9 * path.mtu / path.rate_bps) : 0;
    struct crossing *crossing = &replay->crossings[flow];
    for (uint32_t link; (link = routes_next_link(routes, from, to)) != NO_LINK;) {
        struct link_history *history = &replay->links[link];
        from = replay->spec->links[link].to;
        history->users++;
        if (!history->sampled)
            continue;
        crossing->links =
            grow_array(crossing->links, crossing->count, &crossing->capacity, sizeof link);
        crossing->links[crossing->count++] = link;
        history->flows += with_data;
        const int64_t span_ns = MAX(2 * path.rtt_ns, 60 * packet_ns);
        history->load.span_ns = MAX(history->load.span_ns, span_ns);
        history->recent_load.span_ns = MAX(history->recent_load.span_ns, 20 * packet_ns);
    }
}

struct link_replay *link_replay_create(const struct case_spec *spec)
{
    struct link_replay *replay = xcalloc(1, sizeof *replay);
    replay->spec = spec;
    replay->links = xcalloc(spec->link_count, sizeof *replay->links);
    replay->crossings = xcalloc(spec->flow_count, sizeof *replay->crossings);
    for (size_t i = 0; i < spec->link_count; i++) {
        const struct link_spec *link = &spec->links[i];
        replay->links[i] = (struct link_history){
            .sampled = link_is_sampled(link),
            .load.span_ns = 30 * NS_PER_MS,
            .recent_load.span_ns = 5 * NS_PER_MS,
            .series = {.layout = &layout, .limit = spec->link_count > 16 ? 256 : 2048},
        };
    }
    AUTO(routes) *routes = routes_create(spec);
    for (size_t i = 0; i < spec->flow_count; i++) {
        const struct flow_spec *flow = &spec->flows[i];
        const bool loads = !flow_traits(flow)->echo;
        const uint32_t writer = flow_node(flow, flow_writer(flow));
        const uint32_t reader = flow_node(flow, !flow_writer(flow));
        cross(replay, routes, i, writer, reader, loads);
        replay->crossings[i].with_data = replay->crossings[i].count;
        cross(replay, routes, i, reader, writer, false);
    }
    return replay;
}

void link_replay_free(struct link_replay *replay)
{
    for (size_t i = 0; i < replay->spec->link_count; i++)
        series_clear(&replay->links[i].series);
    for (size_t i = 0; i < replay->spec->flow_count; i++)
        free(replay->crossings[i].links);
    free(replay->links);
    free(replay->crossings);
    free(replay);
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

void link_replay_add(struct link_replay *replay, const struct link_stats *stats, int64_t time_ns,
                     bool measuring)
{
    const int64_t elapsed_ns = MAX(time_ns - replay->last_ns, 1);
    replay->last_ns = time_ns;
    for (uint32_t i = 0; i < replay->spec->link_count; i++) {
        struct link_history *history = &replay->links[i];
        const struct link_stats now = stats[i];
        if (!history->sampled)
            continue;
        const double carried = (double)(now.bytes - history->last.bytes);
        const double capacity = now.capacity_bytes - history->last.capacity_bytes;
        const struct link_spec *spec = &replay->spec->links[i];
        if (time_ns > 0) {
            /* A link that offers nothing and has nothing waiting is down, which is not full. */
            const bool down = capacity == 0 && !now.backlog_bytes && !spec->trace_count;
            const double offered =
                down ? mean_capacity_bps(&history->load) / 8 * seconds_of(elapsed_ns) : capacity;
            fade(&history->load, elapsed_ns, carried, offered);
            fade(&history->recent_load, elapsed_ns, carried, offered);
        }
        series_add(&history->series, (double[]){seconds_of(time_ns), (double)now.backlog_bytes});
        if (measuring) {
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

struct path_state link_replay_state(const struct link_replay *replay, uint32_t link)
{
    const struct link_history *history = &replay->links[link];
    const double mtu = replay->spec->links[link].mtu;
    return (struct path_state){
        .utilization = utilization(&history->load),
        .recent_utilization = utilization(&history->recent_load),
        .capacity_bps = mean_capacity_bps(&history->load) * (mtu - 52) / (mtu + 14),
        .backlogged = history->last.backlog_bytes >= (uint64_t)mtu / 2,
        .flows = history->flows,
    };
}

struct path_state link_replay_path(const struct link_replay *replay, size_t flow)
{
    const struct crossing *crossing = &replay->crossings[flow];
    struct path_state fullest = {0};
    for (size_t i = 0; i < crossing->count; i++) {
        const struct path_state state = link_replay_state(replay, crossing->links[i]);
        if (i >= crossing->with_data)
            fullest = path_with_way_back(fullest, state);
        else if (i == 0 || state.utilization > fullest.utilization)
            fullest = state;
    }
    return fullest;
}

bool link_replay_is_alone(const struct link_replay *replay, size_t flow)
{
    const struct crossing *crossing = &replay->crossings[flow];
    for (size_t i = 0; i < crossing->with_data; i++)
        if (replay->links[crossing->links[i]].flows > 1)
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
