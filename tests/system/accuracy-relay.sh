# shellcheck shell=bash disable=SC2016
# shellcheck source=tests/accuracy.sh
source "$ROOT/tests/accuracy.sh"

bench() {
    measured "${AS:-tcpbench}" run --engine relay -o report.json "$@"
}

test_long_fat_path() {
    check_long_fat_path
    holds report.json '.environment | .engine == "relay", .clock == "real"'
}

test_long_fat_path_without_root() {
    AS=unprivileged check_long_fat_path
    holds report.json '.environment | .cpu_method == "relay-calls", (.cpu_excludes | any(test("timers")))'
}

test_slow_path() { check_slow_path; }
test_offloaded_gigabit() { check_offloaded_gigabit; }
test_iperf3_flow_agrees_without_root() { AS=unprivileged check_iperf3_flow_agrees; }
test_goodput_is_what_arrived() { check_goodput_is_what_arrived; }
test_buffers_are_read_back() { check_buffers_are_read_back; }

# Here the run must be invalid, so it is repeated only if a busy machine is all that it blames.
overload() {
    ended=0
    tcpbench run --engine relay -o report.json "$@" || ended=$?
    ! all_values report.json '.cases[0].problems[]' 'test("quieter machine")' || return 4
}

# shellcheck disable=SC2317
test_rate_beyond_the_emulator() {
    bench() { measured overload "$@" && return "$ended"; }
    check_rate_beyond_the_emulator
}

stock_iperf3() {
    exits 0 tcpbench exec --engine relay "$@" -o out.json --server 'iperf3 -s -1 >/dev/null' -- \
        iperf3 -c right -C cubic -O 1 -t 3 -J --get-server-output
    mv stdout iperf3.json
    undisturbed out.json
}

test_stock_iperf3_reports_our_goodput() {
    local path=(--set path.rate=50Mbit --set path.rtt=20ms --set path.queue=1000p)
    trial '{path: {}, duration: "2s"}' "${path[@]}"
    measured stock_iperf3 "${path[@]}"
    near iperf3.json '.end.sum_received.bits_per_second' "$(jq '.cases[0].metrics.goodput_bps' report.json)" 2
}

ask_for_twice_rmem_max() {
    trial "{path: {rate: \"10Mbit\", rtt: \"10ms\"}, warmup: 0, duration: \"200ms\",
            flows: [{receiver: {rcvbuf: (2 * $(</proc/sys/net/core/rmem_max))}}]}"
}

test_rcvbuf_beyond_the_limit_is_named_without_root() {
    AS=unprivileged exits 3 ask_for_twice_rmem_max
    contains stderr net.core.rmem_max
    [[ ! -e report.json ]] || fail "a refused run left a report"
}

test_rcvbuf_beyond_the_limit_is_granted_to_root() {
    needs_root "to pass net.core.rmem_max"
    ask_for_twice_rmem_max
    holds report.json ".cases[0].runs[0].flows[0].receiver.rcvbuf_bytes == 4 * $(</proc/sys/net/core/rmem_max)"
}

test_a_part_of_the_cost_is_not_passed_off_as_the_whole() {
    AS=unprivileged trial '{path: {}, flows: [{rate: "10Mbit"}], warmup: 0, duration: "200ms"}'
    holds report.json '.cases[0] | .metrics.sender_cpu_ns_per_ack == null,
                       (.absent.sender_cpu_ns_per_ack | test("softirq"))'
}
