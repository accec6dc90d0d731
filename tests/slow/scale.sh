# shellcheck shell=bash

# At twice this rate, a virtual machine with 2 CPUs has too little time left for the sampler.
test_a_thousand_flows_from_64_hosts_are_all_sampled() {
    jq -n '{warmup: "8s", duration: "4s",
        topology: {routers: ["switch"], links: [
            {from: "switch", to: "sink", rate: "100Mbit", rtt: "80ms", queue: "5000p", qdisc: "fq_codel"},
            {from: "host", to: "switch", count: 63}]},
        flows: [{from: "host", to: "sink", count: 16, stagger: "1ms"}]}' >many.json
    measured tcpbench run many.json -o report.json >/dev/null
    holds report.json '.cases[0].runs[0] | (.hosts | length == 64), (.flows | length == 1008)'
    # A few spend the whole time in timeouts. No ACK of theirs is for new data, so they have no RTT.
    holds report.json '[.cases[0].runs[0].flows[].metrics.rtt_median_s | numbers] | length > 900, min >= 0.08'
    holds report.json '.cases[0].runs[0].flows[] | (.series.time_s | length > 10), (.diagnosis.shares | add > 0.99)'
    near report.json '.cases[0].metrics.goodput_bps' '100e6 * 1448 / 1514' 3
    near report.json '.cases[0] | ([.flows[].metrics.goodput_bps] | add) / .metrics.goodput_bps' 1 0.001
}
