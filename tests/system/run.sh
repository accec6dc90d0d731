# shellcheck shell=bash disable=SC2016,SC2317
# The command itself: outputs, exit codes, expectations and signals.

# quick JQ: writes quick.json, a run of a third of a second that a busy machine seldom upsets.
quick() {
    jq -n '{path: {rate: "5Mbit", rtt: "20ms"}, warmup: "150ms", duration: "200ms"} + ('"${1:-{\}}"')' >quick.json
}

test_writes_under_results_by_default() {
    quick '{name: "../odd name"}'
    measured tcpbench run quick.json >stdout
    holds "$(find results -name '*odd-name-*.json' | sort | tail -n 1)" \
        '.format == "tcpbench-report/1", .complete, .scenario.name == "../odd name"'
    contains stdout "Mbit/s"
}

test_standard_output_holds_only_the_report() {
    quick '{repeat: 3, seed: 7}'
    last_report() { tcpbench run quick.json -o - >report.json; }
    measured last_report
    holds report.json '.cases[0] | (.runs | map(.seed)) == [7, 8, 9],
                       .metrics.goodput_bps == (.runs | map(.metrics.goodput_bps) | sort[1])'
    [[ ! -e results ]] || fail "results/ was made"
}

test_every_form_of_expectation() {
    quick '{flows: [{name: "a"}], variants: {plain: {}, held: {"flows.0.rate": "1Mbit"}},
            sweep: {"path.rate": ["5Mbit", "2Mbit"]}, expect: [
        {where: {"path.rate": "2Mbit"}, metric: "goodput_bps", max: "3Mbit"},
        {variant: "held", flow: "a", cause: "think-time"},
        {variant: "held", metric: "goodput_bps", relative_to: {variant: "plain"}, max: 0.8},
        {variant: "plain", where: {"path.rate": "5Mbit"}, metric: "total_cpu_ns_per_kib", max: 1, optional: true}]}'
    exits 0 measured tcpbench run quick.json -o report.json
    holds report.json '[.cases[] | [.checks[] | "\(.expectation) \(.status)"]] ==
        [["3 skipped"], ["0 pass"], ["1 pass", "2 pass"], ["0 pass", "1 pass", "2 pass"]]'
}

test_exit_codes() {
    quick '{expect: [{metric: "goodput_bps", min: "6Mbit"}]}'
    exits 1 measured tcpbench run quick.json -o report.json
    holds report.json '.verdict == "fail", .cases[0].checks[0].min == 6e6'

    quick '{expect: [{metric: "total_cpu_ns_per_kib", max: 1}]}'
    exits 3 measured tcpbench run quick.json -o report.json
    contains stderr "counted clock"
    holds report.json '.verdict != "pass"'

    quick
    exits 3 tcpbench run quick.json --set flows.0.cc=nonesuch
    contains stderr "modprobe tcp_nonesuch"
    exits 3 tcpbench run quick.json --set module_params.tcp_cubic.hystart=0
    exits 2 tcpbench run quick.json --set path.rat=1Mbit
    exits 2 tcpbench run quick.json --engin relay --repat 2
    contains stderr "did you mean --repeat"
    exits 2 tcpbench run satellite --capture -set seed=2
    contains stderr "unknown option -s"
    exits 2 tcpbench run satellite --capture=yes
    contains stderr "--capture takes no value"
    cp "$ROOT/scenarios/satellite.json" kept.pcap
    exits 2 tcpbench run kept.pcap --set variants=null --set sweep=null --set expect=null --capture -o kept.json
    contains stderr "kept.pcap is also an input"
    exits 2 tcpbench run quick.json --clock counted
    exits 2 tcpbench run quick.json --jobs 2
    exits 2 tcpbench rum
    contains stderr '"run"'
}

test_unwritable_output_is_found_first() {
    quick '{duration: "1000s"}'
    exits 2 timeout 20 "$TCPBENCH" run quick.json -o missing/report.json
    contains stderr missing/report.json
    exits 2 timeout 20 "$TCPBENCH" run quick.json -o quick.json
}

test_interrupt_keeps_the_finished_cases() {
    quick '{variants: {first: {}, second: {duration: "1000s"}}}'
    env --default-signal=INT "$TCPBENCH" run quick.json -o report.json --capture >/dev/null &
    local status=0
    until [[ -e report.1-first.pcap ]]; do
        kill -0 $! || fail "it ended too soon"
        sleep 0.05
    done
    kill -INT $!
    wait $! || status=$?
    ((status == 130)) || fail "exit $status"
    holds report.json '.complete == false, .verdict != "pass", [.cases[].name] == ["first"]'
    [[ ! -e report.2-second.pcap ]] || fail "half a capture was kept"
}

test_progress_shows_on_a_terminal_only() {
    quick '{duration: "600ms"}'
    script -qec "$TCPBENCH run quick.json -o /dev/null" terminal >/dev/null || true
    contains terminal "[1/1] quick: 0."
    piped() { tcpbench run quick.json -o /dev/null >/dev/null 2>stderr; }
    measured piped
    [[ ! -s stderr ]] || fail "$(cat stderr)"
}

test_sysctls_stay_in_their_hosts() {
    local before
    before=$(cat /proc/sys/net/ipv4/tcp_{rmem,timestamps,congestion_control})
    quick '{sysctl: {"net.ipv4.tcp_timestamps": 0}, hosts: {right: {sysctl: {"net.ipv4.tcp_rmem": "20000 20000 20000"}}}}'
    measured tcpbench run quick.json -o report.json
    holds report.json '.cases[0].runs[0].flows[0] | .sender.mss_bytes == 1460,
                       .receiver.rcvbuf_bytes == 20000, .sender.rcvbuf_bytes != 20000'
    near report.json '.cases[0].metrics.ceiling_bps' '5e6 * 1460 / 1514' 0.001
    [[ $before == "$(cat /proc/sys/net/ipv4/tcp_{rmem,timestamps,congestion_control})" ]] ||
        fail "the machine's own settings changed"
}

test_doctor_names_each_gap() {
    exits 0 unprivileged doctor --quick
    grep -qE '^yes +namespaces' stdout
    grep -qE '^yes +CPU accounting|^no +CPU.*root' stdout
    grep -qE '^yes +QEMU .*plugin' stdout
    PATH=/nonexistent exits 0 "$TCPBENCH" doctor --quick
    grep -qE '^no +QEMU .*install' stdout
    grep -qE '^no +iperf3 .*install' stdout
}
