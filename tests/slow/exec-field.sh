# shellcheck shell=bash
# Programs from real bug reports, under `exec`.

# exec_field PROGRAM OPTION...
exec_field() {
    local program=$ROOT/tests/scenarios/field/$1
    exits 0 tcpbench exec "${@:2}" -o out.json --server "python3 '$program' server" -- python3 "$program" client
    undisturbed out.json
}

test_a_programs_own_window() {
    measured exec_field app-window.py --rate 200Mbit --rtt 200ms
    holds out.json '.connections[0].diagnosis.reason == "application-window"'
    near out.json .connections[0].diagnosis.evidence.application_window_bytes 524288 15
}

test_a_full_listen_queue() {
    measured exec_field backlog.py --rtt 2ms
    holds out.json '.trouble[0].reason == "listen-queue"'
}
