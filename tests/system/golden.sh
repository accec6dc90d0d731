# shellcheck shell=bash
# load: tolerant
# Every output of the commands that read stored documents, against tests/golden/expected.

test_outputs_match_the_golden_files() {
    TCPBENCH=$TCPBENCH "$ROOT/tests/golden/generate" found
    diff -r -U1 "$ROOT/tests/golden/expected" found >difference ||
        fail "$(head -n 25 difference | cut -c 1-300)
$(diff -rq "$ROOT/tests/golden/expected" found | wc -l) files differ; see tests/golden/README.md"
}
