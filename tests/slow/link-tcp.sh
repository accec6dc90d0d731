# shellcheck shell=bash disable=SC2016
# load: tolerant
# The checks of both engines that take many packets.
# shellcheck source=tests/links.sh
source "$ROOT/tests/links.sh"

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
    KERNEL=6.12 ENGINES=netem probe first again other
    jq -s 'map(.[0].flows[0].losses)' first.json again.json other.json >losses.json
    holds losses.json '.[0] == .[1], .[0] != .[2]'
}
