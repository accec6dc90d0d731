# shellcheck shell=bash disable=SC2016
# load: tolerant
# Each workload and socket option does what it says, by exact counts on the counted clock.
# shellcheck source=tests/accuracy.sh
source "$ROOT/tests/accuracy.sh"

bench() {
    tcpbench run --kernel "$("$ROOT/tests/kernels/build" clean)" --jobs 1 -o report.json "$@"
}

# flow NAME FILTER: a jq filter on that flow of the first run.
flow() {
    echo ".cases[0].runs[0].flows[] | select(.name == \"$1\") | ($2)"
}

test_requests_and_responses() {
    trial '{path: {rate: "100Mbit", rtt: "10ms"}, flows: ([
        {name: "whole", request: 52}, {name: "split", request: [1, 51]},
        {name: "nodelay", request: [1, 51], sender: {nodelay: true}},
        {name: "cork", request: [1, 51], sender: {cork: true}},
        {name: "quickack", request: [1, 51], receiver: {quickack: true}},
        {name: "reconnect", request: 52, reconnect: true},
        {name: "thinking", request: 52, think: "30ms", receiver: {think: "20ms"}}
        ] | to_entries | map(.value + {type: "rr", response: 20, transactions: 20, start: "\(.key * 1400)us"}))}'
    holds report.json '.cases[0].flows[].metrics | .transactions == 20, .delivered_bytes == 20 * 72'
    local name
    for name in whole nodelay cork; do
        between report.json "$(flow $name .metrics.transaction_median_s)" 0.010 0.0103
    done
    for name in quickack reconnect; do
        between report.json "$(flow $name .metrics.transaction_median_s)" 0.020 0.0206
    done
    between report.json "$(flow split .metrics.transaction_median_s)" 0.060 0.070
    between report.json "$(flow split .diagnosis.stalls.median_s)" 0.045 0.065
    between report.json "$(flow thinking .metrics.transaction_median_s)" 0.030 0.0303
    near report.json "$(flow thinking .metrics.completion_s)" '0.01 + 20 * 0.03 + 19 * 0.03' 1
}

test_a_fast_open_client_that_waits_for_the_fin_is_not_thinking() {
    trial '{path: {rate: "100Mbit", rtt: "20ms"}, flows: [
        {name: "tfo", type: "rr", reconnect: true, fastopen: true, request: 52, response: 20, transactions: 40}]}'
    between report.json "$(flow tfo .metrics.transaction_median_s)" 0.020 0.0206
    between report.json "$(flow tfo '.diagnosis.shares["round-trips"]')" 0.95 1
}

test_socket_options() {
    trial '{path: {rate: "100Mbit", rtt: "10ms"}, warmup: "500ms", duration: "1s", flows: [
        {name: "paced", sender: {pacing_rate: "2Mbit"}},
        {name: "limited", rate: "1Mbit"},
        {name: "mss", rate: "1Mbit", sender: {mss: 512}},
        {name: "lowat", sender: {pacing_rate: "2Mbit", notsent_lowat: "8KiB", write_size: "4KiB", sndbuf: "128KiB"}},
        {name: "zerocopy", sender: {zerocopy: true, pacing_rate: "2Mbit"}, receiver: {discard: true}},
        {name: "later", rate: "2Mbit", start: "750ms", stop: "1250ms"},
        {name: "back", from: "right", rate: "1Mbit"}]}'
    near report.json "$(flow paced .metrics.goodput_bps)" 2e6 3
    near report.json "$(flow zerocopy .metrics.goodput_bps)" 2e6 3
    near report.json "$(flow limited .metrics.goodput_bps)" 1e6 2
    near report.json "$(flow back .metrics.goodput_bps)" 1e6 2
    near report.json "$(flow later .metrics.delivered_bytes)" '2e6 / 8 * 0.485' 3
    holds report.json "$(flow mss '.sender.mss_bytes == 500')"
    between report.json "$(flow lowat '.series.unsent_bytes | max')" 4096 12288
    holds report.json '.cases[0] | (.notes | any(test("MSG_ZEROCOPY"))), .metrics.sender_cpu_ns_per_ack == null,
                       (.absent.sender_cpu_ns_per_ack | test("both sends and receives"))'
}

test_initial_windows_and_discarding() {
    trial '{path: {rate: "1Gbit", rtt: "100ms"}, flows: [{bytes: 57920}], variants: {
        plain: {}, discard: {"flows.0.receiver.discard": true},
        wide: {"hosts.left.route.initcwnd": 50, "hosts.right.route.initrwnd": 50}}}'
    # The handshake, then 10 + 20 + 10 segments, the last of which need only go one way.
    between report.json '.cases[0].metrics.completion_s' 0.350 0.353
    between report.json '.cases[2].metrics.completion_s' 0.150 0.153
    holds report.json '.cases[].metrics.delivered_bytes == 57920,
        .cases[1].metrics.receiver_cpu_ns_per_kib < .cases[0].metrics.receiver_cpu_ns_per_kib'
}

test_short_flows_cross_traffic_and_probes() {
    trial '{ipv6: true, path: {rate: "50Mbit", rtt: "20ms", reverse: {loss: "10%"}}, warmup: "200ms", duration: "3s",
        flows: [{name: "udp", type: "udp", rate: "2Mbit"}, {name: "probe", type: "probe", interval: "5ms"}],
        variants: {datagrams: {}, short: {"path.reverse.loss": 0,
                   flows: [{type: "short", bytes: "4KiB", interval: "20ms"}]}}}'
    near report.json "$(flow udp .metrics.udp_delivered_bps)" 2e6 1
    holds report.json "$(flow udp '.metrics.udp_loss == 0, .diagnosis == null')"
    between report.json "$(flow probe .metrics.udp_loss)" 0.05 0.15
    between report.json "$(flow probe '.metrics | .probe_rtt_min_s, .probe_rtt_p99_s')" 0.020 0.0206
    between report.json '.cases[1].metrics.transfers' 100 200
    between report.json '.cases[1].metrics.completion_median_s' 0.030 0.0315
}

test_outages_and_lost_handshakes_are_loss() {
    trial '{path: {rate: "1Mbit", rtt: "10ms"}, variants: {
        dead: {warmup: "0.5s", duration: "4s", "path.schedule": [{at: "700ms", outage: true}],
               flows: [{}, {type: "udp", rate: "100kbit", bytes: 125}]},
        syn: {"path.drop": [1], "flows.0.bytes": "10KiB"},
        given_up: {warmup: 0, duration: "5s", "sysctl.net.ipv4.tcp_retries2": 1,
                   "path.schedule": [{at: "50ms", outage: true}]}}}'
    holds report.json '.cases[].diagnosis.cause == "loss", (.cases[2].notes | any(test("gave up")))'
    between report.json '.cases[0].metrics.udp_loss' 0.85 0.99
}

test_edges_of_the_measured_time() {
    exits 4 trial '{path: {rate: "2Mbit", rtt: "20ms"}, variants: {
        stopped: {warmup: "1s", duration: "1s", "flows.0.stop": "1.5s", "sysctl.net.ipv4.tcp_min_rtt_wlen": 1},
        late: {"path.queue": "5p", flows: [{bytes: "14KiB", start: "1s"}, {type: "udp", rate: "500kbit", bytes: 125}]},
        swamped: {warmup: 0, duration: "2s", flows: [{type: "short", bytes: "50KiB", interval: "50ms"}]},
        unfinished: {timeout: "500ms", "path.drop": [1], flows: [{bytes: 1, count: 2}]}}}'
    between report.json '.cases[0].flows[0].metrics.goodput_bps' 1.8e6 1.94e6
    between report.json '.cases[0].metrics.rtt_min_s - 2 * 74 * 8 / 2e6' 0.020 0.0205
    between report.json '.cases[1].metrics.udp_delivered_bps' 0.3e6 0.55e6
    holds report.json '.cases[1].metrics | .queue_drops > 0, .queue_max_bytes == 5 * 1514'
    holds report.json '.cases[2].metrics | .transfers > 0, .completion_median_s == null'
    holds report.json '[.cases[].valid] == [true, true, true, false]'
}

test_stalls_are_counted_and_timed() {
    jq '.duration = "2s" | .sweep = {"path.rate": ["10Mbit", "1000Mbit"]} | del(.variants.healthy) |
        .expect |= map(select(.variant != "healthy"))' "$ROOT/scenarios/window-stall.json" >stall.json
    bench stall.json
    between report.json '.cases[].diagnosis.stalls | .median_s, .period_s' 0.09 0.125
    between report.json '.cases[].diagnosis.stalls.count' 15 21
    holds report.json '.cases[] | .diagnosis.stalls.cause == .diagnosis.cause, .figures[0].reported == 3e6'
}
