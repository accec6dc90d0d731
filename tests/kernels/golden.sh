# shellcheck shell=bash
# load: tolerant
# A live report has the fields that the golden report of the same scenario has. Any others must be
# in the schema.

# fields FILE: each path in it, with the type at its end. What a run happened to see is left out:
# the names of counters, of libraries and of evidence, and the details of a diagnosis. So is
# whether a tail is null, as it is when the slowest transfer is still going on at the end.
fields() {
    jq -r 'walk(if type == "object" then
                    (.counters, .instrument, .evidence, .shares | select(.)) = {}
                    | if has("stalls") then .stalls = 0 else . end
                    | with_entries(if .key | endswith("_p99_s") then .value //= 0 else . end)
                else . end)
           | paths as $path | getpath($path) as $value
           | select($path[-1] | type == "string")
           | ($path | map(strings) | join(".")) + " " + ($value | type)' "$1" | sort -u
}

# same_fields STATUS SCENARIO GOLDEN [OPTION]...
same_fields() {
    exits "$1" tcpbench run "$ROOT/tests/golden/scenarios/$2.json" -o live.json "${@:4}" \
        --kernel "$("$ROOT/tests/kernels/build" clean)"
    fields "$ROOT/tests/golden/inputs/$3.json" >golden
    contains golden "cases.runs.flows.series.time_s array"
    comm -23 golden <(fields live.json) >lacking
    [[ ! -s lacking ]] || fail "$(<lacking)"
    "$ROOT/tests/tools/validate.py" "$ROOT/schemas/report.schema.json" live.json
}

test_a_bulk_flow_has_the_golden_fields() {
    same_fields 0 bulk bulk-clean --repeat 1
}

test_every_workload_has_the_golden_fields() {
    same_fields 1 mixed mixed
}
