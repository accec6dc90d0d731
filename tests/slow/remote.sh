# shellcheck shell=bash disable=SC2016
# load: background
# What `run --remote` takes long to show.
# shellcheck source=tests/remote.sh
source "$ROOT/tests/remote.sh"

far_agent_has_gone() {
    ! pgrep -f '^[^ ]*tcpbench agent' >/dev/null
}

# A stopped ssh neither passes anything on nor closes, like a network that has gone.
fall_silent() {
    "$TCPBENCH" run scenario.json "${REMOTE[@]}" >stdout 2>stderr &
    local run=$! status=0
    eventually flows_are_running
    kill -STOP "$(pgrep -P $run -x ssh)"
    sleep 25
    eventually far_agent_has_gone
    wait $run || status=$?
    ((status == 4)) || fail "$(cat stderr)"$'\n'"exit $status"
    eventually nothing_runs
}

test_both_agents_give_up_on_silence() {
    scenario '{duration: "200s", flows: [{cc: "reno"}, {cc: "reno", from: "right"}]}'
    on_left fall_silent --rate 1Mbit --rtt 2ms
    holds report.json '.complete == false'
}

test_link_is_not_named_without_a_sign() {
    scenario '{warmup: "1s", duration: "2s", variants: {loss: {},
        "receive-window": {"flows.0.receiver.rcvbuf": "4KiB"},
        "think-time": {"flows.0.rate": "500kbit"}}}'
    on_left run_scenario --rate 100Mbit --rtt 20ms --loss 1%
    holds report.json '.cases[].diagnosis | (.shares.link // 0) < 0.1'
    holds report.json "$(named loss '.diagnosis.cause == "loss"')"
}

test_bbr_needs_the_rate_stated() {
    grep -qw bbr /proc/sys/net/ipv4/tcp_allowed_congestion_control ||
        skip "BBR is not open to users without privilege here"
    scenario '{warmup: "1s", duration: "2s", flows: [{cc: "bbr"}]}'
    on_left run_scenario --rate 20Mbit --rtt 30ms
    holds report.json '.cases[0] | .diagnosis.cause == "unknown", any(.notes[]; test("path.rate"))'
    scenario '{warmup: "1s", duration: "2s", flows: [{cc: "bbr"}], path: {rate: "20Mbit"}}'
    on_left run_scenario --rate 20Mbit --rtt 30ms
    holds report.json '.cases[0].diagnosis.cause == "link"'
}
