# shellcheck shell=bash disable=SC2016
# load: background
# The scenarios that the project starts from pass as shipped, on this machine's own kernel.

test_satellite() {
    exits 0 measured tcpbench run satellite -o report.json
    holds report.json '.cases[].figures | length == 2, all(.same_conditions == false)'
    near report.json '.cases[0] | .metrics.goodput_bps / (.models[] | select(.name == "window/RTT").goodput_bps)' 1 25
}

test_sbappend() {
    exits 0 measured tcpbench run sbappend -o report.json
    holds report.json '.scaling[0].growth == "flat", .cases[-1].figures[0].same_conditions'
}

test_split_write() {
    exits 0 measured tcpbench run split-write -o report.json
    between report.json '.cases[1].metrics.transaction_median_s' 0.04 0.055
}
