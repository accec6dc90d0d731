# shellcheck shell=bash

test_a_guest_on_the_real_clock_says_what_ran_it() {
    echo '{"path": {"rtt": "200ms"}, "warmup": "1s", "duration": "1s",
           "flows": [{"receiver": {"rcvbuf": "16KiB"}}]}' >slow.json
    measured tcpbench run slow.json --kernel "$("$ROOT/tests/kernels/build" clean)" --clock real \
        -o report.json
    holds report.json '.environment | .clock == "real", .cpu_speed_hz == null'
    holds report.json '.cases[0].runs[0].profile == null'
    holds report.json '.environment.accelerator == "kvm" or
        (.environment.accelerator == "tcg" and any(.cases[0].notes[]; contains("emulated")))'
    near report.json '.cases[0].metrics.rtt_min_s' 0.2 5
}

# Here one boot serves every case, so each puts back what the others set.
test_a_parameter_is_not_put_back_under_its_other_spelling() {
    echo '{"path": {"rate": "1Mbit", "rtt": "200ms"}, "warmup": "0s", "duration": "1s",
           "flows": [{"cc": "fixed"}],
           "variants": {"dash": {"module_params.tcp-fixed.fault": "warn"},
                        "underscore": {"module_params.tcp_fixed.fault": "none"}}}' >spelt.json
    exits 1 tcpbench run spelt.json --kernel "$("$ROOT/tests/kernels/build" clean)" --clock real \
        --module "$("$ROOT/tests/kernels/build" module)" -o report.json
    contains stderr "planted warning"
}
