# shellcheck shell=bash disable=SC2016
# What every benchmark may use, beside tests/lib.sh. A benchmark measures all its contenders once in
# each round, so that the machine's moods fall on them alike, and then prints rows.

# shellcheck source=tests/lib.sh
source "$ROOT/tests/lib.sh"

# in_rounds FUNCTION
in_rounds() {
    local round
    for ((round = 0; round < ROUNDS; round++)); do "$1"; done
}

# record SERIES COMMAND...: adds the number that the command prints to the series.
record() {
    local series=$1
    shift
    "$@" | jq -e numbers >>"$series.values"
}

SPREAD='def figure: if . == 0 then 0 else pow(10; 2 - (fabs | log10 | floor)) as $k | . * $k | round / $k end;
        def spread($unit): sort | "\(.[length / 2 | floor] | figure)\($unit) (\(.[0] | figure) to \(.[-1] | figure))";'

# row WHAT UNIT SERIES TARGET
row() {
    jq -rs --arg what "$1" --arg unit " $2" --arg target "$4" \
        "$SPREAD"'"| \($what) | \(spread($unit)) | | | \($target) |"' "$3.values"
}

# ratio_row WHAT UNIT SERIES PEER_NAME PEER_SERIES TARGET: the ratios are those of each round in
# which the peer's figure was not 0.
ratio_row() {
    jq -rn --arg what "$1" --arg unit " $2" --slurpfile ours "$3.values" --arg peer "$4" \
        --slurpfile theirs "$5.values" --arg target "$6" "$SPREAD"'
        ([$ours, $theirs] | transpose | map(select(.[1] != 0) | .[0] / .[1])
            | if length > 0 then spread("") else "none" end) as $ratio |
        "| \($what) | \($ours | spread($unit)) | \($peer): \($theirs | spread($unit)) | \($ratio) | \($target) |"'
}

# elapsed_ms COMMAND...
elapsed_ms() {
    local started=${EPOCHREALTIME//[!0-9]/}
    "$@" >/dev/null
    echo "$((${EPOCHREALTIME//[!0-9]/} - started))e-3"
}

# run_figure FILTER COMMAND...: a figure from the first run of a `tcpbench run`. A benchmark seeks the
# limits, so it takes the raw figures of a run that the self-check finds invalid, too.
run_figure() {
    local filter=$1
    shift
    "$@" -o - >report.json 2>stderr || (($? == 4)) || fail "$(cat stderr)"
    jq ".cases[0].runs[0] | $filter" report.json
}

# One flow with large buffers on an unshaped path. The namespace's default is Reno because iperf3
# picks its congestion control after connecting, and a socket that began with BBR stays paced.
cat >bulk.json <<'END'
{"path": {}, "warmup": "1s", "duration": "2s", "flows": [{"cc": "cubic"}],
 "sysctl": {"net.ipv4.tcp_rmem": "4096 131072 134217728", "net.ipv4.tcp_wmem": "4096 16384 67108864",
            "net.ipv4.tcp_congestion_control": "reno"}}
END

# iperf3_across ADDRESS PREPARATION OPTIONS [KEY=VALUE]...: leaves iperf3's report in iperf3.json.
iperf3_across() {
    "$BUILD/tools/link-probe" -x "$2"'
        nsenter -n"$NODE_1" iperf3 -s -1 >/dev/null &
        until nsenter -n"$NODE_1" ss -Hlt | grep -q .; do sleep 0.01; done
        nsenter -n"$NODE_0" iperf3 -J -C cubic -c '"$1 $3"' >iperf3.json
        wait $!' relay bulk.json "${@:4}" >/dev/null
}
