# shellcheck shell=bash
# load: tolerant
# No seed and no load may turn a harmless change into a verdict.

# unchanged KERNEL FIRST_SEED: 20 comparisons with the clean kernel, no seed twice.
unchanged() {
    local round
    for round in {0..19}; do
        exits 0 tcpbench compare cpu-cost --kernel "$("$ROOT/tests/kernels/build" clean)" \
            --kernel "$("$ROOT/tests/kernels/build" "$1")" --set "seed=$(($2 + 16 * round))" -o same.json
        holds same.json '.verdict == "unchanged"'
    done
}

test_a_kernel_against_itself_is_unchanged() {
    unchanged clean 100
}

test_under_load_a_change_outside_networking_is_unchanged() {
    while :; do :; done &
    # shellcheck disable=SC2064
    trap "kill $!" EXIT
    unchanged elsewhere 1000
}
