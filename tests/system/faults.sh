# shellcheck shell=bash disable=SC2016
# Whatever goes wrong, a run ends in bounded time with the right code, leaves nothing behind, harms
# no earlier report, and calls no wrong figure valid. FAULT_SEED picks the moments.

RANDOM=${FAULT_SEED:-1}

# steady JQ: writes steady.json, whose right goodput is 19.13 Mbit/s, and an earlier report.
steady() {
    jq -n '{path: {rate: "20Mbit", rtt: "10ms", queue: "2MiB"}, warmup: "300ms", duration: "1500ms"} +
           ('"${1:-{\}}"')' >steady.json
    mkdir -p out tmp
    echo earlier >out/report.json
    export TMPDIR=$PWD/tmp
}

# start ARGUMENTS...: runs it in the background as $run.
start() {
    "$TCPBENCH" run steady.json -o out/report.json "$@" >stdout 2>stderr &
    run=$!
}

descendants() {
    local child
    for child in $(pgrep -P "$1"); do
        echo "$child"
        descendants "$child"
    done
}

# await CONDITION: until that holds of the processes under the run, which are left in $family.
await() {
    until mapfile -t family < <(descendants "$run") && ((${#family[@]})) && "$1"; do
        kill -0 "$run" || fail "$(cat stdout stderr)"$'\n'"it ended before: $1"
        sleep 0.01
    done
}

# Before this, processes and threads come and go, and a signal would meet another or none.
flows_run() {
    grep -qsE '12C6:1389 [0-9A-F:]+ 01' "/proc/${family[0]}"/task/*/net/tcp # 198.18.*:5001, established
}

guest_runs() {
    grep -qsa -- -initrd "/proc/${family[0]}/cmdline"
}

# at_random_moment CONDITION: up to 0.6 s after it holds.
at_random_moment() {
    local pause
    await "$1"
    printf -v pause 0.%03d $((RANDOM % 600)) # a subshell would draw from another seed
    sleep "$pause"
    mapfile -t family < <(descendants "$run")
}

ends_with() {
    local status=0
    timeout 60 tail --pid "$run" -s 0.05 -f /dev/null || fail "it did not end"
    wait "$run" || status=$?
    ((status == $1)) || fail "$(cat stdout stderr)"$'\n'"exit $status, not $1"
}

# Namespaces are anonymous, so they cannot outlive the processes.
nothing_is_left() {
    local pid tries
    for pid in "${family[@]}"; do
        for ((tries = 0; tries < 200; tries++)); do
            [[ $(ps -o stat= -p "$pid") == [^Z]* ]] || continue 2
            sleep 0.05
        done
        fail "process $pid is still there: $(ps -o args= -p "$pid")"
    done
    [[ $(find out tmp -type f) == out/report.json ]] || fail "left behind: $(find out tmp -type f)"
}

earlier_report_is_whole() {
    [[ $(<out/report.json) == earlier ]] || fail "the earlier report was harmed"
}

# no_wrong_figure REPORT
no_wrong_figure() {
    holds "$1" '.cases[0].metrics.goodput_bps as $got |
        if .verdict == "invalid" then $got == null else ($got / 19.128e6 - 1 | fabs) < 0.03 end'
}

test_killing_the_parent() {
    local links
    links=$(ip -o link | wc -l)
    steady '{flows: [{}, {type: "iperf3"}], duration: "100s"}'
    for _ in 1 2 3; do
        start
        at_random_moment true
        kill -9 "$run"
        ends_with 137
        nothing_is_left
        earlier_report_is_whole
    done
    [[ $(ip -o link | wc -l) == "$links" ]] || fail "an interface was left"
}

# Workers and the relay are threads of the agent, and a fatal signal to any of them ends it.
test_killing_a_worker_or_the_relay() {
    local threads
    steady '{duration: "100s"}'
    for _ in 1 2 3; do
        start --junit fresh.xml
        at_random_moment flows_run
        mapfile -t threads < <(ls "/proc/${family[0]}/task")
        kill -9 "${threads[RANDOM % ${#threads[@]}]}"
        ends_with 4
        contains stderr "Killed"
        earlier_report_is_whole
        contains fresh.xml "Killed"
        rm fresh.xml
        nothing_is_left
    done
}

test_killing_iperf3() {
    steady '{flows: [{type: "iperf3"}], duration: "100s"}'
    rm out/report.json
    start
    at_random_moment flows_run
    kill -9 "${family[1 + RANDOM % 2]}"
    ends_with 4
    contains stderr iperf3
    holds out/report.json '.verdict == "invalid", .complete == false, .cases == []'
    nothing_is_left
}

test_killing_qemu_or_its_parent() {
    steady '{duration: "1000s"}'
    start --kernel "$(stock_kernel)"
    at_random_moment guest_runs
    kill -9 "$run"
    ends_with 137
    nothing_is_left
    earlier_report_is_whole

    start --kernel "$(stock_kernel)"
    at_random_moment guest_runs
    kill -9 "${family[0]}"
    ends_with 4
    contains stderr QEMU
    nothing_is_left
}

test_stopping_for_a_second() {
    steady
    start
    at_random_moment flows_run
    kill -STOP "$run" "${family[@]}"
    sleep 1
    kill -CONT "$run" "${family[@]}"
    ends_with 4
    no_wrong_figure out/report.json
    nothing_is_left
}

test_starving_it_of_cpu() {
    local hogs=() cpu
    steady
    cpu=$(taskset -pc $$ | sed 's/.*[ ,-]//')
    for _ in 1 2 3 4; do
        taskset -c "$cpu" timeout 300 sh -c 'while :; do :; done' &
        hogs+=($!)
    done
    # shellcheck disable=SC2064
    trap "kill ${hogs[*]}" EXIT
    chmod 777 out
    rm out/report.json
    (taskset -pc "$cpu" $BASHPID >/dev/null && renice -n 8 $BASHPID >/dev/null &&
        unprivileged run steady.json -o out/report.json) || (($? == 4))
    no_wrong_figure out/report.json
}

test_filling_the_disk() {
    steady '{duration: "300ms"}'
    unshare -rm true 2>/dev/null || skip "no user namespace in which to mount a small disk"
    exits 2 unshare -rm sh -c 'mount -t tmpfs -o size=8k tmpfs out && echo earlier >out/report.json &&
        { "$0" run steady.json -o out/report.json --csv kept.csv; status=$?; cp -r out seen; exit $status; }' "$TCPBENCH"
    contains stderr "No space left"
    [[ $(ls -A seen) == report.json && $(<seen/report.json) == earlier ]] || fail "the disk was left untidy"
    contains kept.csv goodput_bps
}

test_closing_its_output() {
    steady '{duration: "300ms"}'
    "$TCPBENCH" run steady.json -o out/report.json >&- 2>&- || true
    holds out/report.json '.complete'
    "$TCPBENCH" run steady.json -o out/piped.json | true || true
    holds out/piped.json '.complete'
}

test_running_out_of_descriptors() {
    local limit status refused=0
    steady '{warmup: 0, duration: "50ms"}'
    for ((limit = 5 + RANDOM % 2; limit < 60; limit += 2)); do
        status=0
        (ulimit -n "$limit" && exec timeout 20 "$TCPBENCH" run steady.json -o "out/$limit.json") \
            >stdout 2>stderr || status=$?
        if ((status == 2 || status == 3)); then
            contains stderr "Too many open files"
            refused=$((refused + 1))
        else
            ((status == 0 || status == 4)) || fail "with $limit descriptors: exit $status, $(<stderr)"
            holds "out/$limit.json" .complete
        fi
    done
    ((refused > 3)) || fail "only $refused limits were too low"
}

test_losing_every_packet() {
    steady '{variants: {timed: {}, sized: {"flows.0.bytes": "1MiB", warmup: "auto", timeout: "1s"}}}'
    exits 4 tcpbench run steady.json --set path.loss=100% -o out/report.json
    earlier_report_is_whole
    exits 4 tcpbench run steady.json --set path.loss=100% -o fresh.json
    holds fresh.json '.cases[] | .metrics.goodput_bps == null, (.problems | any(test("no connection was made")))'
}

test_eight_at_once() {
    local runs=() report
    steady
    for _ in 1 2 3 4 5 6 7 8; do
        tcpbench run steady.json >/dev/null &
        runs+=($!)
    done
    for run in "${runs[@]}"; do wait "$run" || (($? == 4)); done
    (($(find results -type f | wc -l) == 8)) || fail "not eight reports: $(ls results)"
    for report in results/*; do no_wrong_figure "$report"; done
}

# HyStart takes the late ACKs for a queue, and the window then needs seconds to fill this path.
test_stopping_in_slow_start() {
    steady '{path: {rate: "20Mbit", rtt: "100ms", queue: "2MiB"}, warmup: "1500ms", duration: "1s"}'
    start --engine relay
    await flows_run
    sleep 0.15
    kill -STOP "${family[@]}"
    sleep 0.11
    kill -CONT "${family[@]}"
    wait "$run" || (($? == 4))
    no_wrong_figure out/report.json
}
