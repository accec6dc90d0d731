# shellcheck shell=bash disable=SC2016
# load: tolerant
# Each expectation of each shipped scenario can fail: the scenario is cut short and mutated, its
# `expect` left as it is. In compare.sh, a planted walk makes sbappend's scaling fail.

# mutate SCENARIO JQ...: each JQ gives one run. Together they must fail every expectation.
mutate() {
    local name=$1 count=0 edit
    shift
    for edit; do
        jq 'def everywhere(key; value): .variants[] += {(key): value};
            def brief: {warmup: "300ms", duration: "500ms"} as $times |
                . + $times | if .variants then .variants[] |= del(.warmup, .duration) else . end;
            def narrow: everywhere("flows.0.receiver.rcvbuf"; "4KiB");
            def swap(a; b): .variants += {(a): .variants[b], (b): .variants[a]};'"$edit" \
            "$ROOT/scenarios/$name.json" >mutated.json
        exits 1 tcpbench run mutated.json --kernel "$("$ROOT/tests/kernels/build" clean)" --jobs 1 \
            -o "report-$((++count)).json"
    done
    jq -s '{failed: [.[].cases[].checks[] | select(.status == "fail" and .measured != null).expectation] | unique,
            all: [.[0].scenario.expect | to_entries[] | select(.value.scaling == null).key]}' report-*.json >guards.json
    holds guards.json ".all - .failed | if . == [] then true else error(\"$name: never failed: \(.)\") end"
}

test_satellite() { mutate satellite 'brief | narrow | .path.rtt = "40ms"'; }

test_sbappend() {
    mutate sbappend 'brief | .flows[0].receiver.rcvbuf = "16KiB" | .sweep[] |= .[-1:]'
}

test_window_stall() {
    mutate window-stall 'brief | .path.rtt = "10ms" | .variants = {healthy: .variants["late-sender"], "late-sender": {}, "late-receiver": {}}'
}

test_split_write() {
    mutate split-write '.flows[0].transactions = 8 | .path.rtt = "10ms" |
        .variants += {whole: {"flows.0.receiver.think": "30ms"}, split: {},
                      nodelay: {"flows.0.receiver.think": "120ms"},
                      "reconnect-split": .variants["reconnect-split-delayed-ack"],
                      "reconnect-split-delayed-ack": .variants["reconnect-whole"]}'
}

test_fixed_rcvbuf() {
    mutate fixed-rcvbuf 'brief | .path = {rate: "2Mbit", rtt: "20ms"} | .variants[] = {}'
}

test_loss() {
    mutate loss 'brief | .path.rtt = "20ms" | .path.rate = "100kbit" | .sysctl = {}'
}

test_idle_restart() {
    mutate idle-restart '.flows[0] += {transactions: 2, think: "10ms", response: "1KiB"} | .path.rtt = "20ms"'
}

test_hystart() {
    mutate hystart '.duration = "1s" | .path += {rtt: "20ms", queue: "10p"}'
}

test_bufferbloat() {
    mutate bufferbloat 'brief | .flows = [{}] | narrow | .path.rtt = "100ms"'
}

test_leo() { mutate leo 'brief | narrow'; }

test_cellular() {
    mutate cellular 'brief | narrow'
}

test_latency_under_load() {
    mutate latency-under-load 'brief | narrow | .path.rtt = "50ms"'
}

test_cubic_vs_bbr() { mutate cubic-vs-bbr 'brief | .path.rate = "5Mbit"'; }
test_rtt_fairness() { mutate rtt-fairness 'brief | .flows[0].rate = "200kbit"'; }

test_incast() {
    mutate incast 'swap("shallow"; "deep")'
}

test_policer() {
    mutate policer 'brief | .path.rtt = "10ms" | .variants += {policed: {"path.rate": "20Mbit"}, shaped: .variants.policed}'
}

test_no_scenario_is_forgotten() {
    local file name
    for file in "$ROOT"/scenarios/*.json; do
        name=$(basename "$file" .json)
        ! grep -q '"expect"' "$file" || declare -F "test_${name//-/_}" >/dev/null || fail "nothing mutates $name"
    done
}
