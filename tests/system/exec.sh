# shellcheck shell=bash
# `exec`: other programs across the path.
# shellcheck disable=SC2016

# await COMMAND...: until it succeeds, for ten seconds at most.
await() {
    local tries
    for ((tries = 0; tries < 200; tries++)); do
        "$@" && return
        sleep 0.05
    done
    fail "never true: $*"
}

# A file of ours is locked for as long as any process that inherited it lives.
is_released() { flock -n "$1" true; }

test_status_and_streams_pass_through() {
    exits 7 tcpbench exec --rate 10Mbit --rtt 10ms -- sh -c 'cat; echo said >&2; exit 7' <<<"typed"
    [[ $(<stdout) == typed ]] || fail "standard output holds: $(<stdout)"
    contains stderr said
    exits 137 tcpbench exec sh -c 'kill -KILL $$'
    exits 141 tcpbench exec sh -c 'kill -PIPE $$'
    exits 127 tcpbench exec no-such-program
    contains stderr "cannot run no-such-program"
    exits 126 tcpbench exec /dev/null
    SHELL=/bin/sh exits 3 tcpbench exec --rtt 1ms <<<'exit 3'
    exits 0 tcpbench exec -o - echo noise
    holds stdout '.format == "tcpbench-analysis/1" and .connections == []'
    (ulimit -Sn 500 && exits 0 tcpbench exec sh -c 'ulimit -Sn; ls /proc/self/fd')
    diff stdout <(echo 500 && ls /proc/self/fd) || fail "the command inherited something of ours"
    # Not /proc's masks: they include the two signals that the C library keeps for its threads.
    local caller=(nice -n 3 env --ignore-signal=USR1 --block-signal=USR2)
    local signals=(env --list-signal-handling nice)
    exits 0 "${caller[@]}" "$TCPBENCH" exec "${signals[@]}"
    "${caller[@]}" "${signals[@]}" >direct 2>&1
    contains direct USR1
    diff direct <(grep -E 'IGNORE|BLOCK' stderr && cat stdout) || fail "its signals or priority differ"
}

test_our_own_failures_are_125() {
    local options message
    while IFS='|' read -r options message; do
        # shellcheck disable=SC2086
        exits 125 tcpbench exec $options touch ran
        contains stderr "$message"
        [[ ! -e ran ]] || fail "the command ran despite $options"
    done <<-END
	--rate 100|path.rate
	--engine fast|engine
	--set flows.0.cc=bbr|no use for flows
	--set flows[0].cc=bbr|no use for flows
	--set cpu-accounting=off|no use for cpu_accounting
	--cc nonesuch|no congestion control "nonesuch"
	--set sysctl.kernel.panic=1|kernel.panic
	-o /absent/out.json|/absent
	--server false|tcpbench: the server ended with status 1 before it listened
	END
    exits 125 tcpbench exec --server 'python3 -m http.server --bind 127.0.0.1' touch ran
    contains stderr "loopback only"
}

test_the_path_is_as_asked_and_the_far_host_has_a_name() {
    cat /etc/hosts >before || true
    exits 0 tcpbench exec --rtt 30ms --engine relay --set path.mtu=1280 -- sh -c \
        'ping -c 3 -i 0.2 right && ping -c 1 "$TCPBENCH_SERVER" && ! ping -c 1 -M do -s 1300 right'
    sed -n 's/.*time=\([0-9.]*\) ms/\1/p' stdout | jq -s . >pings
    holds pings 'length == 4 and min >= 30 and min < 45'
    cmp <(cat /etc/hosts) before
}

test_the_far_host_has_a_name_on_a_machine_without_a_hosts_file() {
    mkdir etc
    cp /etc/{passwd,nsswitch.conf} etc
    # shellcheck disable=SC2016
    exits 0 unshare --map-root-user --mount sh -c \
        'mount --bind etc /etc && exec "$0" exec -- getent ahostsv4 right' "$TCPBENCH"
    contains stdout 198.18.0.2
    [[ ! -e etc/hosts ]] || fail "it made a hosts file"
}

fetch_without_root() {
    http_proxy=http://127.0.0.1:9 exits 0 unprivileged exec --rate 10Mbit --rtt 20ms -o out.json \
        --html out.html --server 'sleep 0.3; python3 -m http.server' -- curl -sS right:8000/served
    undisturbed out.json
}

test_curl_from_python_without_root() {
    head -c 3000000 /dev/urandom >served
    measured fetch_without_root
    jq -c '.connections[] | {payload_bytes, diagnosed_from, goodput_bps, shares: .diagnosis.shares}' out.json
    cmp stdout served
    contains stderr "link"
    holds out.json '.connections[] | .sender.port == 8000 and .payload_bytes > 3000000 and
        .diagnosed_from == "sockets" and .diagnosis.cause == "link" and .goodput_bps < 9.565e6'
    contains out.html "<svg"
}

talk_in_three_ways() {
    exits 0 tcpbench exec --rtt 2ms -o out.json --server 'python3 talk.py serve' -- sh -c \
        'python3 talk.py split 8; python3 talk.py split 60; python3 talk.py nodelay 7'
    undisturbed out.json
}

test_a_split_write_is_told_so() {
    cat >talk.py <<-END
	import socket, sys
	if sys.argv[1] == "serve":
	    listener = socket.create_server(("", 7000))
	    while True:
	        peer = listener.accept()[0]
	        while peer.recv(52, socket.MSG_WAITALL):
	            peer.sendall(b"ok")
	client = socket.create_connection(("right", 7000))
	client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, sys.argv[1] == "nodelay")
	for _ in range(int(sys.argv[2])):
	    client.sendall(b"x")
	    client.sendall(b"y" * 51)
	    client.recv(2)
	END
    measured talk_in_three_ways
    holds out.json '.connections | sort_by(.index) |
        map(.diagnosed_from) == ["packets", "sockets", "packets"] and
        map(.diagnosis.cause == "nagle-delayed-ack") == [true, true, false]'
    contains stderr TCP_NODELAY
}

test_data_still_on_its_way_arrives() {
    cat >sink.py <<-END
	import socket
	peer = socket.create_server(("", 7000)).accept()[0]
	print(len(peer.makefile("rb").read()), file=open("received", "w"))
	END
    exits 0 tcpbench exec --rate 2Mbit --rtt 100ms --server 'python3 sink.py' -- \
        bash -c 'head -c 50000 /dev/zero >/dev/tcp/right/7000'
    contains received 50000
}

test_a_server_that_fails_meanwhile_is_warned_of() {
    exits 0 tcpbench exec -o out.json --server \
        'python3 -c "import socket; socket.create_server((\"\", 7000)).accept()"; touch gone; exit 9' -- \
        bash -c ': >/dev/tcp/right/7000; until [[ -e gone ]]; do sleep 0.05; done; sleep 0.3'
    holds out.json '.warnings | any(. == "the server ended with status 9")'
}

SHOW_IDENTITY='id -u; sed -n "s/^CapPrm:\s*0*\(.\)/\1/p" /proc/self/status'

# One of the two is not the machine's default, and few machines let a namespace default to cubic then.
test_programs_get_the_congestion_control_that_was_asked_for() {
    cat >name.py <<-'END'
	import socket, sys
	def name(s): return s.getsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, 16).rstrip(b"\0")
	if sys.argv[1] == "serve":
	    peer = socket.create_server(("", 7000)).accept()[0]
	    peer.sendall(name(peer))
	else:
	    client = socket.create_connection(("right", 7000))
	    print(name(client).decode(), client.recv(16).decode())
	END
    local runner talk=(--rtt 2ms --server 'python3 name.py serve' -- python3 name.py ask)
    for runner in tcpbench unprivileged; do
        exits 0 $runner exec --cc cubic "${talk[@]}"
        contains stdout "cubic cubic"
        exits 0 $runner exec --set sysctl.net.ipv4.tcp_congestion_control=cubic \
            --set hosts.right.sysctl.net.ipv4.tcp_congestion_control=reno "${talk[@]}"
        contains stdout "cubic reno"
    done
}

test_the_command_runs_as_its_caller() {
    local net_admin=1000
    exits 0 unprivileged exec sh -c "$SHOW_IDENTITY"
    [[ $(xargs <stdout) == "$((EUID ? EUID : 65534)) $net_admin" ]] || fail "$(<stdout)"
}

test_under_sudo_the_command_runs_as_sudos_caller() {
    needs_root "to stand in for sudo"
    SUDO_UID=65534 SUDO_GID=65534 exits 0 tcpbench exec -o out.json sh -c "id -G; $SHOW_IDENTITY"
    [[ $(xargs <stdout) == "65534 65534 0" && $(stat -c %u out.json) == 65534 ]] || fail "$(<stdout)"
}

test_signals_go_on_to_the_command() {
    local pid status=0
    "$TCPBENCH" exec -o out.json sh -c 'trap "exit 42" TERM; touch ready; sleep 20 & wait' &
    pid=$!
    await test -e ready
    kill -TERM $pid
    wait $pid || status=$?
    ((status == 42)) || fail "exit $status"
    holds out.json '.source.kind == "exec"'
}

test_a_signal_before_the_server_listens_keeps_the_command_from_starting() {
    local status=0
    "$TCPBENCH" exec --server 'touch ready; sleep 20' touch ran 2>stderr &
    await test -e ready
    kill -TERM $!
    wait $! || status=$?
    [[ $status == 143 && ! -e ran ]] || fail "exit $status"
    contains stderr "interrupted before the server listened"
}

test_a_scenario_cannot_start_a_command() {
    echo '{"path": {}, "flows": [{"type": "command"}]}' >typed.json
    exits 2 tcpbench run typed.json
    contains stderr 'unknown type "command"'
    echo '{"path": {}, "flows": [{"command": "touch ran"}]}' >keyed.json
    exits 2 tcpbench run keyed.json
    contains stderr 'unknown key "command"'
}

test_nothing_outlives_it() {
    local server='python3 -m http.server' stubborn='trap "" TERM; setsid sleep 20 &'
    exits 0 flock ended "$TCPBENCH" exec --server "$server" sh -c "$stubborn"
    is_released ended || fail "a process outlived exec"
    flock -F killed "$TCPBENCH" exec --server "$server" sh -c "$stubborn touch ready; sleep 20" &
    await test -e ready
    kill -KILL $!
    await is_released killed
}

test_a_shell_gets_the_terminal_and_gives_it_back() {
    cat >terminal.py <<-'END'
	import os, pty, sys
	pid, fd = pty.fork()
	if not pid:
	    os.environ.update(SHELL="/bin/sh", PS1="prompt ")
	    os.execlp("sh", "sh", "-c", '"$0" exec --rtt 1ms; echo "left $?"; read -r x; echo "got $x"',
	              sys.argv[1])
	def talk(keys, answer):
	    os.write(fd, keys)
	    seen = b""
	    while answer not in seen:
	        seen += os.read(fd, 999)
	        print(seen, flush=True)
	talk(b"", b"prompt")
	talk(b"sh -c 'echo $((6 * 7)); exec sleep 20'\n", b"42")
	talk(b"\x03", b"prompt")
	talk(b"exit 5\n", b"left 5")
	talk(b"back\n", b"got back")
	END
    exits 0 timeout 15 python3 terminal.py "$TCPBENCH"
}

test_a_bench_that_falls_behind_says_so() {
    "$TCPBENCH" exec --rtt 100ms --engine relay -o out.json sh -c \
        'touch ready; ping -c 100 -i 0.01 -w 10 right' >stdout 2>stderr &
    local pid=$! sandbox
    await test -e ready
    sandbox=$(pgrep -P $pid)
    sleep 0.3
    kill -STOP "$sandbox"
    sleep 0.4
    kill -CONT "$sandbox"
    wait $pid
    holds out.json '.valid == false'
    contains stderr "cannot be trusted"
}
