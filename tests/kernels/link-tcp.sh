# shellcheck shell=bash disable=SC2016
# load: tolerant
# What TCP meets on each engine: above all, the mistakes that other emulators are known for.
# shellcheck source=tests/links.sh
source "$ROOT/tests/links.sh"
KERNEL=$("$ROOT/tests/kernels/build" clean)

# on_both_engines NAME: runs NAME.scenario with tcpbench in a guest. NAME.json is then an object
# with, for each variant, its case on netem and its case on the relay.
on_both_engines() {
    local engine
    for engine in netem relay; do
        exits 0 tcpbench run "$1.scenario" --set cpu_accounting=off --kernel "$KERNEL" \
            --engine "$engine" -o "$engine.json"
        holds "$engine.json" ".environment.engine == \"$engine\""
    done
    jq -s '[.[].cases[]] | group_by(.variant) | map({key: .[0].variant, value: .}) | from_entries' \
        netem.json relay.json >"$1.json"
}

test_both_engines_carry_tcp_exactly() {
    scenario paths '{warmup: "1s", path: {rate: "10Mbit", rtt: "10ms"}, variants: {
        steady: {},
        start: {"path.rate": "15Mbit", "path.rtt": "0ms", warmup: "0s", duration: "300ms",
                sample_interval: "1ms"},
        written: {"path.rate": "1Mbit", warmup: "0s", duration: "2s", "flows.0.sender.sndbuf": "200KiB"},
        full: {"path.rate": "5Mbit", "path.queue": "20p", "flows.0.cc": "reno"},
        jitter: {"path.rtt": "50ms", "path.jitter": "1ms", "path.queue": "1000p", warmup: "0s",
                 "flows.0.receiver.rcvbuf": "64KiB"},
        change: {"path.queue": "1000p", warmup: "0s", "flows.0.receiver.rcvbuf": "64KiB",
                 "path.schedule": [{at: "300ms", rate: "2Mbit"}, {at: "600ms", rate: "8Mbit"}]},
        corrupt: {"path.corrupt": "5%", warmup: "0s", "flows.0.bytes": "1500KiB"}}}'
    on_both_engines paths

    near paths.json '.steady[].metrics.goodput_bps' 9.564e6 0.3
    # A SYN and its answer take 59 us each to send.
    between paths.json '.steady[].metrics.rtt_min_s - 0.000118' 0.010 0.0101
    local since_connect='.runs[0].flows[0].series | [.time_s, .delivered_bytes] | transpose'
    holds paths.json ".start[] | ${since_connect}[] | .[1] <= 14.35e6 / 8 * .[0]"
    holds paths.json ".written[] | ${since_connect}[] | .[1] <= 0.957e6 / 8 * .[0]"
    near paths.json ".start[] | $since_connect | (.[-1][1] - .[20][1]) * 8 / (.[-1][0] - .[20][0])" 14.346e6 0.5
    # 20 packets take 48.4 ms at 5 Mbit/s, and one with its ACK 2.53 ms.
    near paths.json '.full[].runs[0].links[0].queue_max_bytes' 30280 0.1
    near paths.json '.full[].runs[0].flows[0].series.rtt_s | max - 0.010 - 0.00253' 0.04845 5
    holds paths.json '.jitter[], .change[] | .metrics | .retransmits == 0, .queue_drops == 0'
    near paths.json '.change[].metrics.goodput_bps' '(3 + 0.6 + 3.2) * 0.9564e6' 4
    # Some 55 packets are hit. netem flips bits in the headers alone, of which TCP's is half.
    holds paths.json '.corrupt[] | .metrics.retransmits > 5,
                      .runs[0].hosts[1].counters.TcpInCsumErrors > 5'
    near paths.json '.steady, .full, .change | .[0].metrics.goodput_bps / .[1].metrics.goodput_bps' 1 3
}

test_fast_paths_hold_their_rates() {
    scenario paths '{warmup: "400ms", duration: "300ms", path: {rtt: "10ms"},
        flows: [{receiver: {discard: true}}],
        variants: {wire: {"path.rate": "100Mbit"},
                   offload: {"path.rate": "1Gbit", "path.offload": true, "path.rtt": "2ms",
                             "path.queue": "4MiB", "flows.0.receiver.rcvbuf": "1MiB", warmup: "100ms"}}}'
    on_both_engines paths
    near paths.json '.wire[].metrics.goodput_bps' 95.64e6 0.5
    near paths.json '.offload[].metrics.goodput_bps' 956.4e6 0.5
    near paths.json '.offload[].runs[0].links[0] | .bytes / .packets' 1514 1
}

test_fq_codel_spares_a_probe_where_a_fifo_does_not() {
    scenario load '{warmup: "1500ms", duration: "1500ms", path: {rate: "10Mbit", rtt: "20ms", queue: "500p"},
        flows: [{count: 4}, {type: "probe"}],
        variants: {fifo: {}, fq_codel: {"path.qdisc": "fq_codel"},
                   ecn: {"path.qdisc": "fq_codel", "path.ecn": true}}}'
    on_both_engines load
    between load.json '.fifo[].metrics.probe_rtt_median_s' 0.1 0.7
    between load.json '.fq_codel[], .ecn[] | .metrics.probe_rtt_p99_s' 0.020 0.030
    between load.json '.fq_codel[], .ecn[] | .metrics.fairness' 0.99 1
    holds load.json '.ecn[] | .metrics.retransmits == 0, .runs[0].links[0].ecn_marks > 10'
    near load.json '.fq_codel, .ecn | .[0].metrics.goodput_bps / .[1].metrics.goodput_bps' 1 3
}

test_a_small_loss_is_not_rounded_away() {
    scenario rare '{path: {loss: "0.1%"}, duration: "3s", flows: [udp(10000; 32)]}'
    probe rare
    likely rare.json '.[].flows[0].lost' 30000 0.001
}

test_a_newer_netem_takes_the_seed() {
    scenario first '{seed: 7, path: {loss: "10%"}, flows: [udp(500; 32)]}'
    cp first.scenario again.scenario
    jq '.seed = 8' first.scenario >other.scenario
    stock_package 6.12 >/dev/null || skip "the distribution has no Linux 6.12"
    KERNEL=$(stock_kernel 6.12) ENGINES=netem probe first again other
    jq -s 'map(.[0].flows[0].losses)' first.json again.json other.json >losses.json
    holds losses.json '.[0] == .[1], .[0] != .[2]'
}
