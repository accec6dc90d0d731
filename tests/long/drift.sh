# shellcheck shell=bash disable=SC2016
# Stored real-clock reports of one kernel, while the machine's load changes: few false verdicts,
# and 30% more work is still found. It takes six minutes, and writes its counts to $SUMMARY.
# $KEEP names a folder for the reports.

REPORTS=60
PHASE=5  # reports under one load
APART=13 # between the two of a pair, so that they never share a phase

# set_load N: nothing, one busy CPU, nothing, all busy, or one CPU that sweeps the caches.
set_load() {
    local count=0 command=(sh -c 'while :; do :; done')
    ((${#hogs[@]} == 0)) || kill "${hogs[@]}"
    hogs=()
    case $(($1 % 5)) in
    1) count=1 ;;
    3) count=$(nproc) ;;
    4) count=1 command=(dd if=/dev/zero of=/dev/null bs=64M) ;;
    esac
    for (( ; count > 0; count--)); do
        timeout 120 "${command[@]}" &
        hogs+=($!)
    done
}

store() {
    until measured tcpbench run same-twice.json --repeat 4 -o "$1" >log 2>&1; do
        (($? == 4 && SECONDS < 600)) || fail "$(<log)"
    done
}

# The hosts really work longer, by 30% of what they took in the reports so far.
store_with_more_work() {
    local cost='map(.cases[0].metrics[$role + "_cpu_ns_per_kib"]) | 0.3 * add / length | round'
    SEND_NS=$(jq -s --arg role sender "$cost" same-*[0-9].json) \
    RECV_NS=$(jq -s --arg role receiver "$cost" same-*[0-9].json) LD_PRELOAD=$PWD/burn.so store "$1"
}

# judge KIND BEFORE AFTER: adds a line to KIND.verdicts. An improvement can hide behind another
# metric's `inconclusive`, so any deciding metric's counts.
judge() {
    tcpbench compare "$2" "$3" -o comparison.json >/dev/null || (($? == 1 || $? == 4))
    jq -r 'if .verdict != "regression" and any(.cases[].metrics[]; .decides and .verdict == "improvement")
           then "improvement" else .verdict end' comparison.json >>"$1.verdicts"
}

count() {
    grep -cE "$2" "$1.verdicts" || true
}

test_drift_is_no_verdict_and_added_work_is() {
    local i other kind
    echo '{"warmup": "0.3s", "duration": "0.4s", "path": {"rate": "30Mbit", "rtt": "5ms"},
           "flows": [{"receiver": {"rcvbuf": "64KiB"}}]}' >same-twice.json
    "${CC:-cc}" -O2 -D_GNU_SOURCE -shared -fPIC -o burn.so "$ROOT/tests/long/burn.c" -ldl
    hogs=()
    trap 'set_load 0' EXIT
    for ((i = 0; i < REPORTS; i++)); do
        ((i % PHASE)) || set_load $((i / PHASE))
        store "same-$i.json"
        ((i % 2 == 0)) || store_with_more_work "burnt-$i.json"
    done
    set_load 0
    [[ $(jq .environment.cpu_method same-0.json) != '"none"' ]] || skip "CPU time cannot be measured here"

    for ((i = 0; i < REPORTS; i++)); do
        jq '.cases[].runs[].metrics |= (.sender_cpu_ns_per_kib *= 1.3 | .receiver_cpu_ns_per_kib *= 1.3)' \
            "same-$i.json" >"scaled-$i.json"
        jq 'del(.cases[].runs[].conditions)' "same-$i.json" >"bare-$i.json"
    done
    for ((i = 0; i < REPORTS; i++)); do
        other=$(((i + APART) % REPORTS))
        judge same "same-$i.json" "same-$other.json"
        judge bare "bare-$i.json" "bare-$other.json"
        judge scaled "same-$i.json" "scaled-$other.json"
        [[ ! -e burnt-$other.json ]] || judge burnt "same-$i.json" "burnt-$other.json"
    done
    for kind in same:"the same work" bare:"the same, without conditions" \
        scaled:"CPU figures times 1.3" burnt:"30% more work"; do
        echo "${kind#*:}: $(sort "${kind%%:*}.verdicts" | uniq -c | xargs)"
    done | tee "${SUMMARY:-/dev/null}"
    [[ -z ${KEEP:-} ]] || cp same-*.json burnt-*.json "$KEEP"

    (($(count same 'regression|improvement') <= 3)) || fail "too many false verdicts"
    (($(count scaled regression) > REPORTS / 2)) || fail "scaled figures were mostly missed"
    (($(count burnt regression) > REPORTS / 4)) || fail "added work was mostly missed"
    (($(count scaled unchanged) + $(count burnt unchanged) == 0)) || fail "added work was called unchanged"
}
