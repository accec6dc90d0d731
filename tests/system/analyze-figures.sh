# shellcheck shell=bash
# load: tolerant
# Captures that tempt a wrong figure, each with the right one from first principles.
# shellcheck source=tests/captures.sh
source "$ROOT/tests/captures.sh"

# packets NAME PACKET...: analyses them. Each is "TIME c|s FLAGS SEQ ACK [OPTIONS]", from the client
# or the server, with - for a number that is left out.
packets() {
    printf '%s\n' "${@:2}" | awk '{
        options = $0; for (i = 0; i < 5; i++) sub(/^[^ ]* */, "", options)
        if ($3 ~ /S/) options = "mss 1000,wscale 0," options
        printf "%.6f IP %s: Flags [%s], %s%swin 60000, options [%s]\n", 10 + $1,
            $2 == "c" ? "a.1 > b.2" : "b.2 > a.1", $3, $4 == "-" ? "" : "seq " $4 ", ",
            $5 == "-" ? "" : "ack " $5 ", ", options }' >"$1"
    analyze "$1"
    holds "$1.json" '.connections[] | [to_entries[] | select(.value == null).key] == (.absent // {} | keys_unsorted)'
}

OPEN=("0 c S 0 -" "0.02 s S. 0 1" "0.0201 c . - 1")
SENT=("0.021 c P. 1:1001 1" "0.041 s . - 1001")
MORE=("0.042 c P. 1001:2001 1" "0.062 s . - 2001")

not_healthy() { holds "$1.one" '.diagnosis.advice | contains("healthy") | not'; }

test_a_syn_that_meets_time_wait() {
    packets reused "0 c S 100000 -" "0.00026 s . - 1500100000" "0.00028 c R 1500100000 -" \
        "1.0002 c S 100000 -" "1.00043 s S. 7000 100001" "1.00045 c . - 7001"
    holds reused.json '.connections | length == 1'
    holds reused.one '.connect_s == 1.00045 and .goodput_bps == null and .rtt_min_s == 0.00025'
    holds reused.one '.diagnosis | .shares.loss == null and (.advice | contains("TIME-WAIT"))'
    contains reused.one "The connect took 1 s"
    contains reused.one "no data"
}

test_stray_packets_change_no_figure() {
    local stray
    packets plain "${OPEN[@]}" "${SENT[@]}" "${MORE[@]}"
    for stray in "s . - 900000000" "s . - 4000000000" "s R 900000000 -" "c . 700000000:700000100 1" \
        "s F. 900000000 5000000" "s R 1 -" "c . 1000:1001 1"; do
        packets strayed "${OPEN[@]}" "${SENT[@]}" "0.0415 $stray" "0.0416 $stray" "${MORE[@]}"
        holds strayed.json '.connections | length == 1'
        agree plain strayed '[.goodput_bps, .rtt_median_s, .retransmits, .sender, .diagnosis]'
    done
}

test_ports_that_are_used_again_make_another_connection() {
    local again=() i
    for i in 0 1 2 3 4 5; do
        again+=("5.${i}0 c P. 70000${i}000:70000$((i + 1))000 900000000" "5.${i}2 s . - 70000$((i + 1))000")
    done
    packets reused "${OPEN[@]}" "${SENT[@]}" "${again[@]}"
    holds reused.json '.connections | length == 2'
    between reused.json '.connections[].goodput_bps' 8e4 2e5
}

test_a_stretch_that_the_capture_missed_still_counts() {
    packets gap "${OPEN[@]}" "${SENT[@]}" "9.9 c . 50000001:50001001 1" "9.9001 c P. 50001001:50002001 1" \
        "9.92 s . - 50002001" "9.98 c P. 50002001:50003001 1" "10 s . - 50003001"
    holds gap.json '.connections | length == 1'
    near gap.one .goodput_bps '8 * 50003000 / 10' 0.1
}

test_a_filled_hole_that_was_asked_for_is_a_retransmission() {
    local asking=("0.0002 s . - 1001 sack 1 {2001:3001}" "0.0003 c . 3001:4001 1" "0.0004 s . - 1001 sack 1 {2001:4001}")
    local filling=("0.001 c . 1001:2001 1" "0.0011 s . - 4001")
    packets seen "0 c . 1:1001 1" "0.0001 c . 2001:3001 1" "${asking[@]}" "${filling[@]}"
    packets begun "${asking[@]}" "${filling[@]}"
    packets only_acks "${asking[0]}" "${asking[2]}" "${filling[@]}"
    packets at_sender "0 s . - 1001" "0.0001 c . 4001:5001 1" "${asking[0]}" "${filling[@]}"
    jq -s . seen.one begun.one only_acks.one at_sender.one >all.json
    holds all.json '.[].retransmits == 1'
    packets swapped "0 c . 1:1001 1" "0.0001 c . 2001:3001 1" "${asking[0]}" "${filling[0]}"
    holds swapped.one '.retransmits == 0 and .evidence.reordered == 1'
}

test_a_path_longer_than_the_first_timeout_loses_nothing() {
    packets long "0 c S 0 -" "1 c S 0 -" "3 s S. 0 1" "3.0001 c P. 1:2 1" "4 s S. 0 1" "6.0001 s . - 2"
    holds long.one '.retransmits == 2 and .spurious_retransmits == 2 and .rtt_min_s == 3.0001'
    holds long.one '.diagnosis.shares == {"round-trips": 1}'
    packets echoed "0 c S 0 - TS val 5 ecr 0" "1 c S 0 - TS val 1005 ecr 0" "3 s S. 0 1 TS val 7 ecr 5" \
        "3.0001 c P. 1:2 1 TS val 3005 ecr 7"
    holds echoed.one '.rtt_median_s == 3.0001 and .diagnosis.shares.loss == null'
    packets unsure "0 c S 0 -" "1 c S 0 -" "3 s S. 0 1" "3.0001 c P. 1:2 1"
    holds unsure.one '.rtt_min_s == null and .spurious_retransmits == null and .diagnosis.shares.loss == null'
}

test_a_lost_syn_is_no_share_of_the_data() {
    packets lost "0 c S 0 -" "1 c S 0 -" "1.02 s S. 0 1" "1.021 c . 1:1001 1" "1.0211 c P. 1001:2001 1" \
        "1.041 s . - 2001"
    holds lost.one '.diagnosis | .cause == "loss" and .evidence.loss_rate == null'
    contains lost.one "the connect took 1.021 s"
    packets unanswered "0 c S 0 -" "1 c S 0 -" "3 c S 0 -"
    holds unanswered.one '.goodput_bps == null and .connect_s == null'
    contains unanswered.one "no SYN-ACK"
}

# timed_out NAME PACKET...: the second segment is sent again after 300 ms, and these follow.
timed_out() {
    packets "$1" "${OPEN[@]}" "${SENT[@]}" "0.042 c P. 1001:2001 1 ${STAMP:+TS val 42 ecr 41}" \
        "0.342 c P. 1001:2001 1 ${STAMP:+TS val 342 ecr 41}" "${@:2}"
}

test_a_spurious_retransmission_is_no_loss() {
    timed_out dsacked "0.36 s . - 2001" "0.362 s . - 2001 sack 1 {1001:2001}"
    timed_out too_soon "0.343 s . - 2001"
    STAMP=1 timed_out echoed "0.362 s . - 2001 TS val 350 ecr 42"
    jq -s . dsacked.one too_soon.one echoed.one >all.json
    holds all.json '.[] | .retransmits == 1 and .spurious_retransmits == 1 and .diagnosis.shares.loss == null'
    timed_out ack_lost "0.362 s . - 2001 sack 1 {1001:2001}"
    holds ack_lost.one '.diagnosis | .cause == "loss" and .evidence.loss_rate == null'
    STAMP=1 timed_out needed "0.362 s . - 2001 TS val 350 ecr 342" "0.363 s . - 2001 TS val 351 ecr 342,sack 1 {1:1001}"
    holds needed.one '.spurious_retransmits == 0'
    contains needed.one "Loss of 33% "
    timed_out untold "0.362 s . - 2001"
    holds untold.one '.spurious_retransmits == null'
    contains untold.one "Loss of up to 33% "
}

test_the_share_lost_is_the_same_wherever_it_is_seen() {
    lossy_transfer sender at=0
    lossy_transfer receiver at=1
    analyze sender
    analyze receiver
    holds sender.one '.diagnosis.evidence.loss_rate > 0.01'
    agree sender receiver .diagnosis.evidence.loss_rate
}

test_a_transfer_that_meets_an_outage_is_unfinished() {
    timed_out dead "0.942 c P. 1001:2001 1" "2.042 c P. 1001:2001 1"
    contains dead.one "nothing more was delivered for 2 s"
    holds dead.one '.diagnosis.evidence.loss_rate == null'
    near dead.one .goodput_bps '8000 / 2.042' 0.1
}

test_a_lost_fin_is_no_wait_for_the_server() {
    packets closing "${OPEN[@]}" "${SENT[0]}" "0.0211 c F. 1001 1" "${SENT[1]}" "0.3 c F. 1001 1" "0.32 s F. 1 1002"
    holds closing.one '.diagnosis.cause == "round-trips"'
    not_healthy closing
}

test_a_window_on_a_path_that_grew_longer_is_no_full_link() {
    local steps
    mapfile -t steps < <(awk 'BEGIN { for (t = 0.021; t < 2; t += rtt + 0.00001) {
        rtt = t < 0.2 ? 0.02 : 0.2
        for (i = 0; i < 60; i++) {
            printf "%.6f c . %d:%d 1\n", t + i * 0.0003, n + 1, n + 1001; n += 1000
            printf "%.6f s . - %d\n", t + i * 0.0003 + rtt, n + 1 } } }' | sort -n)
    packets rerouted "${OPEN[@]}" "${steps[@]}"
    holds rerouted.one '.diagnosis.cause == "receive-window"'
    contains rerouted.one "for each 200.1 ms round trip"
}

test_the_same_from_the_receivers_end() {
    local open=("0 c S 0 - TS val 1000 ecr 0" "0.00001 s S. 0 1 TS val 1 ecr 1000") steps
    packets long "${open[@]}" "1 c S 0 - TS val 2000 ecr 0" "1.00001 s S. 0 1 TS val 1001 ecr 1000" \
        "1.2 c . - 1 TS val 2200 ecr 1"
    holds long.one '.rtt_min_s == 1.2 and .spurious_retransmits == 2 and .diagnosis.shares.loss == null'

    open+=("0.02 c . - 1 TS val 1020 ecr 1")
    packets first_lost "${open[@]}" "0.0201 c F. 1001 1 TS val 1020 ecr 1" "0.07 c P. 1:1001 1 TS val 1070 ecr 1" \
        "0.0701 s . - 1002 TS val 71 ecr 1070"
    contains first_lost.one "Loss of 50% "
    packets overtaken "${open[@]}" "0.0201 c . 1001:2001 1 TS val 1020 ecr 1" "0.04 c . 1:1001 1 TS val 1020 ecr 1"
    holds overtaken.one '.retransmits == 0 and .evidence.reordered == 1'

    mapfile -t steps < <(awk 'BEGIN { for (t = 0.0201; t < 2; t += t < 0.2 ? 0.02 : 0.2)
        for (i = 0; i < 60; i++) {
            now = t + i * 0.0003; stamp = 1 + int(now * 1000)
            printf "%.6f c . %d:%d 1 TS val %d ecr %d\n", now, n + 1, n + 1001, 999 + stamp, heard[i] ? heard[i] : 1
            n += 1000; heard[i] = stamp
            printf "%.6f s . - %d TS val %d ecr %d\n", now + 0.00001, n + 1, stamp, 999 + stamp } }')
    packets rerouted "${open[@]}" "${steps[@]}"
    holds rerouted.one '.diagnosis | .cause == "receive-window" and .stalls == null'
    near rerouted.one .rtt_median_s 0.2 1
}

test_a_response_that_is_still_coming_has_no_time() {
    packets cut "${OPEN[@]}" "0.021 c P. 1:101 1" "0.041 s . 1:1001 101" "0.0411 c . - 1001"
    holds cut.one '.diagnosis | .cause == "round-trips" and .evidence.transaction_s == null'
}

test_one_packet_is_no_faster_than_its_ack_shows() {
    packets slow "${OPEN[@]}" "0.021 c P. 1:1001 1" "1.2 s . - 1001"
    near slow.one .goodput_bps '8000 / 1.2' 0.1
    not_healthy slow
    packets less_slow "${OPEN[@]}" "0.021 c P. 1:1001 1" "0.14 s . - 1001"
    near less_slow.one .goodput_bps '8000 / 0.14' 0.1
}

test_a_moment_gives_no_rate_and_shows_no_health() {
    local name
    packets one "0 c P. 1:1001 1" "0.00002 s . - 1001"
    packets burst "0 c . 1:1001 1" "0.00001 c P. 1001:2001 1" "0.00002 s . - 2001"
    packets acks "0 s . - 1" "0.00001 s . - 60001"
    packets one_way "0 c S 0 -" "0.02 c . 1:1001 1" "0.0201 c P. 1001:2001 1"
    packets unacknowledged "${OPEN[@]}" "${SENT[0]}"
    packets unused "${OPEN[@]}"
    packets kept_alive "0 c . 5000000:5000001 7000000" "0.02 s . - 5000001" "45 c . 5000000:5000001 7000000"
    for name in one burst acks one_way unacknowledged unused kept_alive; do
        holds $name.one '.goodput_bps == null and .retransmits == 0'
        not_healthy $name
    done
    packets whole "${OPEN[@]}" "${SENT[@]}"
    contains whole.one "TCP is healthy"
}

test_the_median_rtt_is_that_of_most_of_the_time() {
    local steps
    mapfile -t steps < <(awk 'BEGIN { for (t = 0.021; t < 3; t += rtt + 0.0001) {
        rtt = t < 1 ? 0.02 : 0.2
        print t, "c . " n + 1 ":" n + 1001, 1; n += 1000; print t + rtt, "s . -", n + 1 } }')
    packets rerouted "${OPEN[@]}" "${steps[@]}"
    near rerouted.one .rtt_median_s 0.2 1
}

# iperf3 NAME INTERVALS TOTALS: analyses a client's output. Both are jq's.
iperf3() {
    jq -n "{start: {connected: [{socket: 5}], tcp_mss_default: 1000},
            intervals: [$2 | {streams: [{socket: 5, seconds: 1} + .]}],
            end: {streams: [$3 | .sender.socket = 5]}}" >"$1"
    analyze "$1"
}

test_iperf3_figures() {
    iperf3 lossy '{bytes: 10000, retransmits: 30, rtt: 50000, snd_cwnd: 1000}' \
        '{receiver: {bytes: 10000, bits_per_second: 80000}}'
    contains lossy.one "Loss of up to 75% "
    iperf3 outage '{bytes: 1e6, rtt: 20000}, {bytes: 1e6, rtt: 21000}, {bytes: 1e6, rtt: 90000},
        (range(9) | {bytes: 0, rtt: 90000})' '{sender: {retransmits: -1}}'
    holds outage.one '.rtt_median_s == 0.021 and .retransmits == null'
    iperf3 instant '{bytes: 1000, seconds: 0.0001}' '{receiver: {bytes: 1000, seconds: 0.0001, bits_per_second: 8e7}}'
    holds instant.one '.goodput_bps == null and (.absent.goodput_bps | contains("too short"))'
    iperf3 nothing '{bytes: 80000}' '{receiver: {bytes: 0, seconds: 1, bits_per_second: 0}}'
    holds nothing.one '.goodput_bps == 0'
}

test_unread_bytes_count_from_the_window_of_the_syn() {
    local there='IP 192.0.2.1.40000 > 192.0.2.2.80: Flags' back='IP 192.0.2.2.80 > 192.0.2.1.40000: Flags'
    cat >capture.txt <<END
10:00:00.000000 $there [S], seq 1000, win 65535, options [mss 1000], length 0
10:00:00.050000 $back [S.], seq 5000, ack 1001, win 2000, options [mss 1000], length 0
10:00:00.051000 $there [.], seq 1001:2001, ack 5001, win 65535, length 1000
10:00:00.052000 $there [.], seq 2001:3001, ack 5001, win 65535, length 1000
10:00:00.101000 $back [.], ack 2001, win 1000, length 0
10:00:00.102000 $back [.], ack 3001, win 0, length 0
10:00:03.000000 $back [.], ack 3001, win 2000, length 0
10:00:03.000100 $there [P.], seq 3001:4001, ack 5001, win 65535, length 1000
10:00:03.050100 $back [.], ack 4001, win 1000, length 0
END
    tcpbench analyze capture.txt -o analysis.json
    holds analysis.json '.connections[0].diagnosis.evidence.unread_bytes == 2000'
}
