# shellcheck shell=bash
# load: tolerant
# Stored documents, and the places that they can be written to.

REPORT=$ROOT/tests/fixtures/report-1.json
COMPARISON=$ROOT/tests/fixtures/comparison-1.json

# junit_counts FILE: prints the failures and the errors, once the head is seen to agree with the body.
junit_counts() {
    python3 - "$1" <<'PYTHON'
import sys, xml.etree.ElementTree as tree
suite = tree.parse(sys.argv[1]).find("testsuite")
assert int(suite.get("tests")) == len(suite.findall("testcase")) > 0
assert len({test.get("name") for test in suite}) == len(suite), "two tests share a name"
for kind in "failure", "error":
    assert int(suite.get(kind + "s")) == len(suite.findall("testcase/" + kind))
print(suite.get("failures"), suite.get("errors"))
PYTHON
}

test_every_fixture_opens_in_every_form() {
    local kind
    for kind in report comparison analysis; do
        exits 0 tcpbench show "$ROOT/tests/fixtures/$kind-1.json" -o again.json --html a.html \
            --junit a.xml --markdown a.md --csv a.csv --tested a.txt
        contains stdout "Wrote a.txt"
        [[ $(jq . again.json) == "$(jq . "$ROOT/tests/fixtures/$kind-1.json")" ]] || fail "$kind changed"
        junit_counts a.xml
        contains a.md "|--:|"
        contains a.html "<svg"
        contains a.txt "Tested:"
        python3 -c 'import csv; rows = list(csv.reader(open("a.csv")))
assert len(rows) > 1 and len(set(map(len, rows))) == 1'
    done
}

test_junit_fails_exactly_when_the_verdict_does() {
    local edit wanted
    while IFS=: read -r wanted edit; do
        jq "$edit" "$REPORT" | tcpbench show - --junit a.xml >/dev/null
        [[ $(junit_counts a.xml) == "$wanted" ]] || fail "$(cat a.xml)"$'\n'"not $wanted for $edit"
    done <<'EDITS'
0 0:.
1 0:.verdict = "fail" | .cases[0].checks[0].status = "fail"
1 0:.verdict = "fail" | .complete = false | .error = "the kernel panicked"
0 1:.verdict = "invalid" | .cases[0].valid = false
0 1:.verdict = "invalid" | .complete = false | .cases = []
EDITS
    tcpbench show "$COMPARISON" --junit a.xml
    [[ $(junit_counts a.xml) == "1 2" ]] || fail "not one regression and two undecided metrics"
}

test_junit_gives_each_test_a_name_of_its_own() {
    jq '.verdict = "fail" | .cases |= [.[0] | .name = "c" | .checks |= [.[0] | .description = "d" |
        .flow = "up", (.flow = "down" | .status = "fail"), .description = "d (2)", ., .,
        .description = "d (3)", .description = "d e", .description = "d\te"]]' "$REPORT" |
        tcpbench show - --junit a.xml >/dev/null
    [[ $(junit_counts a.xml) == "1 0" ]] || fail "$(cat a.xml)"
    for name in "c, flow up: d" "c, flow down: d" "c: d" "c: d (3)" "c: d e (2)"; do
        contains a.xml "name=\"$name\""
    done
    jq '.cases += .cases' "$COMPARISON" | tcpbench show - --junit a.xml >/dev/null
    [[ $(junit_counts a.xml) == "2 4" ]] || fail "$(cat a.xml)"
}

test_an_absent_figure_is_explained_and_never_zero() {
    jq '.cases[].metrics.sender_cpu_ns_per_ack = null |
        .cases[].absent.sender_cpu_ns_per_ack = "no privilege"' "$REPORT" >absent.json
    exits 0 tcpbench show absent.json --csv a.csv
    contains stdout "sender CPU per ACK: no privilege"
    python3 -c 'import csv
assert {row["sender_cpu_ns_per_ack"] for row in csv.DictReader(open("a.csv"))} == {""}'
}

test_standard_output_carries_one_thing() {
    exits 0 tcpbench show "$REPORT" -o -
    holds stdout '.format == "tcpbench-report/1"'
    contains stderr "Why no faster"
    exits 0 tcpbench show "$REPORT" -o /dev/stdout --html /dev/null --csv /dev/null
    holds stdout '.format == "tcpbench-report/1"'
    exits 2 tcpbench show "$REPORT" -o - --csv /dev/stdout
    contains stderr "standard output already takes"
}

test_outputs_that_would_lose_something_are_refused() {
    cp "$REPORT" input.json
    ln -s input.json link.json
    exits 2 tcpbench show input.json --html link.json
    contains stderr "also an input"
    exits 2 tcpbench show input.json --html a --csv ./a
    exits 2 tcpbench show input.json --html a --csv missing/a.csv
    contains stderr "--csv: missing/a.csv: cannot write"
    cmp input.json "$REPORT"
    [[ ! -e a ]] || fail "a refused command left a file"
}

test_one_failed_output_spares_the_others() {
    exits 2 tcpbench show "$REPORT" -o /dev/full --html a.html
    contains stderr "/dev/full: cannot write: No space left on device"
    contains stdout "Wrote a.html"
    contains a.html "</html>"

    python3 - "$TCPBENCH" "$REPORT" <<'PYTHON'
import os, subprocess, sys
reader, writer = os.pipe()
os.close(reader)
assert subprocess.call([sys.argv[1], "show", sys.argv[2], "-o", "-", "--csv", "a.csv"], stdout=writer) == 2
PYTHON
    contains a.csv goodput_bps
}

test_colour_needs_a_terminal_and_heeds_no_color() {
    local show
    printf -v show '%q show %q' "$TCPBENCH" "$REPORT"
    env -u NO_COLOR TERM=xterm script -qec "$show" /dev/null >coloured
    contains coloured $'\e[32mpass'
    NO_COLOR=1 TERM=xterm script -qec "$show" /dev/null >uncoloured
    tcpbench show "$REPORT" >piped
    ! grep -q $'\e' uncoloured piped || fail "colour where none is wanted"
}

test_a_report_saved_on_windows_shows_the_same() {
    sed 's/$/\r/' "$REPORT" | iconv -t UTF-16 >windows.json
    diff <(tcpbench show "$REPORT") <(tcpbench show windows.json)
}

test_what_is_not_a_document_is_named() {
    local edit says
    while IFS='#' read -r edit says; do
        jq "$edit" "$REPORT" >bad.json
        exits 2 tcpbench show bad.json
        contains stderr "bad.json: "
        contains stderr "$says"
    done <<'EDITS'
.format = "tcpbench-report/2"#is newer than this tcpbench
.scenario#this is a scenario
[.]#not written by tcpbench
del(.cases)#cases is missing
.verdict = "fine"#verdict must be one of
.cases[1].runs[0].metrics.goodput_bps = "fast"#cases.1.runs.0.metrics.goodput_bps must be a number
EDITS
    head -c 2000 "$REPORT" >cut.json
    exits 2 tcpbench show cut.json
    contains stderr "line "
}

test_a_baseline_shows_in_every_summary() {
    jq --slurpfile comparison "$COMPARISON" '.verdict = "fail" | .comparison = $comparison[0]' \
        "$REPORT" >nightly.json
    exits 0 tcpbench show nightly.json --html a.html --markdown a.md --tested a.txt --junit a.xml
    local file
    for file in stdout a.html a.md a.txt; do
        contains "$file" tcp_ack
        contains "$file" "3 passed"
    done
    [[ $(junit_counts a.xml) == "1 2" ]] || fail "the regression is not in the JUnit file"
}
