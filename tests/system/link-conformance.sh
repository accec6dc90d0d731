# shellcheck shell=bash disable=SC2016
# load: tolerant
# Rate, delay, queue and the distribution's qdiscs, measured from outside. tests/kernels has the
# other link features.
# A datagram of 1472 bytes is a frame of 1514, so 12.112 Mbit/s carries 1000 of them a second.
# shellcheck source=tests/links.sh
source "$ROOT/tests/links.sh"

test_rate_delay_and_queue() {
    scenario full '{path: {rate: "12.112Mbit", rtt: "200ms", queue: "50p"}, flows: [udp(1500; 1472)]}'
    scenario idle '{path: {rate: "1Mbit", rtt: "20ms"}, flows: [udp(20; 1472)]}'
    scenario small '{path: {rate: "12.112Mbit", rtt: "200ms", queue: "20p"}, flows: [udp(3000; 32)]}'
    scenario back '{path: {rtt: "10ms", mtu: 9000, reverse: {rate: "36.056Mbit"}},
                    flows: [udp(600; 8972) + {from: "right", to: "left"}, udp(600; 8972)]}'
    scenario slow '{path: {rate: "100kbit"}, flows: [udp(200; 83)]}'
    probe full idle small back slow

    near full.json '.[].flows[0].packets_per_s' 1000 0.1
    # The 50 that wait, and its own millisecond on the wire.
    near full.json '.[].flows[0].delay_ms.p90 - 100' 51 2
    holds full.json '.[] | .links[0] as $link | .flows[0] |
        .lost == $link.queue_drops, $link.loss_drops == 0, .received == $link.packets,
        .received * 1514 == $link.bytes, .overtaken == 0, $link.backlog_bytes == 0'
    holds full.json '.[].links[1].packets == 0'
    between idle.json '.[].flows[0].delay_ms | .min, .max | . - 12.112' 10 10.1
    holds small.json '.[].flows[0].lost == 0'
    near back.json '.[].flows[0].packets_per_s' 500 0.2
    between back.json '.[].flows[1].delay_ms | .min, .p90' 5 5.2
    between slow.json '.[].flows[0].gap_ms | .p50, .p90' 9.99 10.01
}

test_other_disciplines_run_on_netem() {
    scenario cake '{path: {rate: "6.056Mbit", qdisc: "cake", ecn: true}, flows: [udp(550; 1472)]}'
    scenario pie '{path: {rate: "6.056Mbit", qdisc: "pie"}, duration: "3s", flows: [udp(600; 1472)]}'
    scenario pfifo '{flows: [udp(1500; 83)], path: {rate: "2Mbit", qdisc: "pfifo", queue: "20p",
                                                    schedule: [{at: "100ms", rate: "1Mbit"}]}}'
    ENGINES=auto MODULES="sch_cake sch_pie" probe -e cake pie pfifo

    holds cake.json '.[] | .engine == "netem", .flows[0].marked > 5,
                     .flows[0].marked == .links[0].ecn_marks'
    holds cake.json '.[].notes | startswith("cake ran with the kernel")'
    # 20 packets of 1 ms, and the 12 that are being sent in the room of one full frame.
    near pfifo.json '.[].flows[0].delay_ms.max' '20 + 12' 3
    # PIE drops at random, and swings. A fifo would fill, for a p10 of 60 ms and a median of 200.
    holds pie.json '.[] | .flows[0].lost == .links[0].queue_drops, (.flows[0].delay_ms | .p10 < 15, .p50 < 100)'
}
