/*
 * One case, resolved: nodes, directed links and flows, with every default filled in and every
 * quantity a number. This is all that the layers below know of a scenario.
 */
#pragma once

#include "base/arena.h"
#include "scenario/workload.h"

#include <stdint.h>

#define NAME_SIZE 64
#define CC_NAME_SIZE 16
#define MAX_WRITES 64
#define ETHERNET_HEADER_BYTES 14

struct setting {
    const char *name, *value;
};

struct node_spec {
    char name[NAME_SIZE];
    bool router;
    struct setting *sysctls; /* allow-listed; the scenario's and then the host's own, in order */
    size_t sysctl_count;
    uint32_t initcwnd, initrwnd; /* segments; 0 leaves the kernel's */
    uint32_t mtu;                /* of its own interfaces; 0 for their links' */
    char qdisc[NAME_SIZE];       /* on the host's own interfaces; "" for none */
    bool gso; /* the stack may build packets larger than the wire's; follows the links' offload */
    bool tso; /* with gso: the interface takes them whole, or else the kernel cuts them up */
    bool gro; /* the interface merges what it receives */
};

enum jitter_distribution {
    JITTER_UNIFORM, /* delay - jitter to delay + jitter */
    JITTER_NORMAL,  /* jitter is the deviation */
    JITTER_PARETO,  /* likewise */
};

/* Gilbert-Elliott loss: probabilities for each packet. `enter` is 0 when unused. */
struct burst_loss {
    double enter, leave;        /* of moving to the bad state, and back */
    double loss_bad, loss_good; /* of a drop in each state */
};

/* The whole state of a link from `at_ns` on, counted from the start of the flows. */
struct link_step {
    int64_t at_ns;
    uint64_t rate_bps;
    int64_t delay_ns;
    double loss; /* 1 is an outage */
};

/* Packets by their numbers, which count from 1. */
struct packet_range {
    uint64_t first, last, step;
};

/* In rising order of `first`. They may overlap. */
DEFINE_LIST(packet_ranges, struct packet_range);

/* One direction of a link. Probabilities are fractions of 1. */
struct link_spec {
    char name[2 * NAME_SIZE + 2]; /* "left>right" */
    char key[NAME_SIZE];          /* in the scenario: "path", "topology.links.2.reverse" */
    uint32_t from, to;            /* nodes */
    uint64_t rate_bps;            /* of Ethernet frames; 0 is unshaped */
    int64_t delay_ns;             /* one way: half the link's RTT */
    uint64_t queue_bytes;         /* may wait at the bottleneck; 0 only when unshaped */
    char qdisc[NAME_SIZE];        /* "fifo", "codel", "fq_codel", or another of the kernel's */
    bool ecn;                     /* the qdisc marks instead of dropping, where it can */
    bool ack_filter;              /* an ACK replaces an earlier one that still waits */
    uint32_t black_hole_bytes;    /* larger IP packets vanish; 0 for none */
    uint32_t mtu;                 /* the same both ways */
    bool offload;                 /* likewise */

    double loss, reorder, duplicate, corrupt;
    struct burst_loss burst_loss;
    struct packet_ranges drops;
    struct packet_ranges late; /* those that take late_ns longer */
    int64_t late_ns;
    int64_t jitter_ns;
    enum jitter_distribution jitter_distribution;
    int64_t slot_ns; /* packets are delivered together at this interval; 0 for none */
    uint64_t policer_rate_bps, policer_burst_bytes; /* 0 for none */

    struct link_step *steps; /* in rising order of time */
    size_t step_count;
    int64_t step_period_ns; /* the link returns to its first state and repeats; 0 for once */

    uint32_t *trace_ms; /* mahimahi: 1500 bytes may leave at each time; repeats after the last */
    size_t trace_count;
};

enum side {
    SIDE_SENDER, /* it connects; the client of an exchange */
    SIDE_RECEIVER,
    SIDE_COUNT,
};

enum toggle {
    TOGGLE_UNSET,
    TOGGLE_OFF,
    TOGGLE_ON,
};

/* One end of a flow. A zero leaves the kernel's default. */
struct end_spec {
    uint64_t sndbuf_bytes, rcvbuf_bytes; /* as given to setsockopt */
    uint64_t write_bytes, read_bytes;    /* never 0 */
    int64_t wakeup_delay_ns, write_gap_ns;
    int64_t think_ns; /* rr: the client's pause between transactions, the server's before a reply */
    bool nodelay, cork, zerocopy, sendfile, splice, mmap, timestamping, defer_accept;
    bool discard;         /* read with MSG_TRUNC */
    enum toggle quickack; /* set at the start and again after each read */
    uint64_t notsent_lowat_bytes, pacing_rate_bps, mss_bytes, rcvlowat_bytes, window_clamp_bytes;
    int64_t keepalive_ns, user_timeout_ns, monitor_ns;
    uint32_t backlog;
};

struct write_list {
    uint64_t bytes[MAX_WRITES];
    size_t count;
};

struct flow_spec {
    char name[2 * NAME_SIZE]; /* unique; a flow with `count` is already many flows here */
    char group[NAME_SIZE];    /* the name in the scenario, which those share */
    uint32_t entry;           /* likewise, its index there */
    enum flow_type type;
    uint32_t from, to;                                /* nodes */
    char cc[CC_NAME_SIZE], receiver_cc[CC_NAME_SIZE]; /* they differ only for an rr server */
    int64_t start_ns, stop_ns; /* from the start of the flows, warm-up included; or NEVER */
    uint64_t bytes;            /* bulk: 0 for timed; short: each transfer; udp, probe: a payload */
    uint64_t rate_bps;         /* of payload. bulk: the application's limit, or 0; udp: its rate */
    uint64_t window_bytes;     /* bulk: the most that the program leaves unconfirmed, or 0 */
    int64_t interval_ns;       /* short: the mean between arrivals; probe: between echoes */
    struct write_list request, response;
    uint64_t transactions; /* rr: 0 for timed */
    bool reconnect, client_closes, reset, fastopen, verify;
    bool loopback; /* `from` is `to` */
    struct end_spec sender, receiver;
    const struct command_spec *command; /* see bench/workload/command.h; else NULL */
};

struct threshold {
    const char *name; /* of a metric or a TCP counter */
    double share;
};

struct case_spec {
    /*
     * A case is `finite` when it has sized flows (bulk with bytes, rr with transactions) and no
     * timed bulk, rr, short or iperf3 flow. It ends when they do, or fails at timeout_ns. A case
     * with any sized flow has no warm-up.
     */
    bool finite;
    int64_t warmup_ns, duration_ns, timeout_ns, sample_interval_ns;
    bool cpu_accounting;
    bool ipv6; /* flows use it; nodes then have addresses of both families */

    struct node_spec *nodes;
    size_t node_count;
    struct link_spec *links; /* in pairs: links[i ^ 1] is the way back of links[i] */
    size_t link_count;
    struct flow_spec *flows;
    size_t flow_count;
    struct setting *module_params; /* "module.parameter" */
    size_t module_param_count;
    struct write_list tcp_mem;    /* none, or three */
    uint64_t memory_cgroup_bytes; /* 0 for no cgroup */

    bool optional;
    LIST_OF(struct threshold) decide; /* empty for the usual metrics */
};

/* Whether a name in `decide` is one of nstat's, such as TcpExtTCPTimeouts. */
bool decide_names_counter(const char *name);

/*
 * Resolves a case's document: a scenario with its variant and sweep values applied and its trace
 * files read in, so that it needs no other file. This is what travels to an agent.
 */
struct case_spec *case_spec_parse(struct arena *arena, const json_t *document, struct error *err);

static inline const struct workload_traits *flow_traits(const struct flow_spec *flow)
{
    return &workload_traits[flow->type];
}

static inline bool flow_is_tcp(const struct flow_spec *flow)
{
    return flow_traits(flow)->tcp;
}

/* A stream with `bytes`, a count of transactions, or a command. */
bool flow_is_sized(const struct flow_spec *flow);
const char *flow_cc(const struct flow_spec *flow, enum side side);
uint32_t flow_node(const struct flow_spec *flow, enum side side);
/* The end that sends most of the payload. */
enum side flow_writer(const struct flow_spec *flow);
/* The end whose RTT is the flow's: a server's only if it streams, for a client ACKs late. */
enum side flow_rtt_side(const struct flow_spec *flow);
/* Between the datagrams of a UDP flow. */
double flow_datagram_gap_ns(const struct flow_spec *flow);
/* After each response, and the client waits for that before it connects again. */
bool flow_server_closes(const struct flow_spec *flow);
uint64_t write_list_bytes(const struct write_list *list);

struct link_state {
    uint64_t rate_bps; /* 0 while unshaped, and under a trace */
    int64_t delay_ns;
    double loss;
    int64_t until_ns; /* the next change, or NEVER */
};

/* What the schedule comes to at a time from the start of the flows; before 0, the first state. */
struct link_state schedule_state(const struct link_spec *link, int64_t time_ns);
/* Its rate at the start, or its trace's mean; 0 when unshaped. */
double link_spec_mean_rate_bps(const struct link_spec *link);
/* Whether packets ever wait at a bottleneck. */
bool link_spec_is_shaped(const struct link_spec *link);
/* By a schedule, an outage or a trace. */
bool link_spec_rate_varies(const struct link_spec *link);
/* By a schedule or an outage. */
bool link_spec_loss_varies(const struct link_spec *link);
/* Whether it loses packets that it does not count. */
bool link_spec_hides_drops(const struct link_spec *link);
/* Multiplies the delay that each link starts with. */
void case_spec_stretch_delays(struct case_spec *spec, double factor);
/* Streams of full segments on one link, so slow and short that they take a fraction of a CPU. */
bool case_spec_is_light(const struct case_spec *spec);
/* When it ends at the latest, from the start of the flows. */
int64_t case_spec_end_ns(const struct case_spec *spec);
/* The value that it gives a parameter, or NULL. */
const char *case_spec_module_param(const struct case_spec *spec, const char *name);
/* The first key that it has of those that act on a whole machine, or NULL. */
const char *case_spec_guest_key(const struct case_spec *spec);
/* The side of its TCP flows that a node is, and SIDE_SENDER if both; SIDE_COUNT for neither. */
enum side case_spec_side_of(const struct case_spec *spec, uint32_t node);
/* About how much memory it takes. */
size_t case_spec_bytes(const struct case_spec *spec);
