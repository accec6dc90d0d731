# shellcheck shell=bash disable=SC2016
# load: tolerant
# The tests' own helpers: an assertion must be able to fail, and the counts must be true.

# refuses COMMAND...: in a shell of its own, since a failed assertion exits.
refuses() {
    ! ("$@") 2>/dev/null || fail "passed: $*"
}

test_assertions_fail_on_nothing() {
    local file
    : >empty
    echo >blank
    echo '{"a": 1' >truncated
    echo '{"a": 9} {"a": 1}' >first-is-wrong
    echo '{}' >lacking
    for file in empty blank truncated first-is-wrong lacking missing; do
        refuses holds $file '.a == 1'
        refuses between $file .a 0 2
        refuses near $file .a 1 10
    done
    echo '{"a": 1, "none": []}' >good
    holds good '.a == 1'
    between good .a 0 2
    near good .a 1 10
    refuses holds good '.none[] == 1'
    refuses holds good .a
    refuses between good .a null 2
    refuses between good nan 0 2
    refuses contains good ""
}

test_retries_and_skips_are_counted() {
    sed 's/^/test_/' >sample.sh <<-'END'
	second_try() { flaky() { [[ -e tried ]] || { touch tried; return 4; }; }; measured flaky; }
	never_valid() { measured sh -c 'exit 4'; }
	wrong_figure() { measured false; }
	left_out() { skip "for a reason"; }
	END
    ONLY=. RETRY_PAUSE=0 exits 1 "$ROOT/tests/run" sample.sh
    contains stdout "left_out: for a reason"
    contains stdout "never_valid (exit 4, retries: 3)"
    contains stdout "wrong_figure (exit 1)"
    diff <(tail -n 2 stdout) - <<-END
	retries of invalid runs: 4
	1 passed, 2 failed, 1 skipped
	END
}
