# shellcheck shell=bash disable=SC2016
# Live runs of the table of known causes. The unit tests replay a stored recording of every case.

# all_causes: writes the table to causes.json.
all_causes() {
    tcpbench check "$ROOT/tests/scenarios/causes.json" >causes.json
}

# one_of_each_cause: likewise, with a quick case for each cause.
one_of_each_cause() {
    tcpbench check "$ROOT/tests/scenarios/causes.json" | jq '.variants |= with_entries(select(.key | IN(
        "link cubic", "receive-window cubic", "send-buffer cubic", "loss cubic", "slow-start cubic",
        "congestion-window pacing limit", "idle-restart requests, reno", "receiver-stall slow link",
        "sender-stall slow link", "nagle-delayed-ack request", "round-trips split with nodelay",
        "think-time server", "cpu one-byte writes")))' >causes.json
}

# check_causes REPORT...: every case of causes.json has the cause that its name begins with.
check_causes() {
    jq -s '[.[].cases[] | {name, built: (.name | split(" ")[0]), named: .diagnosis.cause,
                           shares: .diagnosis.shares, problems}]' "$@" >named.json
    jq -c '.[] | select(.built != .named)' named.json
    holds named.json "length == $(jq '.variants | length' causes.json), (map(.built) | unique | length == 13)"
    holds named.json 'all(.built == .named)'
}

# In the small kernel, because it boots quickly.
causes_on_netem() {
    tcpbench run causes.json --kernel "$("$ROOT/tests/kernels/build" clean)" -o report.json >/dev/null
    holds report.json '.environment.engine == "netem"'
    check_causes report.json
}

# causes_on_the_relay ALONE: on the real clock. Each case is a shard of its own, so that only one
# that the machine disturbed is run again. The last ALONE saturate a CPU and run alone.
causes_on_the_relay() {
    local count index
    count=$(jq '.variants | length' causes.json)
    for ((index = 1; index <= count; index++)); do
        while (($(jobs -rp | wc -l) >= (index > count - $1 ? 1 : 4))); do wait -n || true; done
        measured tcpbench run causes.json --engine relay --shard "$index/$count" -o "part-$index.json" >/dev/null &
    done
    wait
    check_causes part-*.json
}
