# shellcheck shell=bash
# load: tolerant
# Inputs too large or too strange to use are refused by name, within a bound on memory.

REPORT=$ROOT/tests/fixtures/report-1.json

within_400_mb() { (ulimit -v 400000 && tcpbench "$@"); }

# refused TEXT ARGUMENT...
refused() {
    exits 2 within_400_mb "${@:2}"
    contains stderr "$1"
}

# repeated TEXT COUNT
repeated() { python3 -S -c 'import sys; print(sys.argv[1] * int(sys.argv[2]), end="")' "$@"; }

test_an_endless_input_is_refused() {
    refused "binary data" show /dev/zero
    refused "binary data" compare "$REPORT" /dev/zero
    refused "binary data" merge /dev/zero
    refused "binary data" run satellite --baseline /dev/zero
    refused "limit of 16 MiB" check /dev/zero
    refused "not a plain file" check satellite --set path.trace=/dev/zero
    refused "neither pcap" analyze /dev/zero
    refused "does not start as a JSON object" show - < <(yes)
    refused "larger than the limit" show <(yes " ")
    refused "larger than the limit" analyze - < <(yes)
}

test_json_is_measured_before_it_is_parsed() {
    repeated '{},' 3000000 >filling
    { echo '{"start": {"connected": [{"socket": 5}]}, "intervals": [' && cat filling; } | gzip -1 >test.gz
    refused "limit of 512 MiB" analyze test.gz
    refused "limit of 12,000,000 lines" analyze <(echo text && head -c 13000000 /dev/zero | tr '\0' '\n')
    refused "limit of 512 MiB" check <(echo '{"flows": [' && cat filling)
    refused "too many JSON values" show <(echo '{"cases": [' && cat filling)
    refused "memory here has a limit" show <(echo '{"cases": [' && repeated 0, 10000000)
    refused "limit of 32" show <(repeated '{"a":' 40)
}

test_the_densest_report_opens() {
    jq -c '.cases[0].runs[0].links[0].series.backlog_bytes = "here"' "$REPORT" >report.json
    python3 -S -c 'print(open("report.json").read().replace("\"here\"", "[" + "0," * 3000000 + "0]"))' >dense.json
    exits 0 tcpbench show dense.json
}

test_iperf3_streams_do_not_multiply() {
    local test='{start: {connected: sockets}, intervals: [range(2000) | {streams: [{socket: 5, seconds: 1, bytes: 1}]}]}'
    jq -nc "def sockets: [range(2000) | {socket: 5}]; $test" >same.json
    refused "one socket's number" analyze same.json
    jq -nc "def sockets: [range(20001) | {socket: .}]; $test" >many.json
    refused "limit of 20000" analyze many.json
}

test_a_report_has_no_more_cases_than_a_scenario() {
    jq '.cases = [range(1001) | {name: "a", metrics: {}, runs: []}]' "$REPORT" >cases.json
    refused "cases has 1001 entries" compare cases.json cases.json
    jq '.cases[0].runs = [range(1001) | {metrics: {}}]' "$REPORT" >runs.json
    refused "runs has 1001 entries" show runs.json
}

# thousand_cases JQ: a scenario with these keys too.
thousand_cases() {
    jq -nc "[range(1000) | \"\(. + 1)ms\"] as \$rtts | {metric: \"goodput_bps\", min: 1} as \$claim |
            {path: {rate: \"10Mbit\"}, sweep: {\"path.rtt\": \$rtts}} * {$1}"
}

# shellcheck disable=SC2016
test_a_scenario_that_multiplies_out_is_bounded() {
    thousand_cases 'expect: [$rtts[] | $claim + {relative_to: {where: {"path.rtt": .}}}]' >most.json
    exits 0 within_400_mb check most.json
    thousand_cases 'flows: [{count: 2}], expect: [$rtts[] | $claim + {flow: 0}]' >checks.json
    refused "limit of 1,000,000" check checks.json
    thousand_cases 'flows: [range(5000) | {}]' >values.json
    refused "limit of 2,000,000" check values.json
    thousand_cases 'flows: [{count: 5000}]' >flows.json
    refused "limit of 512 MiB" check flows.json
    thousand_cases 'sweep: ([range(100) | {"module_params.a.b\(.)": [1]}] | add)' >keys.json
    refused "limit of 100" check keys.json
    thousand_cases 'sweep: {"path.rtt": ["1ms"]},
        expect: [$claim + {where: ([range(1001) | {"module_params.a.b\(.)": null}] | add)}]' >where.json
    refused "limit of 1000" check where.json
}

test_odd_spaces_stay_in_names_and_mean_nothing_elsewhere() {
    local wide=$'\xe3\x80\x80' unbroken=$'\xc2\xa0' hidden=$'\xe2\x80\x8b' saved
    local name="a${wide}b${unbroken}c${hidden}d"
    echo "{$unbroken\"path\": {\"rate$unbroken\": \"10${unbroken}Mbit\"}, \"description\": \"$name\",
           \"flows\": [{\"cc\": \"cubic$hidden\"}], \"variants\": {\"$name\": {}}}" >scenario.json
    exits 0 tcpbench check scenario.json --set "name=$name"
    holds stdout "[.name, .description, (.variants | keys[])][] == \"$name\""
    holds stdout '.path.rate == "10 Mbit" and .flows[0].cc == "cubic"'

    jq -a ".cases[0].variant = \"$name\"" "$REPORT" >escaped.json
    jq . escaped.json >plain.json
    { printf '\xef\xbb\xbf// saved again\n' && cat plain.json; } >marked.json
    sed 's/$/\r/' plain.json | iconv -f UTF-8 -t UTF-16 >wide.json
    for saved in plain marked wide; do
        tcpbench compare escaped.json $saved.json -o compared.json >/dev/null || (($? == 4))
        holds compared.json ".mismatches == [] and .cases[0].after.variant == \"$name\""
    done
}
