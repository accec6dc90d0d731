# shellcheck shell=bash disable=SC2016
# load: tolerant
# Shards, wherever they ran, merge into the report that one run would have given, or are refused.
# shellcheck source=tests/ssh.sh
source "$ROOT/tests/ssh.sh"
# shellcheck source=tests/documents.sh
source "$ROOT/tests/documents.sh"

# brief JQ: writes brief.json, whose three cases take a moment each.
brief() {
    jq -n '{path: {rate: "10Mbit", rtt: "4ms"}, warmup: "100ms", duration: "200ms",
            variants: {slow: {}, fast: {"path.rate": "20Mbit"}, lossy: {"path.loss": "2%"}}} +
           ('"${1:-{\}}"')' >brief.json
}

# Whether a busy machine makes them invalid does not matter to what they are used for.
shard() {
    tcpbench run brief.json --shard "$1" -o "$2" "${@:3}" >/dev/null || (($? == 4))
}

same_reports() {
    diff <(jq 'del(.created)' "$1") <(jq 'del(.created)' "$2") | head -n 20 >differences || true
    [[ -s $1 && ! -s differences ]] || fail "$(cat differences)"$'\n'"$1 and $2 differ"
}

test_shards_and_jobs_change_no_figure_on_the_counted_clock() {
    local guest=(--kernel "$(stock_kernel)")
    brief '{variants: {slow: {"path.loss": "0.5%"}, fast: {"path.rate": "20Mbit"}},
            expect: [{variant: "fast", metric: "goodput_bps", relative_to: {variant: "slow"}, min: 9}]}'
    exits 1 tcpbench run brief.json "${guest[@]}" --jobs 2 -o whole.json
    # Neither shard has both cases of the expectation.
    exits 0 tcpbench run brief.json "${guest[@]}" --jobs 1 --shard 1/2 -o 1.json
    exits 0 tcpbench run brief.json "${guest[@]}" --jobs 1 --shard 2/2 -o 2.json
    holds 2.json '.cases[].checks[].status == "skipped"'
    exits 1 tcpbench merge 2.json 1.json -o merged.json --junit merged.xml
    same_reports whole.json merged.json
    fits 1.json merged.json
    holds merged.json '.cases[1].checks[0].status == "fail"'
    near merged.json '.cases | .[1].checks[0].ratio * .[0].metrics.goodput_bps / .[1].metrics.goodput_bps' 1 0.001
    contains merged.xml '<failure'

    edit() {
        jq "$1" 1.json >a.json
        jq "$1" 2.json >b.json
    }
    edit '.scenario.expect[0].min = 1.1'
    exits 0 tcpbench merge a.json b.json
    tcpbench merge a.json b.json --baseline whole.json -o compared.json >/dev/null || (($? == 4))
    holds compared.json '.comparison.cases | length == 2, .[].metrics.goodput_bps.change == 0'
    edit '.scenario.expect = [{metric: "transaction_median_s", max: 1}]'
    exits 3 tcpbench merge a.json b.json
    contains stderr 'an expectation needs transaction_median_s'
    edit '.cases[0].runs[0].problems = ["disturbed"]'
    exits 4 tcpbench merge a.json b.json
}

test_what_does_not_fit_is_refused_by_name() {
    brief
    shard 1/3 1.json
    shard 2/3 2.json
    shard 3/3 3.json
    refused() {
        exits 2 tcpbench merge "${@:2}" -o merged.json
        contains stderr "$1"
        [[ ! -e merged.json ]] || fail "a report was written"
    }
    refused 'shard 2/3 is missing' 1.json 3.json
    refused 'shards 1/3, 3/3 are missing' 2.json
    cp 2.json again.json
    refused '2.json and again.json overlap: both are shard 2/3' 1.json 2.json again.json 3.json
    refused 'this is a scenario' 1.json 2.json brief.json
    local edit message
    while IFS='#' read -r edit message; do
        jq "$edit" 3.json >odd.json
        refused "$message" 1.json 2.json odd.json
    done <<-'END'
	del(.shard)#odd.json: is not a shard
	.shard.index = 4#odd.json: is not a shard
	.shard.count = 4#odd.json: is one of 4 shards, but 1.json is one of 3
	.complete = false | .error = "interrupted"#is incomplete: interrupted; run --shard 3/3 again
	.scenario.path.rtt = "5ms"#another scenario: scenario.path.rtt is "5ms", but in 1.json it is "4ms"
	.scenario.flows[0].cc = "reno"#another scenario: scenario.flows.0.cc is "reno"
	.scenario.variants |= {lossy, fast, slow}#lists its variants or its sweep in another order
	del(.scenario)#another scenario: scenario is none
	.environment.kernel_build_id = "00"#another kernel or instrument: environment.kernel_build_id is "00"
	.environment.engine = "other"#environment.engine is "other"
	.environment.kernel_arguments = "nosmp"#kernel_arguments is "nosmp", but in 1.json it is none
	.environment.tcpbench = "0.0"#was made by tcpbench 0.0
	.cases = []#odd.json: lacks the case "lossy"
	.cases += .cases#has the case "lossy", which is not in its share
	.cases[0].runs += .cases[0].runs#has 2 runs of the case "lossy", not 1
	END
    exits 2 tcpbench merge 1.json 2.json 3.json -o 3.json
    holds 3.json '.shard.index == 3'
}

test_trace_files_are_not_needed() {
    mkdir one two
    seq 2 2 100 | tee one/link.trace >two/link.trace
    brief '{path: {rtt: "4ms", trace: "link.trace"}, variants: {a: {}, b: {"flows.0.cc": "reno"}},
            figures: ["netbsd-4.0-stall"]}'
    cp brief.json one
    (cd one && shard 1/2 ../1.json --engine relay)
    cp brief.json two
    (cd two && shard 2/2 ../2.json --engine relay)
    rm -r one two
    tcpbench merge 1.json 2.json -o merged.json >/dev/null || (($? == 4))
    jq -s '{merged: .[0].cases, apart: (.[1].cases + .[2].cases)}' merged.json 1.json 2.json >both.json
    holds both.json '.merged == .apart'
    holds merged.json '.scenario.path.trace == "link.trace", has("shard") == false'
}

# The commands of docs/scaling-out.md.
spread_with_parallel() {
    export PARALLEL_SSH="ssh -F $PWD/ssh_config"
    parallel --will-cite --sshlogin 1/right --workdir ... --transferfile brief.json \
        --return 'shard-{}.json' --cleanup \
        tcpbench run brief.json --shard '{}/3' -o 'shard-{}.json' ::: 1 2 3 >parallel.log 2>&1 || true
    tcpbench merge shard-*.json -o report.json || (($? == 4)) || fail "$(cat parallel.log)"
}

test_gnu_parallel_over_ssh() {
    brief
    on_left spread_with_parallel
    holds report.json '.complete, [.cases[].name] == ["slow", "fast", "lossy"]'
    holds report.json '.cases[].runs[0].metrics.delivered_bytes > 0'
}
