# shellcheck shell=bash disable=SC2016
# load: tolerant
# Several scenarios in one command, on this machine. tests/kernels/several.sh has them in guests.

# a.json has one case, and b.json two.
write_scenarios() {
    jq -n '{path: {rate: "10Mbit", rtt: "4ms"}, warmup: 0, duration: "100ms"}' >a.json
    jq '.variants = {slow: {}, fast: {"path.rate": "20Mbit"}}' a.json >b.json
}

# Whether a busy machine makes it invalid does not matter to what it is used for.
run_here() {
    tcpbench run "$@" >/dev/null || (($? == 4))
}

test_a_baseline_pairs_by_scenario() {
    write_scenarios
    cp a.json c.json
    run_here a.json c.json --capture -o first.json
    holds first.json '[.cases[].capture] == ["first.1-a.pcap", "first.2-c.pcap"]'
    jq '.cases[].valid = true | .cases[].runs[].valid = true | .cases[0].runs += .cases[0].runs |
        .cases[1].runs[0].metrics.goodput_bps = 123' first.json >baseline.json
    tcpbench run c.json a.json --baseline baseline.json -o second.json >/dev/null || (($? == 4 || $? == 1))
    holds second.json '[.comparison.cases[] | [.scenario, .before.runs, .after.runs]] == [["a", 2, 2], ["c", 1, 1]]'
    exits 4 tcpbench compare baseline.json baseline.json -o same.json
    holds same.json '.cases[1].metrics.goodput_bps | .before == 123 and .after == 123'

    run_here c.json -o alone.json
    exits 2 tcpbench compare first.json alone.json
    contains stderr 'case "a" ran only before'
    exits 4 tcpbench compare first.json alone.json --allow-mismatch -o part.json
    holds part.json '[.cases[].scenario] == ["c"]'

    jq '.scenarios[1].environment.cpu_method = "other" | .scenarios[0].scenario.duration = "1s"' first.json >other.json
    exits 4 tcpbench compare first.json other.json --allow-mismatch -o other-comparison.json
    holds other-comparison.json '(.mismatches | length == 1 and (.[0] | startswith("in c, the CPU method"))),
        any(.notes[]; startswith("in a, scenario.duration"))'
}

test_variants_are_compared_within_each_scenario() {
    write_scenarios
    cp b.json c.json
    run_here b.json c.json -o both.json
    exits 4 tcpbench compare both.json --variant slow --variant fast -o comparison.json
    holds comparison.json '[.cases[].name] == ["b: slow to fast", "c: slow to fast"]'
}

test_an_error_ends_only_its_own_scenario() {
    write_scenarios
    jq '.flows = [{cc: "nosuch"}]' b.json >c.json
    jq '.flows = [{cc: "neither"}]' a.json >d.json
    exits 3 tcpbench run a.json c.json b.json d.json -o report.json
    contains stderr 'c.json: this kernel has no congestion control "nosuch"'
    contains stderr 'd.json: this kernel has no congestion control "neither"'
    holds report.json '(.complete | not), .verdict == "invalid", (.scenarios | length == 4),
        [.cases[].name] == ["a", "b: slow", "b: fast"], (.error | split("\n") | length == 2)'
}

test_a_failure_of_ssh_ends_all_scenarios() {
    write_scenarios
    mkdir bin
    printf '#!/bin/sh\necho >>started\necho no way >&2\nexit 255\n' >bin/ssh
    chmod +x bin/ssh
    cp a.json c.json
    PATH=$PWD/bin:$PATH exits 3 tcpbench run a.json c.json --remote h
    contains stderr 'ssh to h failed: no way'
    (($(wc -l <started) == 1)) || fail "ssh was tried again"
}

test_mistakes_are_refused_before_anything_runs() {
    write_scenarios
    exits 2 tcpbench run a.json b.json a.json
    contains stderr 'both named "a"'
    exits 2 tcpbench run a.json missing.json
    contains stderr missing.json
    exits 2 tcpbench run a.json b.json -o b.json
    exits 2 tcpbench run a.json b.json --shard 1/4
    contains stderr "only 3 cases"
    jq '.sweep = {"path.rtt": [range(1; 1001) | "\(.)ms"]}' a.json >wide.json
    exits 2 tcpbench run a.json wide.json
    contains stderr "1001 cases"
    exits 2 tcpbench compare a.json b.json wide.json
    contains stderr "wide.json is one too many"
    [[ ! -e results ]]
}
