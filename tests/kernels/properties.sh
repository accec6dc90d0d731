# shellcheck shell=bash
# load: tolerant
# A quick round of generated scenarios; `make test-properties` is the long one.

round() {
    JOBS=1 "$ROOT/tests/properties/run" "$TCPBENCH" "$("$ROOT/tests/kernels/build" clean)" "$@"
}

test_generated_scenarios() { round 1 7; }
test_more_generated_scenarios() { round 8 7; }

# Each invariant must be able to fail.
test_a_wrong_figure_is_a_breach() {
    echo '{"path": {"rate": "1000000bit", "rtt": "0.02s"}, "duration": "0.5s",
           "flows": [{"type": "bulk"}, {"type": "probe"}]}' >scenario.json
    tcpbench run scenario.json --kernel "$("$ROOT/tests/kernels/build" clean)" -o report.json
    breaches() {
        jq ".cases[0].runs[0] |= ($1)" report.json | PYTHONPATH=$ROOT/tests/properties python3 -B -c '
import json, sys, invariants
print(*invariants.breaches(json.load(open("scenario.json")), json.load(sys.stdin)), sep="\n", end="")' >found
    }
    breaches .
    [[ ! -s found ]] || fail "$(<found)"
    local change breach
    while IFS='#' read -r change breach; do
        breaches "$change"
        contains found "$breach"
    done <<'END'
.metrics.ceiling_bps /= 2 | .notes = []#passes the ceiling
.metrics.udp_loss = 1.5#udp_loss is 1.5
.metrics.udp_loss = 0.1#nothing was dropped
.diagnosis.shares = {loss: 1}#nothing was dropped
.flows[0].metrics.rtt_min_s = 0.019#the path needs
.diagnosis.explanation += " It took 17 ms."#17 ms is not in the JSON
.flows[0].metrics.goodput_bps += 1#another goodput_bps
.metrics.rtt_p99_s = null#null with no reason
END
}
