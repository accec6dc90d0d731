# shellcheck shell=bash disable=SC2016
# load: tolerant
# What TCP meets on each engine: above all, the mistakes that other emulators are known for.
# shellcheck source=tests/links.sh
source "$ROOT/tests/links.sh"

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
