# shellcheck shell=bash disable=SC2016
# `run --remote` through a real sshd, across a path whose rate and RTT the test knows and it does not.
# shellcheck source=tests/remote.sh
source "$ROOT/tests/remote.sh"
# shellcheck source=tests/documents.sh
source "$ROOT/tests/documents.sh"

find_stalls() {
    remote window-stall --set path.rate=20Mbit --set expect=null --set flows.0.cc=reno \
        --set warmup=300ms --set duration=1s
}

test_the_netbsd_stall() {
    over_known_path find_stalls --rate 20Mbit --rtt 2ms
    holds report.json '[.cases[].diagnosis.cause] == ["link", "receiver-stall", "sender-stall"]'
    near report.json "$(named healthy .metrics.goodput_bps)" '20e6 * 1448 / 1514' 3
    between report.json '.cases[1:][].metrics.goodput_bps' 2e6 5e6
    near report.json '.cases[1:][].diagnosis.stalls.median_s' 0.1 15
    fits report.json
    holds report.json '.cases[].figures[].same_conditions == false'
    holds report.json ".environment | .kernel == \"$(uname -r)\", .remote_kernel == .kernel,
        .instrument.remote_agent == .instrument.agent, .remote_host == \"right\",
        .engine == \"none\", .cpu_method == \"none\""
    holds report.json '.cases[0] as $case | "queue_drops", "queue_max_bytes", "sender_cpu_ns_per_ack",
        "receiver_cpu_ns_per_kib" | $case.metrics[.] == null and ($case.absent[.] | test("real"))'
}

test_the_split_write() {
    scenario '{warmup: "auto", flows: [{type: "rr", cc: "reno", request: 52, response: 20, transactions: 16}],
        variants: {whole: {}, split: {"flows.0.request": [1, 51]},
                   back: {"flows.0.request": [1, 51], "flows.0.from": "right"},
                   reconnect: {"flows.0.request": [1, 51], "flows.0.reconnect": true,
                               "flows.0.receiver.quickack": false}}}'
    over_known_path run_scenario --rate 100Mbit --rtt 10ms
    holds report.json '[.cases[].diagnosis.cause] == ["round-trips"] + [range(3) | "nagle-delayed-ack"]'
    # The cookie adds no byte and no round trip.
    holds report.json '.cases[].metrics | .transactions == 16, .delivered_bytes == 16 * 72'
    between report.json "$(named whole '.runs[0].flows[0].latency.time_s[0]')" 0.010 0.012
    between report.json "$(named whole .metrics.transaction_median_s)" 0.010 0.015
    between report.json '.cases[1:][].metrics.transaction_median_s' 0.055 0.085
}

test_bulk_flows_either_way_over_ipv6() {
    scenario '{path: {rate: "2Mbit"}, variants: {
        back: {"flows.0.from": "right", "flows.0.count": 3,
               "flows.0.receiver.rcvbuf": "48KiB"},
        sized: {warmup: "auto", flows: [{cc: "reno", bytes: "1MiB"}]},
        window: {"flows.0.receiver.rcvbuf": "8KiB", "flows.0.stop": "1200ms"}}}'
    over_known_path run_scenario --rate 20Mbit --rtt 10ms --queue 4MiB --set ipv6=true
    # The stated rate is untrue, so only the queue can show that the path is full.
    holds report.json '.cases[:2][] | .diagnosis.cause == "link", .metrics.ceiling_bps == null,
        any(.notes[]; test("carried more than the scenario.s rate of 2 Mbit/s"))'
    near report.json "$(named back .metrics.goodput_bps)" '20e6 * 1428 / 1514' 3
    holds report.json "$(named sized '.metrics.delivered_bytes == 1048576')"
    # 445 ms on the wire, after a handshake, the way there, and the first round of slow start.
    between report.json "$(named sized .metrics.completion_s)" 0.455 0.5
    holds report.json "$(named window '.flows[0].diagnosis.cause == "receive-window"')"
}

# stranger TEXT: connects to the flow's port, writes that, and succeeds if it is reset unanswered.
stranger() {
    python3 - "$1" <<-'END'
	import socket, sys
	try:
	    with socket.create_connection(("right", 5300), 2) as connection:
	        connection.sendall(sys.argv[1].encode())
	        sys.exit("answered: %r" % connection.recv(100))
	except (ConnectionResetError, BrokenPipeError):
	    pass
	END
}

on_right() {
    ssh -F ssh_config right "$@"
}

listens() {
    on_right ss -Hltun | awk '$5 !~ /:2222$/ { print $5 }' >ports
    [[ -s ports ]]
}

meet_strangers() {
    tcpbench run scenario.json "${REMOTE[@]}" --remote-port 5300 >stdout &
    eventually listens
    [[ $(cat ports) == "$TCPBENCH_SERVER:5300" && -z $(ss -Hltun) ]] || fail "open: $(cat ports)"
    stranger "$(printf %052d 0)"
    # From any other address it need not even speak.
    { declare -f stranger && echo "stranger ''"; } | on_right bash
    wait $! || (($? == 4))
}

test_strangers_are_refused() {
    scenario '{warmup: "auto", flows: [{type: "rr", cc: "reno", request: 52, response: 20,
                                        reconnect: true, transactions: 30, think: "100ms"}]}'
    on_left meet_strangers --rtt 2ms
    holds report.json '.cases[0].runs[0] | .remote.refused_connections == 2,
        .metrics.transactions == 30, .metrics.delivered_bytes == 30 * 72,
        any(.notes[]; test("not this run.s")), all(.problems[]; test("connection") | not)'
}

# kill_unheard SIGNAL PID: the far agent hears of it late, as when a full queue drops ssh's last
# packet. By then a socket that was closed in order would have sent all it held, and be in TIME-WAIT.
kill_unheard() {
    local sshd
    sshd=$(pgrep -n -f '^sshd(-session)?: tester')
    kill -STOP "$sshd"
    kill "-$1" "$2"
    eventually flows_have_closed
    kill -CONT "$sshd"
}

flows_have_closed() {
    [[ -z $(ss -Htn '( not dport = :2222 )') ]]
}

# cut SIGNAL VICTIM CODE: the run ends with CODE, and leaves nothing.
cut() {
    local run status=0
    "$TCPBENCH" run scenario.json "${REMOTE[@]}" >stdout 2>stderr &
    run=$!
    eventually flows_are_running
    ! nothing_runs || fail "the test cannot see the run"
    case $2 in
    ssh) kill "-$1" "$(pgrep -P $run -x ssh)" ;;
    far) kill "-$1" "$(pgrep -n -f '^[^ ]*tcpbench agent')" ;;
    run) kill "-$1" $run ;;
    run-unheard) kill_unheard "$1" $run ;;
    esac
    wait $run || status=$?
    ((status == $3)) || fail "$(cat stderr)"$'\n'"exit $status after $1 to $2"
    eventually nothing_runs
}

cut_in_each_way() {
    cut KILL ssh 4
    contains stderr 'the connection to right was lost'
    holds report.json '.complete == false, .verdict == "invalid"'
    cut KILL far 4
    cut TERM run 143
    cut KILL run 137
    cut KILL run-unheard 137
    ! listens || fail "still open: $(cat ports)"
    on_right "ss -Htan '( not sport = :2222 )'" >sockets
    [[ ! -s sockets ]] || fail "left on the far host: $(cat sockets)"
}

test_nothing_is_left_when_it_is_cut() {
    scenario '{duration: "100s", flows: [{cc: "reno"}, {cc: "reno", from: "right"}]}'
    on_left cut_in_each_way --rate 10Mbit --rtt 2ms
}

cannot() {
    exits 3 tcpbench run scenario.json "${REMOTE[@]}" "${@:2}"
    contains stderr "$1"
    [[ ! -e report.json ]] || fail "a report was written"
}

meet_obstacles() {
    cannot 'ssh to right failed: ssh: connect to host right port 2223' --ssh-option Port=2223
    cannot 'say where it is with --remote-path' --remote-path '$(touch expanded)'
    [[ ! -e expanded ]] || fail "the path was expanded"
    printf '#!/bin/sh\necho Welcome to the machine\nexec tcpbench "$@"\n' >"it's chatty"
    chmod +x "it's chatty"
    # shellcheck disable=SC2088
    cannot 'right answered "Welcome to the machine"' --remote-path "~/it's chatty"
    # The scenario may say what a setting is, but does not make it so.
    cannot 'on right: the scenario has net.ipv4.tcp_sack at "1", but it is "0"' \
        --set sysctl.net.ipv4.tcp_sack=1
    cannot 'on right: flow flow0: cannot listen on port 2222' --remote-port 2222
    # Through a tunnel sshd sees only its own loopback, which from here would be ours.
    local tunnel=(--ssh-option 'ProxyCommand=ssh -F ssh_config -W 127.0.0.1:2222 right')
    cannot 'give that with --remote-address' "${tunnel[@]}"
    tunnel+=(--remote-address right --set flows.0.from=right)
    cannot 'give the one to use with --local-address' "${tunnel[@]}"
    tcpbench run scenario.json "${REMOTE[@]}" "${tunnel[@]}" --local-address left \
        --set warmup=0 --set flows.0.bytes=5 --set sysctl.net.ipv4.tcp_timestamps=1 >stdout || (($? == 4))
    holds report.json '.cases[0].runs[0].metrics.delivered_bytes == 5'
}

test_obstacles_are_named() {
    scenario '{}'
    on_left meet_obstacles --set hosts.right.sysctl.net.ipv4.tcp_sack=0 \
        --set hosts.left.sysctl.net.ipv4.tcp_sack=1 --set sysctl.net.ipv4.tcp_timestamps=1
}

test_what_cannot_be_meant_is_refused_before_ssh() {
    mkdir bin
    printf '#!/bin/sh\ntouch started\n' >bin/ssh
    chmod +x bin/ssh
    scenario '{}'
    local arguments message
    while IFS='|' read -r arguments message; do
        read -ra arguments <<<"$arguments"
        PATH=$PWD/bin:$PATH exits 2 tcpbench run "${arguments[@]}"
        contains stderr "$message"
    done <<-'END'
	scenario.json --remote=-oProxyCommand=x|is not [user@]host
	scenario.json --remote=me@-x|is not [user@]host
	scenario.json --remote=me@|is not [user@]host
	scenario.json --remote-path x|--remote-path needs --remote
	scenario.json --remote h --engine relay|--engine does not go with --remote
	scenario.json --remote h --kernel k|--kernel does not go with --remote
	scenario.json --remote h --capture|--capture would record
	scenario.json --remote h --set path.loss=1%|path.loss: cannot be applied
	scenario.json --remote h --set path.reverse.jitter=1ms --set path.rtt=9ms|path.reverse.jitter: cannot
	scenario.json --remote h --set hosts.right.route.initcwnd=4|hosts.right.route.initcwnd: cannot
	scenario.json --remote h --set flows.0.type=iperf3|not the type "iperf3"
	scenario.json --remote h --set flows.0.count=2 --remote-port 65535|2 flows need as many ports
	scenario.json --remote h --set duration=20000s --set flows.0.count=4|raise sample_interval
	incast --remote h|topology: --remote joins just two hosts
	window-stall --remote h|give its true value with --set path.rate=VALUE
	END
    [[ ! -e started ]] || fail "ssh was started"
}

# greet_with OFFSET: this machine plays the far one, with that byte of its greeting changed.
greet_with() {
    mkdir -p bin
    cat >bin/ssh <<-END
	#!/usr/bin/env python3
	import os, subprocess
	said = bytearray(subprocess.run(["$TCPBENCH", "agent"], input=b"", capture_output=True).stdout)
	said[$1] ^= 1
	os.write(1, said[:12 + int.from_bytes(said[8:12], "big")])
	os.read(0, 1)
	END
    chmod +x bin/ssh
    PATH=$PWD/bin:$PATH exits 3 tcpbench run scenario.json --remote h
}

test_another_build_is_refused() {
    scenario '{}'
    greet_with 12
    contains stderr 'install the same release on both'
    greet_with 44
    contains stderr 'lays out its samples differently'

    # Two members that change places leave every size as it was.
    mkdir tree
    cp -r "$ROOT"/{Makefile,mk,src} tree
    MAKEFLAGS='' make -s -C tree BUILD=before before/layout.inc
    sed -i 's/bool timestamps, sack;/bool sack, timestamps;/' tree/src/model/sample.h
    MAKEFLAGS='' make -s -C tree BUILD=after after/layout.inc
    [[ $(<tree/before/layout.inc) != "$(<tree/after/layout.inc)" ]] || fail "the layout has one number"
}
