#include "bench/link_watch.h"

#include "base/clock.h"
#include "bench/flow.h"
#include "link/schedule.h"
#include "scenario/route.h"

#include <stdlib.h>
#include <string.h>

static const char *const columns[] = {"time_s", "backlog_bytes"};
static const struct series_layout layout = {columns, COUNT_OF(columns), 1, 1};

/* A window arrives in bursts, and a slow link in whole packets: average over several of each. */
static void cross(struct link_watch *watch, const struct routes *routes, size_t flow, uint32_t from,
                  uint32_t to, bool with_data)
{
    const struct route_summary path = routes_summarize(routes, from, to);
    const int64_t packet_ns = path.rate_bps > 0 ? (int64_t)(8e9 * path.mtu / path.rate_bps) : 0;
    struct crossing *crossing = &watch->crossings[flow];
    for (uint32_t link; (link = routes_next_link(routes, from, to)) != NO_LINK;) {
        struct link_record *record = &watch->links[link];
        from = watch->spec->links[link].to;
        record->users++;
        if (!record->shaped)
            continue;
        crossing->links =
            grow_array(crossing->links, crossing->count, &crossing->capacity, sizeof link);
        crossing->links[crossing->count++] = link;
        record->flows += with_data;
        const int64_t span_ns = MAX(2 * path.rtt_ns, 60 * packet_ns);
        record->load.span_ns = MAX(record->load.span_ns, span_ns);
        record->recent_load.span_ns = MAX(record->recent_load.span_ns, 20 * packet_ns);
    }
}

struct link_watch *link_watch_create(const struct case_spec *spec)
{
    struct link_watch *watch = xcalloc(1, sizeof *watch);
    watch->spec = spec;
    watch->links = xcalloc(spec->link_count, sizeof *watch->links);
    watch->crossings = xcalloc(spec->flow_count, sizeof *watch->crossings);
    for (size_t i = 0; i < spec->link_count; i++) {
        const struct link_spec *link = &spec->links[i];
        watch->links[i] = (struct link_record){
            .shaped = link->rate_bps || link->trace_count || link->queue_bytes,
            .load.span_ns = 30 * NS_PER_MS,
            .recent_load.span_ns = 5 * NS_PER_MS,
            .series = {.layout = &layout, .limit = spec->link_count > 16 ? 256 : 2048},
        };
    }
    AUTO(routes) *routes = routes_create(spec);
    for (size_t i = 0; i < spec->flow_count; i++) {
        const struct flow_spec *flow = &spec->flows[i];
        const bool loads = !flow_traits(flow)->echo;
        const bool forward = flow_writer(flow) == SIDE_SENDER;
        const uint32_t writer = forward ? flow->from : flow->to;
        const uint32_t reader = forward ? flow->to : flow->from;
        cross(watch, routes, i, writer, reader, loads);
        watch->crossings[i].with_data = watch->crossings[i].count;
        cross(watch, routes, i, reader, writer, false);
    }
    return watch;
}

void link_watch_free(struct link_watch *watch)
{
    for (size_t i = 0; i < watch->spec->link_count; i++)
        series_clear(&watch->links[i].series);
    for (size_t i = 0; i < watch->spec->flow_count; i++)
        free(watch->crossings[i].links);
    free(watch->links);
    free(watch->crossings);
    free(watch);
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

static void follow_queue(struct link_record *record, const struct link_stats *now, int64_t time_ns)
{
    if (now->backlog_bytes && now->bytes < record->marked_bytes)
        return;
    record->cleared_ns = now->backlog_bytes ? record->marked_ns : time_ns;
    record->marked_ns = time_ns;
    record->marked_bytes = now->bytes + now->backlog_bytes;
}

static double largest_packet_bytes(const struct link_spec *link)
{
    return link->offload ? OFFLOAD_BYTES : link->mtu + ETHERNET_HEADER_BYTES;
}

/* A packet counts all at once, so each backlog may seem short by the one that is being sent. */
static void add_shortfall(struct link_record *record, const struct link_spec *link, double bytes)
{
    record->withheld_bytes -= MAX(record->shortfall_bytes - largest_packet_bytes(link), 0);
    record->shortfall_bytes += bytes;
    record->withheld_bytes += MAX(record->shortfall_bytes - largest_packet_bytes(link), 0);
}

bool link_watch_sample(struct link_watch *watch, struct network *network, int64_t time_ns,
                       bool measuring, struct error *err)
{
    const int64_t elapsed_ns = MAX(time_ns - watch->last_ns, 1);
    watch->last_ns = time_ns;
    for (uint32_t i = 0; i < watch->spec->link_count; i++) {
        struct link_record *record = &watch->links[i];
        struct link_stats now;
        if (!record->shaped)
            continue;
        if (!network_link_stats(network, i, &now, err))
            return false;
        const double carried = (double)(now.bytes - record->last.bytes);
        const double capacity = now.capacity_bytes - record->last.capacity_bytes;
        const struct link_spec *spec = &watch->spec->links[i];
        follow_queue(record, &now, time_ns);
        if (time_ns > 0) {
            /* A link that offers nothing and has nothing waiting is down, which is not full. */
            const bool down = capacity == 0 && !now.backlog_bytes && !spec->trace_count;
            const double offered =
                down ? mean_capacity_bps(&record->load) / 8 * seconds_of(elapsed_ns) : capacity;
            fade(&record->load, elapsed_ns, carried, offered);
            fade(&record->recent_load, elapsed_ns, carried, offered);
        }
        series_add(&record->series, (double[]){seconds_of(time_ns), (double)now.backlog_bytes});
        if (measuring) {
            record->max_backlog_bytes = MAX(record->max_backlog_bytes, now.backlog_bytes);
            /* A FIFO that dropped was full, even if only between two samples. */
            if (now.queue_drops > record->last.queue_drops && strcmp(spec->qdisc, "fifo") == 0)
                record->max_backlog_bytes = MAX(record->max_backlog_bytes, spec->queue_bytes);
            if ((double)record->last.backlog_bytes > capacity && now.backlog_bytes)
                add_shortfall(record, spec, capacity - carried);
            else
                record->shortfall_bytes = 0;
        }
        record->last = now;
    }
    return true;
}

struct path_state link_watch_state(const struct link_watch *watch, uint32_t link)
{
    const struct link_record *record = &watch->links[link];
    const double mtu = watch->spec->links[link].mtu;
    return (struct path_state){
        .utilization = utilization(&record->load),
        .recent_utilization = utilization(&record->recent_load),
        .capacity_bps = mean_capacity_bps(&record->load) * (mtu - 52) / (mtu + 14),
        .backlogged = record->last.backlog_bytes >= (uint64_t)mtu / 2,
        .flows = record->flows,
    };
}

struct path_state link_watch_path(const struct link_watch *watch, size_t flow)
{
    const struct crossing *crossing = &watch->crossings[flow];
    struct path_state fullest = {0};
    for (size_t i = 0; i < crossing->count; i++) {
        const struct path_state state = link_watch_state(watch, crossing->links[i]);
        if (i >= crossing->with_data)
            fullest = path_with_way_back(fullest, state);
        else if (i == 0 || state.utilization > fullest.utilization)
            fullest = state;
    }
    return fullest;
}

bool link_watch_is_alone(const struct link_watch *watch, size_t flow)
{
    const struct crossing *crossing = &watch->crossings[flow];
    for (size_t i = 0; i < crossing->with_data; i++)
        if (watch->links[crossing->links[i]].flows > 1)
            return false;
    return true;
}

struct path_state path_with_way_back(struct path_state there, struct path_state back)
{
    back.way_back = true;
    return !back.flows && back.utilization > there.utilization ? back : there;
}

double link_watch_grain_bytes(const struct link_spec *link, double rate_bps)
{
    return 2 * largest_packet_bytes(link) +
           rate_bps / 8 * seconds_of(link->slot_ns + 5 * NS_PER_MS);
}
