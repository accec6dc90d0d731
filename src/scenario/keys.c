/* The key table. A new key is a row here, and the code that uses its field. */
#include "scenario/key.h"

#define FIELD(type, field) \
    .offset = offsetof(struct type, field), .size = sizeof(((struct type *)0)->field)
#define WRITTEN(type, field) .written = offsetof(struct type, field)
#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define MISTAKEN(...) .mistaken_for = ((const char *const[]){__VA_ARGS__, NULL})
#define SECTION(...) .section = (&(const struct section){__VA_ARGS__})

#define GIB 1073741824.0
#define MOST_BUFFER (1023 * 1048576.0) /* the kernel doubles it, into an int */
#define DAY 86400
#define ANY_RATE .min = 1e3, .max = 400e9
#define NAME_LENGTH .max = MAX_NAME_BYTES

#define BULK USED_BY(FLOW_BULK)
#define RR USED_BY(FLOW_RR)
#define SHORT USED_BY(FLOW_SHORT)
#define UDP USED_BY(FLOW_UDP)
#define PROBE USED_BY(FLOW_PROBE)
#define IPERF3 USED_BY(FLOW_IPERF3)
#define OWN_TCP (BULK | RR | SHORT)
#define BOTH_ENDS(users) ((users) | AT_RECEIVER(users))
#define WRITERS (OWN_TCP | AT_RECEIVER(RR))
#define READERS (RR | AT_RECEIVER(OWN_TCP))

/* clang-format off */
static const struct key burst_loss_keys[] = {
    {"enter", KEY_PROBABILITY, "each packet's probability of entering the bad state",
     .traits = KEY_REQUIRED, FIELD(burst_loss, enter)},
    {"leave", KEY_PROBABILITY, "each packet's probability of leaving it",
     .traits = KEY_REQUIRED, FIELD(burst_loss, leave)},
    {"loss_bad", KEY_PROBABILITY, "loss in the bad state", "100%", FIELD(burst_loss, loss_bad)},
    {"loss_good", KEY_PROBABILITY, "loss in the good state", "0%", FIELD(burst_loss, loss_good)},
    {0},
};

static const struct key policer_keys[] = {
    {"rate", KEY_RATE, "what it lets through", ANY_RATE, .traits = KEY_REQUIRED,
     FIELD(link_spec, policer_rate_bps)},
    {"burst", KEY_SIZE, "its bucket; by default 10 ms of the rate, and 10 packets at least",
     .min = 1, .max = GIB, FIELD(link_spec, policer_burst_bytes)},
    {0},
};

static const struct key late_keys[] = {
    {"packets", KEY_PACKETS, "their numbers, counted as for drop",
     .many = 100000, .traits = KEY_REQUIRED, WRITTEN(link_keys, late)},
    {"by", KEY_TIME, "how much longer they take; the others pass them", .min = 1e-6, .max = 60,
     .traits = KEY_REQUIRED, MISTAKEN("delay"), FIELD(link_spec, late_ns)},
    {0},
};

static const struct section section_step = {(const struct key[]){
    {"at", KEY_TIME, "when, from the start of the flows, warm-up included", .max = DAY,
     .traits = KEY_REQUIRED, MISTAKEN("time", "start"), FIELD(link_step, at_ns)},
    {"rate", KEY_RATE, "the new rate; both ways, unless reverse has a rate or trace", ANY_RATE,
     FIELD(link_step, rate_bps), WRITTEN(step_keys, rate)},
    {"loss", KEY_PROBABILITY, "the new loss, in this direction only",
     FIELD(link_step, loss), WRITTEN(step_keys, loss)},
    {"outage", KEY_FLAG, "true loses every packet, both ways, until a step says false",
     WRITTEN(step_keys, outage)},
    {0},
}};

const struct section section_link_step = {(const struct key[]){
    {"rtt", KEY_TIME, "the new round trip", .max = 60,
     FIELD(step_keys, rtt_ns), WRITTEN(step_keys, rtt)},
    {0},
}, &section_step};

const struct section section_direction = {(const struct key[]){
    {"rate", KEY_RATE, "of Ethernet frames, both ways; 0 or left out is unshaped", .word = "0",
     ANY_RATE, .traits = KEY_BOTH_WAYS, MISTAKEN("bandwidth", "bw", "speed", "capacity"),
     FIELD(link_spec, rate_bps), WRITTEN(link_keys, rate)},
    {"queue", KEY_QUEUE, "what may wait at the bottleneck, not counting what is in flight", "1bdp",
     .traits = KEY_BOTH_WAYS, MISTAKEN("buffer", "limit"), FIELD(link_keys, queue)},
    {"qdisc", KEY_MODULE, "the queue's discipline; netem takes any that the kernel has", "fifo",
     .max = 15, CHOICES("fifo", "codel", "fq_codel"), .traits = KEY_BOTH_WAYS,
     MISTAKEN("aqm"), FIELD(link_spec, qdisc)},
    {"ecn", KEY_FLAG, "the qdisc marks instead of dropping, and the hosts ask for ECN",
     .traits = KEY_BOTH_WAYS, FIELD(link_spec, ecn)},
    {"ack_filter", KEY_FLAG, "thin out ACKs: one that is queued gives way to a later one of its flow",
     .traits = KEY_BOTH_WAYS, MISTAKEN("ack_thinning"), FIELD(link_spec, ack_filter)},
    {"mtu_black_hole", KEY_SIZE, "larger IP packets vanish, with no ICMP; both ways", .min = 68,
     .max = 65535, .traits = KEY_BOTH_WAYS, FIELD(link_spec, black_hole_bytes)},
    {"slot", KEY_TIME, "deliver packets together at this interval, as Wi-Fi does", .max = 10,
     .traits = KEY_BOTH_WAYS, FIELD(link_spec, slot_ns)},
    {"loss", KEY_PROBABILITY, "random loss, forward only", "0%", MISTAKEN("plr"),
     FIELD(link_spec, loss)},
    {"burst_loss", KEY_OBJECT, "Gilbert-Elliott loss, forward only", SECTION(burst_loss_keys),
     FIELD(link_spec, burst_loss)},
    {"drop", KEY_PACKETS, "the numbers, from 1, of packets to drop, forward only", .many = 100000, WRITTEN(link_keys, drop)},
    {"late", KEY_OBJECT, "packets that come late, forward only", SECTION(late_keys)},
    {"jitter", KEY_TIME, "variation of the delay, forward only; it keeps packets in order",
     .max = 30, FIELD(link_spec, jitter_ns), WRITTEN(link_keys, jitter)},
    {"jitter_distribution", KEY_CHOICE, "jitter is half the range of uniform, or else the deviation",
     "uniform", CHOICES("uniform", "normal", "pareto"), FIELD(link_spec, jitter_distribution)},
    {"reorder", KEY_PROBABILITY, "packets that skip the delay, forward only", FIELD(link_spec, reorder)},
    {"duplicate", KEY_PROBABILITY, "packets sent twice, forward only", FIELD(link_spec, duplicate)},
    {"corrupt", KEY_PROBABILITY, "packets with a bit flipped, forward only", FIELD(link_spec, corrupt)},
    {"policer", KEY_OBJECT, "a token bucket that drops the excess, forward only",
     SECTION(policer_keys)},
    {"trace", KEY_TRACE, "a mahimahi trace in place of a rate, forward only",
     WRITTEN(link_keys, trace)},
    {"schedule_period", KEY_TIME, "return to the first state and repeat the schedule this often",
     .word = "0", .min = 1e-3, .max = DAY, .traits = KEY_BOTH_WAYS,
     FIELD(link_spec, step_period_ns), WRITTEN(link_keys, schedule_period)},
    {0},
}};

const struct section section_reverse = {(const struct key[]){
    {"schedule", KEY_OBJECT, "changes to the way back alone", .many = 10000,
     .section = &section_step, WRITTEN(link_keys, schedule)},
    {0},
}, &section_direction};

const struct section section_link = {(const struct key[]){
    {"rtt", KEY_TIME, "the idle round trip", "0ms", .max = 60, MISTAKEN("delay", "latency"),
     FIELD(link_keys, rtt_ns)},
    {"mtu", KEY_SIZE, "the largest IP packet", "1500", .min = 576, .max = 9216,
     FIELD(link_spec, mtu)},
    {"offload", KEY_FLAG, "let offloaded (GSO) packets through, for multi-gigabit rates",
     FIELD(link_spec, offload)},
    {"schedule", KEY_OBJECT, "changes in mid-run, in order of time", .many = 10000,
     .section = &section_link_step, WRITTEN(link_keys, schedule)},
    {"reverse", KEY_OBJECT, "the way back: any key of a link but rtt, mtu and offload",
     .section = &section_reverse, .traits = KEY_INHERITS,
     WRITTEN(link_keys, reverse)},
    {0},
}, &section_direction};

const struct section section_topology_link = {(const struct key[]){
    {"from", KEY_NODE, "one end; forward is from here", NAME_LENGTH, .traits = KEY_REQUIRED,
     FIELD(link_keys, from)},
    {"to", KEY_NODE, "the other end", NAME_LENGTH, .traits = KEY_REQUIRED, FIELD(link_keys, to)},
    {"count", KEY_COUNT, "make hosts NAME1 to NAMEn of `from`, each with such a link", .min = 1,
     .max = MAX_HOSTS, FIELD(link_keys, count)},
    {0},
}, &section_link};

static const struct key topology_keys[] = {
    {"routers", KEY_NODE, "the nodes that forward; every other end of a link is a host",
     NAME_LENGTH, .many = MAX_ROUTERS, MISTAKEN("switches", "nodes"),
     WRITTEN(scenario_keys, routers)},
    {"links", KEY_OBJECT, "each takes the keys of path too", .many = MAX_LINKS,
     .section = &section_topology_link, .traits = KEY_REQUIRED,
     WRITTEN(scenario_keys, links)},
    {0},
};

static const struct key route_keys[] = {
    {"initcwnd", KEY_COUNT, "the initial congestion window, in segments", .word = "0", .min = 1,
     .max = 65535, FIELD(node_spec, initcwnd)},
    {"initrwnd", KEY_COUNT, "the initial receive window, in segments", .word = "0", .min = 1,
     .max = 65535, FIELD(node_spec, initrwnd)},
    {0},
};

static const struct key offload_keys[] = {
    {"tso", KEY_FLAG, "the interface takes large packets whole; by default, where a link has offload",
     FIELD(node_spec, tso)},
    {"gro", KEY_FLAG, "the interface merges what it receives", FIELD(node_spec, gro)},
    {0},
};

const struct section section_host = {(const struct key[]){
    {"sysctl", KEY_SYSCTLS, "sysctls for this host, over those for all",
     WRITTEN(host_keys, sysctl)},
    {"route", KEY_OBJECT, "options of its routes", SECTION(route_keys)},
    {"qdisc", KEY_MODULE, "on its own interfaces, such as fq", .max = 15,
     CHOICES("fq", "fq_codel", "pfifo_fast"), FIELD(node_spec, qdisc)},
    {"mtu", KEY_SIZE, "of its own interfaces; by default their links'", .min = 576, .max = 9216,
     FIELD(node_spec, mtu)},
    {"offloads", KEY_OBJECT, "of its interfaces", SECTION(offload_keys)},
    {0},
}};

static const struct section section_end = {(const struct key[]){
    {"sndbuf", KEY_SIZE, "SO_SNDBUF; 0 or left out, the kernel tunes it", .word = "0", .min = 1,
     .max = MOST_BUFFER, .users = BOTH_ENDS(OWN_TCP | IPERF3), MISTAKEN("wmem", "sendbuffer"),
     FIELD(end_spec, sndbuf_bytes)},
    {"rcvbuf", KEY_SIZE, "SO_RCVBUF; 0 or left out, the kernel tunes it", .word = "0", .min = 1,
     .max = MOST_BUFFER, .users = BOTH_ENDS(OWN_TCP | IPERF3),
     MISTAKEN("rmem", "window", "receivebuffer"), FIELD(end_spec, rcvbuf_bytes)},
    {"write_size", KEY_SIZE, "of each write; by default 128KiB, or 512KiB for a bulk flow on an offloaded link", NULL, .min = 1, .max = GIB / 16,
     .users = BULK | SHORT | IPERF3, FIELD(end_spec, write_bytes)},
    {"read_size", KEY_SIZE, "of each read", "128KiB", .min = 1, .max = GIB / 16, .users = READERS,
     FIELD(end_spec, read_bytes)},
    {"wakeup_delay", KEY_TIME, "a fault: after each wait for its socket, resume this much late",
     .max = 60, .users = BOTH_ENDS(OWN_TCP), FIELD(end_spec, wakeup_delay_ns)},
    {"think", KEY_TIME, "the client's pause between transactions, or the server's before a reply",
     .max = 3600, .users = BOTH_ENDS(RR), FIELD(end_spec, think_ns)},
    {"write_gap", KEY_TIME, "the pause between the writes of one request or response",
     .max = 3600, .users = BOTH_ENDS(RR), FIELD(end_spec, write_gap_ns)},
    {"nodelay", KEY_FLAG, "TCP_NODELAY", .users = BOTH_ENDS(OWN_TCP) | IPERF3,
     MISTAKEN("nagle"), FIELD(end_spec, nodelay)},
    {"quickack", KEY_FLAG, "TCP_QUICKACK, on or off, set again after each read",
     .users = BOTH_ENDS(OWN_TCP), FIELD(end_spec, quickack)},
    {"cork", KEY_FLAG, "TCP_CORK", .users = WRITERS, FIELD(end_spec, cork)},
    {"zerocopy", KEY_FLAG, "write with MSG_ZEROCOPY", .users = WRITERS, FIELD(end_spec, zerocopy)},
    {"sendfile", KEY_FLAG, "write with sendfile, from the page cache", .users = WRITERS,
     FIELD(end_spec, sendfile)},
    {"splice", KEY_FLAG, "read with splice, through a pipe", .users = READERS,
     FIELD(end_spec, splice)},
    {"mmap", KEY_FLAG, "read whole pages with TCP_ZEROCOPY_RECEIVE", .users = READERS,
     FIELD(end_spec, mmap)},
    {"discard", KEY_FLAG, "read with MSG_TRUNC, which copies nothing", .users = READERS,
     FIELD(end_spec, discard)},
    {"notsent_lowat", KEY_SIZE, "TCP_NOTSENT_LOWAT", .word = "0", .min = 1, .max = GIB,
     .users = WRITERS, FIELD(end_spec, notsent_lowat_bytes)},
    {"pacing_rate", KEY_RATE, "SO_MAX_PACING_RATE", .word = "0", ANY_RATE,
     .users = WRITERS | IPERF3, FIELD(end_spec, pacing_rate_bps)},
    {"mss", KEY_SIZE, "TCP_MAXSEG", .word = "0", .min = 88, .max = 9176,
     .users = BOTH_ENDS(OWN_TCP) | IPERF3, FIELD(end_spec, mss_bytes)},
    {"rcvlowat", KEY_SIZE, "SO_RCVLOWAT", .word = "0", .min = 1, .max = GIB,
     .users = AT_RECEIVER(BULK | SHORT), FIELD(end_spec, rcvlowat_bytes)},
    {"window_clamp", KEY_SIZE, "TCP_WINDOW_CLAMP", .word = "0", .min = 1, .max = GIB,
     .users = READERS, FIELD(end_spec, window_clamp_bytes)},
    {"keepalive", KEY_TIME, "SO_KEEPALIVE, with this idle time and interval, in whole seconds",
     .word = "0", .min = 1, .max = 32767, .users = BOTH_ENDS(OWN_TCP), FIELD(end_spec, keepalive_ns)},
    {"user_timeout", KEY_TIME, "TCP_USER_TIMEOUT", .word = "0", .min = 1e-3, .max = DAY,
     .users = BOTH_ENDS(OWN_TCP), FIELD(end_spec, user_timeout_ns)},
    {"timestamping", KEY_FLAG, "SO_TIMESTAMPING: a time for each read, and for each write's ACK",
     .users = BOTH_ENDS(OWN_TCP), FIELD(end_spec, timestamping)},
    {"monitor", KEY_TIME, "list the host's TCP sockets this often, as ss and netstat do", .word = "0",
     .min = 1e-3, .max = DAY, .users = BOTH_ENDS(OWN_TCP), FIELD(end_spec, monitor_ns)},
    {"backlog", KEY_COUNT, "of listen; by default the most that the kernel allows", .min = 1,
     .max = 1e9, .users = AT_RECEIVER(OWN_TCP), FIELD(end_spec, backlog)},
    {"defer_accept", KEY_FLAG, "TCP_DEFER_ACCEPT", .users = AT_RECEIVER(OWN_TCP),
     FIELD(end_spec, defer_accept)},
    {0},
}};

const struct section section_flow = {(const struct key[]){
    {"name", KEY_LABEL, "by default flow0, flow1 and so on", NAME_LENGTH, FIELD(flow_spec, group)},
    {"type", KEY_CHOICE, "the workload", "bulk",
     .choices = workload_names, FIELD(flow_spec, type)},
    {"from", KEY_NODE, "the sender or client: a host or a group; on a path, left", .max = 63,
     FIELD(flow_keys, from)},
    {"to", KEY_NODE, "the receiver or server; of two hosts, by default the other", .max = 63,
     FIELD(flow_keys, to)},
    {"cc", KEY_MODULE, "congestion control; the default follows tcp_congestion_control in sysctl",
     "cubic", .max = CC_NAME_SIZE - 1, CHOICES("cubic", "reno", "bbr"), .users = OWN_TCP | IPERF3,
     MISTAKEN("congestion", "congestioncontrol", "cca", "algorithm"), FIELD(flow_spec, cc),
     WRITTEN(flow_keys, cc)},
    {"count", KEY_COUNT, "run this many such flows", .min = 1, .max = MAX_FLOWS,
     MISTAKEN("parallel", "streams"), FIELD(flow_keys, count)},
    {"start", KEY_TIME, "from the start of the case, warm-up included", .max = DAY,
     FIELD(flow_spec, start_ns)},
    {"stop", KEY_TIME, "likewise; by default it runs to the end", .min = 1e-6, .max = DAY,
     MISTAKEN("end"), FIELD(flow_spec, stop_ns)},
    {"stagger", KEY_TIME, "between the starts of a count or a group", .max = DAY,
     FIELD(flow_keys, stagger_ns)},
    {"bytes", KEY_SIZE, "the size of a transfer or a datagram; by default udp fills the MTU and a probe is 64",
     .min = 1, .max = 1024 * 1024 * GIB, .users = BULK | SHORT | UDP | PROBE,
     MISTAKEN("size", "length"), FIELD(flow_spec, bytes)},
    {"rate", KEY_RATE, "of payload: the application's limit, or what udp sends", .word = "0",
     ANY_RATE, .users = BULK | UDP | IPERF3, FIELD(flow_spec, rate_bps)},
    {"window", KEY_SIZE, "the most that the program sends before its peer confirms it, as in HTTP/2 or SFTP",
     .min = 1024, .max = 1024 * GIB, .users = BULK, FIELD(flow_spec, window_bytes)},
    {"interval", KEY_TIME, "the mean between short flows' arrivals; or between probes, by default 20ms",
     .min = 1e-5, .max = 3600, .users = SHORT | PROBE, FIELD(flow_spec, interval_ns)},
    {"request", KEY_SIZE, "its size, or the size of each write", "1", .min = 1, .max = GIB,
     .many = MAX_WRITES, .users = RR, FIELD(flow_spec, request)},
    {"response", KEY_SIZE, "likewise", "1", .min = 1, .max = GIB, .many = MAX_WRITES, .users = RR,
     MISTAKEN("reply"), FIELD(flow_spec, response)},
    {"transactions", KEY_COUNT, "end after this many", .min = 1, .max = 1e9, .users = RR,
     FIELD(flow_spec, transactions)},
    {"reconnect", KEY_FLAG, "open a connection for each transaction", .users = RR,
     FIELD(flow_spec, reconnect)},
    {"client_closes", KEY_FLAG, "with reconnect, the client closes first, and not the server",
     .users = RR, FIELD(flow_spec, client_closes)},
    {"reset", KEY_FLAG, "with reconnect, the client ends each connection with a reset", .users = RR,
     FIELD(flow_spec, reset)},
    {"fastopen", KEY_FLAG, "TCP Fast Open; it sets net.ipv4.tcp_fastopen on both hosts",
     .users = OWN_TCP, MISTAKEN("tfo"), FIELD(flow_spec, fastopen)},
    {"loopback", KEY_FLAG, "both ends are on the host `from`, and use no link", .users = OWN_TCP,
     FIELD(flow_spec, loopback)},
    {"verify", KEY_FLAG, "check every byte of payload; a wrong one fails the run", .users = OWN_TCP,
     FIELD(flow_spec, verify)},
    {"think", KEY_TIME, "short for sender.think", .max = 3600, .users = RR,
     FIELD(flow_keys, think_ns)},
    {"sender", KEY_OBJECT, "the `from` end", "{}", .section = &section_end,
     MISTAKEN("client"), FIELD(flow_spec, sender)},
    {"receiver", KEY_OBJECT, "the `to` end, with the same keys", "{}", .section = &section_end,
     .traits = KEY_RECEIVER, MISTAKEN("server"), FIELD(flow_spec, receiver)},
    {0},
}};

static const struct section section_selector = {(const struct key[]){
    {"variant", KEY_LABEL, "only the cases of this variant", .max = 200,
     WRITTEN(expectation_keys, variant)},
    {"where", KEY_ASSIGNMENTS, "only the cases in which these keys have these values",
     WRITTEN(expectation_keys, where)},
    {0},
}};

const struct section section_expectation = {(const struct key[]){
    {"description", KEY_TEXT, "what it guards", .max = 1000, FIELD(expectation_keys, description)},
    {"flow", KEY_SCALAR, "a flow's name, or its index in flows; by default the whole case",
     WRITTEN(expectation_keys, flow)},
    {"metric", KEY_LABEL, "one that `tcpbench list metrics` names", .max = 200,
     WRITTEN(expectation_keys, metric)},
    {"min", KEY_SCALAR, "the least that passes: with a unit, or a number in the metric's own",
     WRITTEN(expectation_keys, min)},
    {"max", KEY_SCALAR, "the most that passes", WRITTEN(expectation_keys, max)},
    {"relative_to", KEY_OBJECT, "min and max are ratios to the like case that this selects",
     .section = &section_selector, WRITTEN(expectation_keys, relative_to)},
    {"cause", KEY_LABEL, "the diagnosis: one that `tcpbench list causes` names", .max = 200,
     WRITTEN(expectation_keys, cause)},
    {"scaling", KEY_CHOICE, "how the cost per ACK grows over a variant's windows",
     CHOICES("flat", "linear", "superlinear"), WRITTEN(expectation_keys, scaling)},
    {"optional", KEY_FLAG, "skip it where the machine cannot give the metric",
     FIELD(expectation_keys, optional)},
    {0},
}, &section_selector};

static const struct key guest_keys[] = {
    {"tcp_mem", KEY_SIZE, "net.ipv4.tcp_mem, as three sizes and not in pages", .min = 1048576,
     .max = 1024 * GIB, .many = 3, FIELD(case_spec, tcp_mem)},
    {"memory_cgroup", KEY_SIZE, "the hosts and the relay share a cgroup with this memory.max",
     .min = 16 * 1048576, .max = 1024 * GIB, FIELD(case_spec, memory_cgroup_bytes)},
    {0},
};

const struct section section_scenario = {(const struct key[]){
    {"$schema", KEY_LABEL, "for editors: where the JSON Schema is", .max = 4000,
     .traits = KEY_WHOLE},
    {"name", KEY_LABEL, "by default the file's", .max = 200, .traits = KEY_WHOLE,
     FIELD(scenario_keys, name)},
    {"description", KEY_TEXT, "what it shows", .max = 10000, .traits = KEY_WHOLE,
     MISTAKEN("comment", "title"), FIELD(scenario_keys, description)},
    {"seed", KEY_COUNT, "of everything random", "1", .max = 9007199254740991.0,
     .traits = KEY_WHOLE, FIELD(scenario_keys, seed)},
    {"repeat", KEY_COUNT, "runs of each case", "1", .min = 1, .max = 1000, .traits = KEY_WHOLE,
     MISTAKEN("runs", "iterations"), FIELD(scenario_keys, repeat)},
    {"cases_per_boot", KEY_COUNT, "on the counted clock, how many cases one guest runs; by default 1",
     .min = 1, .max = MAX_CASES, .traits = KEY_WHOLE, FIELD(scenario_keys, cases_per_boot)},
    {"optional", KEY_FLAG, "skip a case that needs what the kernel lacks",
     FIELD(case_spec, optional)},
    {"warmup", KEY_TIME, "before measuring; auto is 30 round trips and 1s at least, or 0 with a sized flow",
     "auto", .word = "auto", .max = DAY, MISTAKEN("omit"), FIELD(case_spec, warmup_ns)},
    {"duration", KEY_TIME, "the measured time, unless sized flows end the case", "5s", .min = 1e-3,
     .max = DAY, MISTAKEN("time"), FIELD(case_spec, duration_ns)},
    {"timeout", KEY_TIME, "the longest that a case of sized flows may take", "120s", .min = 1e-3,
     .max = DAY, FIELD(case_spec, timeout_ns)},
    {"sample_interval", KEY_TIME, "between samples of TCP_INFO and the queues", "10ms",
     .min = 1e-4, .max = 60, FIELD(case_spec, sample_interval_ns)},
    {"cpu_accounting", KEY_CHOICE, "auto takes the most complete method that leaves the offloads alone",
     "auto", CHOICES("off", "auto"), FIELD(case_spec, cpu_accounting)},
    {"ipv6", KEY_FLAG, "the flows use IPv6", FIELD(case_spec, ipv6)},
    {"path", KEY_OBJECT, "one link, from the host left to the host right",
     .section = &section_link, MISTAKEN("link", "network"), WRITTEN(scenario_keys, path)},
    {"topology", KEY_OBJECT, "hosts, routers and links, in place of path", SECTION(topology_keys)},
    {"sysctl", KEY_SYSCTLS, "for every host: those that `tcpbench list sysctls` names",
     WRITTEN(scenario_keys, sysctl)},
    {"hosts", KEY_OBJECT, "settings of one host, or of a group", .section = &section_host,
     .traits = KEY_NAMED, WRITTEN(scenario_keys, hosts)},
    {"module_params", KEY_PARAMETERS, "\"module.parameter\" and its value; under --kernel only",
     WRITTEN(scenario_keys, module_params)},
    {"guest", KEY_OBJECT, "settings of the whole machine; under --kernel only", SECTION(guest_keys)},
    {"flows", KEY_OBJECT, "the traffic; by default one bulk flow", "[{}]", .many = MAX_FLOWS,
     .section = &section_flow, WRITTEN(scenario_keys, flows)},
    {"variants", KEY_ASSIGNMENTS, "named sets of dotted keys and values; each makes cases",
     .traits = KEY_NAMED | KEY_WHOLE, WRITTEN(scenario_keys, variants)},
    {"sweep", KEY_SWEEP, "dotted keys with lists of values, which multiply; or a list of steps",
     .traits = KEY_WHOLE, WRITTEN(scenario_keys, sweep)},
    {"trace_folder", KEY_LABEL, "where trace files are; by default the scenario's folder",
     .max = 4000, .traits = KEY_WHOLE, FIELD(scenario_keys, trace_folder)},
    {"figures", KEY_LABEL, "published references to show beside the measured values", .max = 200,
     .many = 100, .traits = KEY_WHOLE, WRITTEN(scenario_keys, figures)},
    {"decide", KEY_THRESHOLDS, "the metrics or TCP counters that decide a comparison, with their thresholds",
     MISTAKEN("thresholds"), WRITTEN(scenario_keys, decide)},
    {"expect", KEY_OBJECT, "what must hold in every case that it selects", .many = 1000,
     .section = &section_expectation, .traits = KEY_WHOLE, MISTAKEN("checks", "assert"),
     WRITTEN(scenario_keys, expect)},
    {0},
}};
/* clang-format on */
