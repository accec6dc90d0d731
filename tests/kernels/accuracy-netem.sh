# shellcheck shell=bash
# load: tolerant
# The checks of tests/accuracy.sh on netem that take too long for `make test`. Offload spares the
# guest three quarters of the time; tests/slow has wire-sized packets, on the relay.
# shellcheck source=tests/accuracy.sh
source "$ROOT/tests/accuracy.sh"

bench() {
    tcpbench run --kernel "$("$ROOT/tests/kernels/build" clean)" --set path.offload=true \
        -o report.json "$@"
}

test_bbr_on_a_large_bdp() { check_bbr_on_a_large_bdp; }
