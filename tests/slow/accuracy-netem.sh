# shellcheck shell=bash
# load: tolerant
# The checks of tests/accuracy.sh on netem that take too long for `make test`.
# shellcheck source=tests/accuracy.sh
source "$ROOT/tests/accuracy.sh"

bench() {
    tcpbench run --kernel "$(stock_kernel)" -o report.json "$@"
}

test_bbr_on_a_large_bdp() { check_bbr_on_a_large_bdp 3.4s 1.6s; }
