#include "run/followed.h"

#include "analyze/replay/counters.h"
#include "base/clock.h"
#include "base/json.h"
#include "bench/diag.h"
#include "bench/machine.h"
#include "bench/tcpinfo.h"
#include "topo/network.h"

#include <math.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

/* At once; more would hold the sampling up. The others still have their packets. */
#define MAX_SAMPLED 256
/* With fewer samples of data on the move, shares of time are too coarse. */
#define ENOUGH_SAMPLES 100
/* A connection that has turned this often, or carried this little, is a conversation. */
#define CONVERSATION_TURNS 4
#define CONVERSATION_BYTES 16384

struct pair {
    struct pair *prev, *next;
    int client_node;
    uint16_t ports[SIDE_COUNT];
    struct sockaddr_storage addresses[SIDE_COUNT];
    int64_t syn_ns; /* on the packets' clock */

    struct classifier classifier;
    struct observation idle; /* the latest of a pause, held back until the pause ends */
    uint32_t idle_samples, busy_samples, turns;
    enum side writer;
    struct socket_sample open[SIDE_COUNT]; /* the latest that showed a socket */
};

struct followed {
    const struct case_spec *spec;
    struct diag *diags[2];
    bool sends_dsack[2];
    struct pair *live, *ended;
    uint32_t live_count;
    uint32_t streaming[2]; /* connections with data on each link, at the last sample */
    int64_t origin_ns;
};

struct followed *followed_create(const struct case_spec *spec)
{
    struct followed *followed = xcalloc(1, sizeof(*followed));
    *followed = (struct followed){.spec = spec, .origin_ns = NEVER};
    return followed;
}

static void end_pair(struct followed *followed, struct pair *pair)
{
    DL_DELETE(followed->live, pair);
    followed->live_count--;
    if (pair->busy_samples >= ENOUGH_SAMPLES) {
        DL_APPEND(followed->ended, pair);
    } else {
        classifier_clear(&pair->classifier);
        free(pair);
    }
}

void followed_free(struct followed *followed)
{
    struct pair *pair, *next;
    DL_CONCAT(followed->ended, followed->live);
    DL_FOREACH_SAFE (followed->ended, pair, next) {
        classifier_clear(&pair->classifier);
        free(pair);
    }
    for (int node = 0; node < 2; node++)
        if (followed->diags[node])
            diag_free(followed->diags[node]);
    free(followed);
}

bool followed_open_node(struct followed *followed, int node, struct error *err)
{
    followed->sends_dsack[node] = machine_sends_dsack();
    return tcpinfo_check(err) && (followed->diags[node] = diag_open(err));
}

static bool is_far_host(const struct tcp_endpoint *end)
{
    struct sockaddr_storage far;
    network_address(1, end->family, 0, &far);
    if (end->family == AF_INET)
        return memcmp(end->address, &((struct sockaddr_in *)&far)->sin_addr, 4) == 0;
    return memcmp(end->address, &((struct sockaddr_in6 *)&far)->sin6_addr, 16) == 0;
}

bool followed_notice(struct followed *followed, const struct segment *segment)
{
    const bool from_far = is_far_host(&segment->from);
    if (!from_far && !is_far_host(&segment->to))
        return false;
    if (followed->origin_ns == NEVER)
        followed->origin_ns = segment->time_ns;
    if ((segment->flags & (SEGMENT_SYN | SEGMENT_ACK)) != SEGMENT_SYN ||
        followed->live_count == MAX_SAMPLED)
        return true;
    struct pair *pair;
    DL_FOREACH (followed->live, pair)
        if (pair->client_node == from_far && pair->ports[SIDE_SENDER] == segment->from.port &&
            pair->ports[SIDE_RECEIVER] == segment->to.port)
            return true;
    pair = xcalloc(1, sizeof(*pair));
    *pair = (struct pair){.client_node = from_far,
                          .ports = {segment->from.port, segment->to.port},
                          .syn_ns = segment->time_ns,
                          .classifier.counting = true};
    for (enum side side = 0; side < SIDE_COUNT; side++)
        network_address(from_far ^ side, segment->from.family, pair->ports[side],
                        &pair->addresses[side]);
    DL_APPEND(followed->live, pair);
    followed->live_count++;
    return true;
}

static bool is_travelling(const struct socket_sample *socket)
{
    return socket->in_flight_segments || socket->unsent_bytes;
}

static void classify(struct pair *pair, struct observation *now)
{
    bool busy = false;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct socket_sample *socket = &now->ends[side];
        const bool wrote = socket->sent_bytes > pair->open[side].sent_bytes;
        busy |= wrote || is_travelling(socket) || socket->unread_bytes > 1;
        if (wrote && pair->writer != side) {
            pair->writer = side;
            pair->turns++;
        }
        if (socket->mss_bytes)
            pair->open[side] = *socket;
    }
    now->exchanges = pair->turns >= CONVERSATION_TURNS ||
                     pair->open[0].sent_bytes + pair->open[1].sent_bytes < CONVERSATION_BYTES;
    /* A pause counts only once data follows it, as with packets. */
    if (!busy && ++pair->idle_samples > 2) {
        pair->idle = *now;
        return;
    }
    if (busy && pair->idle_samples > 2)
        classifier_observe(&pair->classifier, &pair->idle);
    if (busy)
        pair->idle_samples = 0;
    pair->busy_samples += busy;
    classifier_observe(&pair->classifier, now);
}

static enum side main_writer(const struct pair *pair)
{
    return pair->open[SIDE_RECEIVER].sent_bytes > pair->open[SIDE_SENDER].sent_bytes;
}

static uint32_t data_link(const struct followed *followed, const struct pair *pair)
{
    return followed->spec->links[0].from != (pair->client_node ^ main_writer(pair));
}

bool followed_sample(struct followed *followed, const struct link_replay *links, bool *busy,
                     struct error *err)
{
    struct path_state ways[2];
    for (uint32_t link = 0; link < 2; link++) {
        ways[link] = link_replay_state(links, link);
        ways[link].flows = followed->streaming[link];
        followed->streaming[link] = 0;
    }
    *busy = false;
    struct pair *pair, *next;
    DL_FOREACH_SAFE (followed->live, pair, next) {
        const uint32_t link = data_link(followed, pair);
        struct observation now = {.time_ns = clock_read_ns(CLOCK_REALTIME) - pair->syn_ns,
                                  .connection = 1,
                                  .path = path_with_way_back(ways[link], ways[!link])};
        for (enum side side = 0; side < SIDE_COUNT; side++)
            if (!diag_sample(followed->diags[pair->client_node ^ side], &pair->addresses[side],
                             &pair->addresses[!side], &now.ends[side], &(bool){false}, err))
                return false;
        const bool travelling = is_travelling(&now.ends[0]) || is_travelling(&now.ends[1]);
        followed->streaming[link] += travelling;
        *busy |= travelling;
        /* An end that has closed shows nothing more, and the other alone would mislead. */
        if (now.ends[SIDE_SENDER].phase == SOCKET_CONNECTING ||
            (now.ends[SIDE_SENDER].mss_bytes &&
             (now.ends[SIDE_RECEIVER].mss_bytes || !pair->open[SIDE_RECEIVER].mss_bytes)))
            classify(pair, &now);
        else if (!travelling)
            end_pair(followed, pair);
    }
    return true;
}

static json_t *diagnose_pair(const struct followed *followed, struct pair *pair, bool dropped,
                             const json_t *connection)
{
    const enum side side = main_writer(pair);
    const struct socket_sample *writer = &pair->open[side];
    const uint32_t link = data_link(followed, pair);
    const struct link_spec *way = &followed->spec->links[link];

    struct evidence evidence = evidence_none();
    classifier_finish(&pair->classifier, &evidence);
    evidence.goodput_bps = json_get_figure(connection, "goodput_bps");
    /* Under a schedule the least RTT may be long past, and would mislead the advice. */
    if (!way->step_count)
        evidence.rtt_min_s = json_get_figure(connection, "rtt_min_s");
    evidence.rtt_median_s = json_get_figure(connection, "rtt_median_s");
    if (!link_spec_rate_varies(way) && (way->rate_bps || way->policer_rate_bps))
        evidence.ceiling_bps = ceiling_of_link(
            followed->spec, link, way->rate_bps ? (double)way->rate_bps : INFINITY, writer);
    evidence.sndbuf_bytes = writer->sndbuf_bytes;
    evidence.source = SOURCE_PACKETS; /* as there, there is no warm-up to lengthen */
    evidence.retransmits = (double)writer->totals.retransmits - writer->totals.spurious_retransmits;
    evidence.loss_rate = socket_totals_loss(&(struct socket_totals){0}, &writer->totals);
    evidence.loss_is_bound = !writer->sack || !followed->sends_dsack[way->to];
    if (!dropped) {
        classifier_rule_out_loss(&pair->classifier);
        evidence.needless_retransmits = (double)writer->totals.retransmits;
    }
    return diagnosis_json(&pair->classifier.tally, &evidence);
}

static struct pair *find_pair(const struct followed *followed, const json_t *connection)
{
    const double ports = json_get_figure(json_object_get(connection, "sender"), "port") +
                         json_get_figure(json_object_get(connection, "receiver"), "port");
    struct pair *pair;
    DL_FOREACH (followed->ended, pair)
        if (ports == pair->ports[0] + pair->ports[1] &&
            json_get_figure(connection, "start_s") ==
                seconds_of(pair->syn_ns - followed->origin_ns))
            break;
    return pair;
}

void followed_diagnose(struct followed *followed, bool dropped, json_t *connections)
{
    while (followed->live)
        end_pair(followed, followed->live);
    size_t i;
    json_t *connection;
    json_array_foreach (connections, i, connection) {
        struct pair *pair = find_pair(followed, connection);
        const bool sampled = pair && tally_leader(&pair->classifier.tally) != CAUSE_UNKNOWN;
        if (sampled)
            json_object_set_new(connection, "diagnosis",
                                diagnose_pair(followed, pair, dropped, connection));
        json_put_text(connection, "diagnosed_from", sampled ? "sockets" : "packets");
    }
}
