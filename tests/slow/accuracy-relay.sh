# shellcheck shell=bash
# load: background
# The checks of tests/accuracy.sh on the relay that take too long for `make test`.
# shellcheck source=tests/accuracy.sh
source "$ROOT/tests/accuracy.sh"

bench() {
    measured tcpbench run --engine relay -o report.json "$@"
}

test_bbr_on_a_large_bdp() { check_bbr_on_a_large_bdp; }
test_reno_under_loss() { check_reno_under_loss; }
