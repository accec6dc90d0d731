# shellcheck shell=bash
# What the tests of `analyze` share.

# simulate FILE [KEY=VALUE]...
simulate() { "$BUILD/tools/simulate-tcp" "${*:2}" >"$1"; }

# rewrap IN OUT HOW
rewrap() { python3 -S "$ROOT/tests/tools/rewrap_pcap.py" "$@"; }

# analyze FILE [OPTION]...: leaves the analysis in FILE.json, and its first connection in FILE.one.
analyze() {
    exits 0 tcpbench analyze "$@" -o "$1.json"
    jq '.connections[0]' "$1.json" >"$1.one"
}

# agree FILE FILE FILTER: the filter gives the same for the first connection of both.
agree() {
    all_values "$1.one" "[$3]" 'any(. != null)' || fail "$1 has no $3"
    diff <(jq -S "$3" "$1.one") <(jq -S "$3" "$2.one") >difference ||
        fail "$(head -n 20 difference)"$'\n'"$1 and $2 differ in $3"
}

# A receiver that wakes 100 ms late, as in the NetBSD report.
late_reader() { simulate "$1" read_delay=0.1 rcvbuf=32768 rtt=0.002 rate=100e6 seconds=1 "${@:2}"; }

# A transfer that ends, over a lossy path.
lossy_transfer() { simulate "$1" request=300000 loss=0.03 seconds=30 "${@:2}"; }
