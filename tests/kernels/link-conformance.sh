# shellcheck shell=bash disable=SC2016
# load: tolerant
# Each feature of a link, measured from outside with UDP on each engine that has it.
# A datagram of 1472 bytes is a frame of 1514, so 12.112 Mbit/s carries 1000 of them a second.
# shellcheck source=tests/links.sh
source "$ROOT/tests/links.sh"
KERNEL=$("$ROOT/tests/kernels/build" clean)

test_random_and_burst_loss() {
    scenario random '{path: {rtt: "2ms", loss: "5%"},
                      flows: [udp(4000; 32), udp(200; 32) + {from: "right", to: "left"}]}'
    scenario bursts '{path: {rtt: "2ms", burst_loss: {enter: "4%", leave: "25%"}},
                      flows: [udp(6000; 32)]}'
    scenario mixed '{path: {rate: "1Mbit", queue: "2p", loss: "10%",
                            burst_loss: {enter: "50%", leave: "50%", loss_bad: "40%"}},
                     flows: [udp(3000; 83)]}'
    probe random bursts mixed

    likely random.json '.[].flows[0].lost' 4000 0.05
    holds random.json '.[] | .flows[0].lost == .links[0].loss_drops, .flows[1].lost == 0'
    # 86% of packets find the good state, and a burst is 4 long with a deviation of 3.5.
    likely bursts.json '.[].flows[0].loss_runs' 5172 0.04
    between bursts.json '.[].flows[0] | .lost / .loss_runs' 2.9 5.1
    likely mixed.json '.[].links[0].loss_drops' 3000 0.28
    holds mixed.json '.[] | .links[0].queue_drops > 1000,
                      .flows[0].lost == .links[0].loss_drops + .links[0].queue_drops'
}

test_jitter_has_its_distribution_and_keeps_order() {
    local shape
    for shape in uniform normal pareto; do
        scenario "$shape" "{duration: \"10s\", flows: [udp(125; 32)],
            path: {rtt: \"20ms\", jitter: \"1ms\", jitter_distribution: \"$shape\"}}"
    done
    scenario dense '{path: {rate: "10Mbit", rtt: "50ms", jitter: "10ms"}, flows: [udp(2000; 32)]}'
    probe uniform normal pareto dense

    for shape in uniform normal pareto; do
        between "$shape.json" '.[].flows[0].delay_ms.mean' 9.87 10.15
    done
    between uniform.json '.[].flows[0].delay_ms | .min + 1, .max - 1' 9.95 10.08
    near uniform.json '.[].flows[0].delay_ms.sd' 0.577 6
    near normal.json '.[].flows[0].delay_ms.sd' 1 9
    near normal.json '.[].flows[0].delay_ms | .p90 - .p10' 2.563 12
    near pareto.json '.[].flows[0].delay_ms.sd' 1 18
    between pareto.json '.[].flows[0].delay_ms | .min, .p50' 9.1 9.8
    between pareto.json '.[].flows[0].delay_ms.max' 13 14.1
    holds dense.json '.[].flows[0] | .overtaken == 0, .lost == 0'
}

test_reordering_duplication_corruption_and_slots() {
    scenario reorder '{path: {rtt: "10ms", reorder: "5%"}, flows: [udp(2000; 32)]}'
    scenario shaped '{path: {rate: "1Mbit", rtt: "10ms", reorder: "25%"}, flows: [udp(1200; 83)]}'
    scenario duplicate '{path: {rate: "10Mbit", duplicate: "10%"}, flows: [udp(2000; 32)]}'
    scenario corrupt '{path: {corrupt: "10%"}, flows: [udp(2000; 1000)]}'
    scenario slots '{path: {rtt: "2ms", slot: "8ms"}, flows: [udp(1000; 32)]}'
    scenario lossy '{path: {rate: "10Mbit", duplicate: "50%", loss: "20%"}, flows: [udp(2000; 32)]}'
    probe reorder shaped duplicate lossy corrupt slots

    likely reorder.json '.[].flows[0].delay_ms | (.p50 - .mean) / 5 * 2000' 2000 0.05
    holds reorder.json '.[].flows[0] | .lost == 0, .overtaken > 500, .delay_ms.min < 0.1'
    near shaped.json '.[].flows[0].bins[3:] | map(.arrived) | add' 700 0.3
    holds shaped.json '.[].flows[0] | .lost == 0, .overtaken > 500'
    likely duplicate.json '.[].flows[0].duplicates' 2000 0.1
    likely lossy.json '.[].flows[0].lost' 2000 0.2
    holds lossy.json '.[] | .flows[0].lost == .links[0].loss_drops'
    likely corrupt.json '.[].flows[0].lost' 2000 0.1
    holds corrupt.json '.[].flows[0].damaged == 0'
    between slots.json '.[].flows[0].gap_ms.p50' 0 0.1
    between slots.json '.[].flows[0].gap_ms.p90' 7.7 8.1
    between slots.json '.[].flows[0].delay_ms.max' 8 9.2
}

test_codel_and_fq_codel() {
    local qdisc
    for qdisc in fifo codel fq_codel; do
        scenario "$qdisc" "{duration: \"3s\", flows: [udp(525; 1472), udp(20; 32)],
                            path: {rate: \"6.056Mbit\", queue: \"500p\", qdisc: \"$qdisc\"}}"
    done
    scenario marks '{path: {rate: "6.056Mbit", qdisc: "fq_codel", ecn: true}, flows: [udp(550; 1472)]}'
    scenario marks6 '{path: {rate: "6.056Mbit", qdisc: "codel", ecn: true}, ipv6: true,
                      flows: [udp(550; 1452)]}'
    MODULES="sch_codel sch_fq_codel" probe -e fifo codel fq_codel marks marks6

    between fifo.json '.[].flows[].delay_ms.max' 140 160
    between codel.json '.[].flows[0].delay_ms.p50' 4 25
    near codel.json '.[0].links[0].queue_drops / .[1].links[0].queue_drops' 1 10
    holds codel.json '.[] | .links[0].queue_drops == ([.flows[].lost] | add), .flows[0].marked == 0'
    between fq_codel.json '.[].flows[0].delay_ms.p50' 4 25
    # A sparse packet takes 0.1 ms, after one of 2 ms; on netem after two, and TBF's 0.2 ms.
    between fq_codel.json '.[0].flows[1].delay_ms.max - 0.3' 0 4.1
    between fq_codel.json '.[1].flows[1].delay_ms.max - 0.1' 0 2.1
    for qdisc in marks marks6; do
        holds "$qdisc.json" '.[] | .flows[0].lost == 0, .flows[0].marked == .links[0].ecn_marks'
        near "$qdisc.json" '.[0].flows[0].marked / .[1].flows[0].marked' 1 15
    done
}

test_schedules() {
    scenario rate '{flows: [udp(700; 1472)], path: {rate: "12.112Mbit", rtt: "20ms", queue: "200p",
        schedule: [{at: "300ms", rate: "2.4224Mbit"}, {at: "500ms", rate: "24.224Mbit"}]}}'
    scenario repeat '{duration: "1200ms", flows: [udp(500; 32)],
        path: {rtt: "60ms", schedule_period: "600ms", schedule: [
            {at: "200ms", rtt: "20ms"}, {at: "300ms", outage: true}, {at: "400ms", outage: false}]}}'
    scenario rise '{flows: [udp(1500; 1472)], path: {rate: "121.12kbit", queue: "10p",
        schedule: [{at: "250ms", rate: "12.112Mbit"}]}}'
    probe rate repeat rise

    holds rate.json '.[].flows[0] | .lost == 0, .overtaken == 0'
    between rate.json '.[].flows[0].bins[4].arrived' 19 21
    # The 100 packets that were waiting leave at the new rate.
    between rate.json '.[].flows[0].bins[5].arrived' 165 175
    between rate.json '.[].flows[0].bins[7].delay_ms - 0.495' 10 10.1
    # Nothing waits but the queue of 10, whatever was being sent when the rate rose.
    between rise.json '.[].flows[0].bins[8].delay_ms' 10 11.3
    holds repeat.json '.[].flows[0] | .overtaken == 0,
                       (.bins | map(.lost)) == [0, 0, 0, 50, 0, 0, 0, 0, 0, 50, 0, 0]'
    between repeat.json '.[].flows[0].bins[0, 1, 6, 7].delay_ms' 30 30.1
    between repeat.json '.[].flows[0].bins[4, 5, 10, 11].delay_ms' 10 10.1
}

test_what_only_the_relay_can_do() {
    scenario exact '{path: {drop: [100, 101, 7]}, flows: [udp(200; 32)]}'
    scenario policer '{path: {policer: {rate: "1Mbit", burst: 12500}}, flows: [udp(2000; 83)]}'
    scenario trace '{path: {trace: [range(1; 101) * 2 - 1, 400], queue: "500p"}, duration: "1200ms",
                     flows: [udp(400; 1472)]}'
    ENGINES=auto probe exact policer trace

    holds exact.json '.[] | .engine == "relay", .flows[0].losses == [7, 100, 101]'
    between policer.json '.[].flows[0].received' 1098 1100
    holds policer.json '.[] | .flows[0].lost == .links[0].policer_drops, .flows[0].delay_ms.p99 < 0.1'
    holds trace.json '.[].flows[0].bins[6:10] | map(.arrived) | . == [0, 0, 51, 50]'
}

test_routers_and_ipv6() {
    local lot='{topology: {routers: ["r1", "r2", "r3"], links: [
            {from: "near", to: "r2", rtt: "2ms"}, {from: "far", to: "r1"},
            {from: "r1", to: "r2", rtt: "10ms", rate: "4.8Mbit"},
            {from: "r2", to: "r3", rtt: "20ms", rate: "100Mbit"}, {from: "r3", to: "sink"}]},
        flows: [udp(100; 1138) + {from: "near", to: "sink"}, udp(550; 1138) + {from: "far", to: "sink"},
                udp(100; 1138) + {from: "sink", to: "far"}]}'
    scenario four "$lot"
    scenario six "$lot + {ipv6: true}"
    probe four six

    local family
    for family in four six; do
        # A frame takes under 0.1 ms at 100 Mbit/s, which only the relay adds, and 2 ms at 4.8.
        between "$family.json" '.[0].flows[0].delay_ms.min, .[1].flows[0].delay_ms.min - 0.094' 11 11.1
        between "$family.json" ".[0].flows[2].delay_ms.min, .[1].flows[2].delay_ms.min - 0.094 |
                                . - $([[ $family == four ]] && echo 1180 || echo 1200) / 600" 15 15.1
        holds "$family.json" '.[] | .flows[].lost == 0,
            [.links[].packets] == [100, 0, 550, 100, 550, 100, 650, 100, 650, 100]'
    done
    near four.json '.[].flows[1].packets_per_s' 508.47 0.2
    near six.json '.[].flows[1].packets_per_s' 500 0.2
}

test_ping_and_tc_agree() {
    scenario path '{path: {rate: "1Mbit", rtt: "40ms", queue: 10000,
                           reverse: {rate: "10Mbit", loss: "10%"}}}'
    cat >witness <<'END'
ping() { nsenter -n"$NODE_0" ping -q -s 958 -W 1 "$@" 198.18.0.2; }
sleep 1 # ping ignores its interval in the first second after boot
echo ping $(ping -c 500 -i 0.02)
echo ping $(ping -c 30 -l 30)
for space in /proc/1/fd/*; do
    [[ $(readlink "$space") != net:* ]] || nsenter -n"$space" tc -s -j qdisc
done
END
    PROGRAMS="nsenter ping tc readlink sleep" probe -x witness path

    jq -Rn '[inputs | capture("(?<received>[0-9]+) received.* = (?<min>.*?)/.*?/(?<max>.*?)/") |
             map_values(tonumber)]' output >ping.json
    likely ping.json '.[0, 2].received' 500 0.9
    # Each of these packets takes 8 ms there and 0.8 ms back, and the queue holds 10.
    between ping.json '.[0, 2] | .min, .max | . - 8.8' 40 40.2
    holds path.json '.[].links[0] | .queue_drops == 19, .packets == 511'
    between ping.json '.[1, 3].max - 8.8' 90 120.2

    grep '^\[' output | jq -s 'add | map(select(.kind != "noqueue"))' >tc.json
    holds tc.json 'map(.kind) | sort == ["netem", "netem", "netem", "netem", "tbf", "tbf"]'
    holds tc.json 'map(select(.kind == "netem") | .options | .delay.delay // .rate.rate) | sort ==
                   [0.02, 0.02, 125000, 1250000]'
    holds tc.json 'map(.options["loss-random"].loss // empty | . * 1000 | round) == [100]'
    holds tc.json 'map(select(.kind == "tbf") | [.options.rate, .drops]) | sort ==
                   [[125000, 19], [1250000, 0]]'
}
