# shellcheck shell=bash disable=SC2016
# load: tolerant
# Several scenarios in one command give one report, in which each is what it would be alone.
# shellcheck source=tests/documents.sh
source "$ROOT/tests/documents.sh"

# a.json has one case. b.json has two, and needs the relay and a module.
write_scenarios() {
    jq -n '{path: {rate: "10Mbit", rtt: "4ms"}, warmup: 0, duration: "100ms"}' >a.json
    jq '.path.drop = [20] | .flows = [{cc: "bbr"}] |
        .variants = {slow: {}, fast: {"path.rate": "20Mbit"}}' a.json >b.json
}

same() {
    diff <(jq -S "$2" "$1") <(jq -S "${4:-$2}" "$3") | head -n 20 >differences || true
    [[ -s $1 && ! -s differences ]] || fail "$(cat differences)"$'\n'"$1 and $3 differ"
}

test_a_scenario_among_others_gives_what_it_does_alone_and_shards_merge() {
    local guest=(--kernel "$("$ROOT/tests/kernels/build" clean)")
    write_scenarios
    jq '.expect = [{metric: "goodput_bps", min: "1Gbit"}]' a.json >a.new && mv a.new a.json
    exits 1 tcpbench run a.json "${guest[@]}" -o alone.json
    holds alone.json 'has("scenarios"), (.cases[0] | has("scenario")) | not'
    # The second shard has no case of a.
    exits 0 tcpbench run b.json a.json "${guest[@]}" --shard 2/2 -o 2.json
    exits 1 tcpbench run b.json a.json "${guest[@]}" --shard 1/2 -o 1.json
    exits 1 tcpbench merge 2.json 1.json -o both.json --csv both.csv --junit both.xml --html both.html
    fits 2.json both.json
    holds both.json '[.cases[] | [.scenario, .name, (.checks | length)]] == [["b", "b: slow", 0], ["b", "b: fast", 0], ["a", "a", 1]]'
    same alone.json '.cases[0], .environment, .scenario' both.json '(.cases[2] | del(.scenario)), (.scenarios[1] | .environment, .scenario)'
    holds both.json '[.scenarios[].environment.engine, .environment.engine] == ["relay", "netem", null]'
    contains stdout "b: relay engine"
    contains both.csv "b,b: fast,fast"
    contains both.html "b: fast"

    jq '.environment.kernel = "other"' 2.json >other.json
    exits 2 tcpbench merge 1.json other.json
    contains stderr environment.kernel
    jq '.scenarios[0].environment.engine = "netem"' 2.json >other.json
    exits 2 tcpbench merge 1.json other.json
    contains stderr environment.engine
    jq '.scenarios[1].scenario.seed = 9' 2.json >other.json
    exits 2 tcpbench merge 1.json other.json
    contains stderr "another scenario"
}

test_kernels_are_compared_over_several_scenarios() {
    local kernel
    kernel=$("$ROOT/tests/kernels/build" clean)
    write_scenarios
    jq '.path.rate = "20Mbit"' a.json >c.json
    exits 4 tcpbench compare a.json c.json --kernel "$kernel" --kernel "$kernel" --repeat 1 -o comparison.json
    fits comparison.json
    holds comparison.json '[.cases[] | [.scenario, .paired, .metrics.goodput_bps.change]] == [["a", true, 0], ["c", true, 0]]'
    holds comparison.json '.cases | .[1].metrics.goodput_bps.after > 1.5 * .[0].metrics.goodput_bps.after'
}

test_an_error_in_a_guest_spares_the_other_scenarios() {
    local kernel
    kernel=$("$ROOT/tests/kernels/build" clean)
    write_scenarios
    jq '.flows = [{cc: "nosuch"}]' a.json >c.json
    exits 3 tcpbench compare c.json a.json --kernel "$kernel" --kernel "$kernel" --repeat 1 -o comparison.json
    fits comparison.json
    holds comparison.json '(.complete | not), (.error | test("^c.json: .*nosuch")),
        [.cases[] | [.scenario, .paired]] == [["a", true]]'
}
