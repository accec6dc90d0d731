# shellcheck shell=bash
# load: tolerant
# Modules, their parameters and kernels that misbehave, with the test module tcp_fixed.

SMALL=$("$ROOT/tests/kernels/build" clean)
MODULE=$("$ROOT/tests/kernels/build" module)

echo '{"path": {"rate": "100Mbit", "rtt": "20ms"}, "warmup": "0.2s", "duration": "0.4s",
       "flows": [{"cc": "fixed"}]}' >fixed.json

run_fixed() {
    tcpbench run fixed.json --kernel "$SMALL" --module "$MODULE" -o report.json "$@"
}

test_a_module_and_its_parameters_take_effect_in_each_case() {
    xz -c "$MODULE" >fixed.ko.xz
    jq '.variants = {plain: {}, wider: {"module_params.tcp_fixed.window": 20},
                     scaled: {"module_params.tcp_fixed.scale": 3}}' fixed.json >three.json
    exits 0 tcpbench run three.json --kernel "$SMALL" --module fixed.ko.xz -o report.json
    near report.json '.cases[0].metrics.goodput_bps' '10 * 1448 * 8 / 0.02' 6
    near report.json '.cases[1].metrics.goodput_bps' '20 * 1448 * 8 / 0.02' 6
    near report.json '.cases[2].metrics.goodput_bps' '30 * 1448 * 8 / 0.02' 6
    holds report.json '.cases[0].runs[0].profile.functions | any(.name == "tcp_fixed_control")'

    exits 0 run_fixed --append tcp_fixed.window=20
    near report.json '.cases[0].metrics.goodput_bps' '20 * 1448 * 8 / 0.02' 6
}

# On a CPU that never idles each nanosecond is an instruction, so the clock is a witness.
test_the_profile_misses_and_invents_nothing() {
    echo '{"path": {}, "warmup": "20ms", "duration": "200ms"}' >busy.json
    exits 0 tcpbench run busy.json --kernel "$SMALL" -o report.json
    between report.json '.cases[0].runs[0] | .profile.instructions - .measured_s * 1e9' -2000 2000
}

test_a_wrong_module_or_parameter_is_named() {
    exits 3 run_fixed --set module_params.tcp_fixed.widow=20
    contains stderr "no parameter tcp_fixed.widow"
    exits 2 run_fixed --set module_params.tcp_cubic.beta=much
    contains stderr "refuses tcp_cubic.beta=much"
    exits 3 tcpbench run fixed.json --kernel "$SMALL" -o report.json
    contains stderr CONFIG_TCP_CONG_FIXED
    [[ ! -e report.json ]] || fail "a refused run left a report"
}

# misbehaves FAULT HEADLINE CONSOLE_TEXT
misbehaves() {
    rm -f report.json
    exits 1 run_fixed --set "module_params.tcp_fixed.fault=$1"
    head -n 1 stderr >headline
    contains headline "$2"
    contains stderr "$3"
    holds report.json '.verdict == "fail", (.complete | not), (.cases | length == 0)'
}

test_a_warning_an_oops_and_a_panic_are_told_apart() {
    misbehaves warn "the kernel warned" "planted warning"
    misbehaves oops "the kernel oopsed" "tcp_fixed_control"
    misbehaves panic "the kernel panicked" "planted panic"
}

test_a_spinning_kernel_has_hung() {
    misbehaves spin "the kernel hung" "The console's last lines"
}

test_a_halted_kernel_has_hung() {
    misbehaves halt "the kernel hung" "The console's last lines"
}

test_a_panic_ends_a_comparison_as_a_bad_commit() {
    exits 1 tcpbench compare fixed.json --kernel "$SMALL" --kernel "$SMALL" --module "$MODULE" \
        --set module_params.tcp_fixed.fault=panic --bisect -o comparison.json
    holds comparison.json '(.complete | not), (.error | contains("panicked"))'
}

test_a_kernel_that_does_not_boot_is_skipped_in_a_bisection() {
    exits 125 run_fixed --append rdinit=/missing --bisect
    contains stderr "did not boot: Kernel panic"
}

test_a_missing_feature_is_named_by_its_option() {
    exits 3 run_fixed --append highres=off
    contains stderr CONFIG_HIGH_RES_TIMERS
    mkdir -p tree/arch/x86/boot
    cp "$SMALL" tree/arch/x86/boot/bzImage
    grep -v VETH "$ROOT/kernel/tcpbench.config" >tree/.config
    exits 3 tcpbench run fixed.json --kernel tree
    contains stderr CONFIG_VETH
}

test_a_capture_and_iperf3_come_out_of_a_guest() {
    exits 0 tcpbench run cpu-cost --kernel "$SMALL" --capture -o report.json
    exits 0 tcpbench analyze report.pcap -o analysis.json
    between analysis.json '.connections[0].payload_bytes' 14e6 16e6
    echo '{"path": {"rate": "20Mbit", "rtt": "10ms"}, "duration": "1s",
           "flows": [{"type": "iperf3"}]}' >iperf3.json
    exits 0 tcpbench run iperf3.json --kernel "$SMALL" -o report.json
    near report.json '.cases[0].metrics.goodput_bps' 19.128e6 2
}
