# shellcheck shell=bash
# What the tests of `run --remote` share. Most of it is for use under on_left.
# shellcheck source=tests/ssh.sh
source "$ROOT/tests/ssh.sh"

REMOTE=(--remote tester@right --ssh-config ssh_config -o report.json)

# scenario JQ: writes scenario.json. Reno is the one congestion control that is open to any user.
scenario() {
    jq -n '{path: {}, warmup: "400ms", duration: "1s", flows: [{cc: "reno"}]} + ('"$1"')' >scenario.json
}

remote() {
    measured tcpbench run "$@" "${REMOTE[@]}" >stdout 2>stderr || fail "$(cat stdout stderr)"
}

# over_known_path FUNCTION [OPTION]...: on_left, for a test of figures. To the run inside, the path
# is a real one, so only the `exec` around it can tell that the machine disturbed it.
over_known_path() {
    measured try_path "$@"
}

try_path() {
    on_left "$@" -o path.json
    undisturbed path.json
}

# named NAME FILTER: a jq filter on the case of that variant.
named() {
    echo ".cases[] | select(.variant == \"$1\") | ($2)"
}

# eventually COMMAND...
eventually() {
    for _ in {1..200}; do
        if "$@"; then return; fi
        sleep 0.05
    done
    fail "never true: $*"
}

run_scenario() {
    remote scenario.json
}

flows_are_running() {
    (($(ss -Htn state established '( not dport = :2222 )' | wc -l) == 2))
}

# Both hosts' processes are in the one PID namespace, which is this test's alone.
nothing_runs() {
    ! pgrep -r R,S,D,T -f 'tcpbench.? (run|agent)|sshd(-session)?: tester' >/dev/null &&
        [[ -z $(ss -Htan '( not dport = :2222 )') ]]
}
