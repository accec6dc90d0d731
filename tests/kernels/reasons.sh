# shellcheck shell=bash
# load: tolerant
# Reasons and remedies, live. The unit tests replay a recording of every case of the table.

# tune PATTERN: runs the cases of the table that match, with --tune and --capture.
tune() {
    tcpbench check "$ROOT/tests/scenarios/reasons.json" |
        jq --arg wanted "$1" '.variants |= with_entries(select(.key | test($wanted)))' >some.json
    exits 0 tcpbench run some.json --kernel "$("$ROOT/tests/kernels/build" clean)" --tune --capture -o out.json
    "$ROOT/tests/tools/validate.py" "$ROOT/schemas/report.schema.json" out.json
}

test_remedies_fill_the_path_and_the_packets_agree() {
    local reason file
    tune '^(mtu-black-hole|application-window|no-window-scaling|reverse-path acks)$'
    holds out.json '.cases[] | .diagnosis.reason == (.name | split(" ")[0]), .tuning.end == "path-full"'
    holds out.json '.cases[].tuning | .after > 2 * .before'
    contains stdout "net.ipv4.tcp_window_scaling = 1"
    while read -r reason file; do
        exits 0 tcpbench analyze "$file" -o analysis.json
        holds analysis.json ".connections[0].diagnosis.reason == \"$reason\""
    done < <(jq -r '.cases[] | "\(.diagnosis.reason) \(.capture)"' out.json)
}

test_one_limit_uncovers_the_next() {
    echo '{"path": {"rate": "10Mbit", "rtt": "100ms"}, "warmup": "1s", "duration": "1s",
        "sysctl": {"net.ipv4.tcp_moderate_rcvbuf": 0}, "flows": [{"sender": {"sndbuf": "16KiB"}}]}' >two.json
    exits 0 tcpbench run two.json --kernel "$("$ROOT/tests/kernels/build" clean)" --tune -o out.json
    holds out.json '.cases[0].tuning | [.steps[].reason] == ["fixed-buffer", "no-autotuning"], .end == "path-full"'
    holds out.json '.cases[0].tuning.remedy | keys == ["flows.0.sender.sndbuf", "hosts.right.sysctl.net.ipv4.tcp_moderate_rcvbuf"]'
}
