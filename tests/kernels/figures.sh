# shellcheck shell=bash disable=SC2016
# load: tolerant
# Odd but ordinary scenarios, each with the right value of a figure that is easy to get wrong.

# bench NAME [ARGUMENTS...]: runs tests/scenarios/figures/NAME.json on each of $ENGINES. case.json
# then holds the case of each, one after the other.
bench() {
    local engine
    for engine in ${ENGINES:-netem}; do
        tcpbench run "$ROOT/tests/scenarios/figures/$1.json" "${@:2}" --engine "$engine" --jobs 1 \
            --kernel "$("$ROOT/tests/kernels/build" clean)" -o report.json
        jq '.cases[]' report.json >"$engine.case"
    done
    for engine in ${ENGINES:-netem}; do cat "$engine.case"; done >case.json
}

test_no_quantile_ignores_what_is_unfinished() {
    bench unfinished-transfers
    between case.json .metrics.completion_median_s 0.030 0.031
    holds case.json '.metrics.completion_p99_s == null, (.absent.completion_p99_s | test("more than 30")),
                     .runs[0].flows[0].latency.quantile[-1] < 0.9'
    holds case.json '.diagnosis | .cause == "loss", .evidence.unfinished > 15, (.advice | test("healthy") | not)'
}

test_a_duplicate_makes_up_for_no_loss() {
    ENGINES="netem relay" bench udp-duplicates
    between case.json .metrics.udp_loss 0.14 0.26
    near case.json '.metrics | .udp_delivered_bps / (1 - .udp_loss)' 200e3 1
}

test_datagrams_on_their_way_are_not_lost() {
    bench probe-in-flight
    holds case.json '.metrics.udp_loss == null'
    # With loss on the way back, the flow that does not go there must still show none.
    ENGINES="netem relay" bench udp-rtt-step --set path.reverse.loss=2%
    holds case.json '.flows[0].metrics.udp_loss == 0, .metrics.probe_rtt_p99_s == null'
    between case.json '.flows[1].metrics.udp_loss' 0 0.08
}

test_a_stopped_probe_loses_no_echo() {
    ENGINES=relay bench idle-probe --set path.rtt=300ms --set flows.0.stop=2s --set warmup=0 --set 'path.drop=[5]'
    near case.json .metrics.udp_loss '1 / 85' 2
}

test_a_queue_longer_than_the_run_hides_no_loss() {
    bench udp-duplicates --set 'path={"rate": "20kbit", "duplicate": null, "loss": null, "queue": "20KiB"}'
    holds case.json '.metrics | .queue_drops > 500, .udp_loss == null'
}

test_every_short_transfer_counts_alike() {
    bench short-flows-rtt
    between case.json .metrics.rtt_median_s 0.020 0.0205
    holds case.json '.diagnosis.evidence.loss_rate == null'
    ENGINES="netem relay" bench short-flows-loss
    # The rate is quoted only where loss leads. That is an even chance, and this netem takes no seed.
    jq '.diagnosis | select(.cause == "loss")' case.json >losses.json
    [[ -s losses.json ]] || fail "loss leads on neither engine"
    between losses.json .evidence.loss_rate 0.02 0.04
    # Of the transfers' time, 3% of them wait 1 s for a SYN, and all take 30 ms.
    between case.json '.diagnosis.shares.loss' 0.35 0.7
}

test_a_handshake_between_samples_is_not_lost() {
    ENGINES=relay bench short-flows-loss --set path.loss=null --set 'path.drop=[2]' --set sample_interval=100ms
    # The one SYN that is lost waits for 1 s, nearly all of it in the warm-up.
    between case.json '.diagnosis.shares["round-trips"]' 0.99 1
}

test_a_retransmission_proves_no_loss() {
    bench three-second-path
    holds case.json '.metrics.retransmits > 0, .diagnosis.shares == {"round-trips": 1}'
    ENGINES="netem relay" bench no-dsack
    holds case.json '.metrics | .retransmits > 50, .spurious_retransmits == null'
    holds case.json '.diagnosis | .shares.loss == null'
    # Whether the reordering still holds the window down at the end is a matter of chance.
    jq -s 'map(.diagnosis | select(.cause == "congestion-window"))' case.json >held.json
    holds held.json '.[].explanation | startswith("Nothing was dropped")'
}

test_an_outage_leaves_no_stale_figure() {
    ENGINES="netem relay" bench endless-outage
    holds case.json '.metrics | .rtt_median_s, .rtt_p99_s, .ceiling_bps | . == null'
    holds case.json '(.absent.ceiling_bps | test("down")), .models == []'
}

test_a_ceiling_is_over_the_flows_own_time() {
    bench ceiling-after-stop
    near case.json '.flows[0].metrics.ceiling_bps, .diagnosis.evidence.ceiling_bps' 19.128e6 0.01
    near case.json '.metrics.ceiling_bps' 9.564e6 0.1
}

test_a_flow_that_has_not_started_adds_nothing_to_what_the_others_could_give() {
    bench late-second-flow
    near case.json .metrics.ceiling_bps '15e6 * 1448 / 1514' 0.1
    near case.json .diagnosis.evidence.ceiling_bps '10e6 * 1448 / 1514' 0.1
    holds case.json '.diagnosis | .cause == "link", (.advice | startswith("Only a faster link"))'
}

test_a_first_syn_that_is_never_answered_is_loss() {
    ENGINES=relay bench lost-first-syn
    holds case.json '[.flows[] | [.metrics.transactions > 0, .diagnosis.cause]] | sort ==
                     [[false, "loss"], [true, "round-trips"]]'
}

test_a_ceiling_is_over_every_hop_together() {
    bench ceiling-after-stop --set path=null --set 'flows=[{"from": "a", "to": "z"}]' --set duration=1s \
        --set 'topology={"routers": ["r"], "links": [
            {"from": "a", "to": "r", "rate": "20Mbit", "rtt": "2ms", "schedule": [{"at": "1.5s", "rate": "4Mbit"}]},
            {"from": "r", "to": "z", "rate": "2Mbit", "rtt": "2ms", "schedule": [{"at": "1.5s", "rate": "20Mbit"}]}]}'
    near case.json '., .flows[0] | .metrics.ceiling_bps' '3e6 * 1448 / 1514' 0.1
}

# The SYN, its answer and the ACK take 0.17 s, and the data 1.17 s.
test_a_packet_arrives_after_its_last_bit() {
    ENGINES="netem relay" bench one-packet
    between case.json .metrics.completion_s 1.34 1.37
}

test_bursts_on_a_slow_link_are_valid() {
    ENGINES="netem relay" bench one-packet --set path.rate=200kbit --set duration=3s \
        --set 'flows=[{"type": "rr", "request": 4000, "think": "50ms"}]'
    holds case.json .valid
    # Three frames there, two of them full, and 67 bytes back.
    near case.json .metrics.transaction_median_s '0.010 + (4198 + 67) * 8 / 200e3' 2
}

test_a_lost_syn_leaves_no_figure_too_low() {
    ENGINES=relay bench three-second-path --set path.rtt=20.5ms --set 'path.drop=[1]' --set sample_interval=300ms \
        --set flows.0.bytes=10000
    between case.json .metrics.rtt_min_s 0.0205 0.0216
    holds case.json '.metrics | .rtt_median_s >= .rtt_min_s'
    near case.json '.runs[0] | .links[0].utilization / (8 * .links[0].bytes / 10e6 / .measured_s)' 1 0.1
}

test_models_and_advice_follow_the_schedule() {
    bench scheduled-rtt
    near case.json '(.models[] | select(.name == "window/RTT").goodput_bps) / .metrics.goodput_bps' 1 3
    holds case.json '.diagnosis.advice | test("needs 1.14 MiB")'
    bench scheduled-rtt --set 'path.schedule=[{"at": "2s", "rtt": "100ms"}, {"at": "3.5s", "outage": true}]'
    holds case.json '.diagnosis.advice | test("needs 1.14 MiB")'
    bench scheduled-rtt --set path.schedule.0.loss=1% --set duration=1s
    near case.json '.models[] | select(.name == "Mathis").goodput_bps' '8 * 1448 / 0.1 * (150 | sqrt)' 0.01
}

test_a_cases_sentence_is_about_the_case() {
    bench two-hundred-flows
    holds case.json '.diagnosis.cause == "link", .diagnosis.evidence.goodput_bps == .metrics.goodput_bps,
                     any(.flows[]; .diagnosis.cause == "loss")'
}

test_transfers_that_fill_the_link_name_it() {
    bench short-flows-loss --set 'path={"rate": "500kbit", "loss": null}' --set duration=1s
    holds case.json '.diagnosis.cause == "link", .metrics.completion_median_s == null'
}

test_tiny_writes_use_up_the_senders_cpu() {
    ENGINES="netem relay" bench one-byte-writes --set warmup=100ms --set duration=200ms
    holds case.json '.valid, .diagnosis.cause == "cpu"'
}

test_a_run_that_measured_nothing_replaces_no_file() {
    echo good | tee report.json >report.xml
    exits 4 tcpbench run "$ROOT/tests/scenarios/figures/few-ports.json" -o report.json --junit report.xml \
        --html fresh.html --kernel "$("$ROOT/tests/kernels/build" clean)"
    contains stderr "run out of ports"
    contains stderr ip_local_port_range
    contains fresh.html "run out of ports"
    exits 4 tcpbench run "$ROOT/tests/scenarios/figures/endless-outage.json" --set path.loss=100% \
        -o report.json --kernel "$("$ROOT/tests/kernels/build" clean)"
    contains stdout "no connection was made"
    contains stdout "report.json is left as it was"
    [[ $(cat report.json report.xml) == $'good\ngood' ]] || fail "a file was replaced"
}
