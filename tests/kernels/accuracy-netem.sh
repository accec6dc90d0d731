# shellcheck shell=bash
# load: tolerant
# The checks of tests/accuracy.sh on netem that take too long for `make test`.
# shellcheck source=tests/accuracy.sh
source "$ROOT/tests/accuracy.sh"

bench() {
    tcpbench run --kernel "$("$ROOT/tests/kernels/build" clean)" -o report.json "$@"
}

test_bbr_on_a_large_bdp() { check_bbr_on_a_large_bdp; }
