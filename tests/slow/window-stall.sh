# shellcheck shell=bash disable=SC2016
# Like founding.sh, but its fast cases are invalid on 2 CPUs if anything at all runs beside them.

test_window_stall() {
    exits 0 measured tcpbench run window-stall -o report.json
    between report.json '.cases[3:][].diagnosis.stalls.median_s' 0.09 0.12
    between report.json '.cases[3:] | group_by(.variant)[] | map(.metrics.goodput_bps) | max / min' 1 1.25
}
