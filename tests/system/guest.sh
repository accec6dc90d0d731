# shellcheck shell=bash
# load: tolerant
# --kernel with the distribution's kernels. Tests that need a kernel of our own are in tests/kernels.

echo '{"path": {"rate": "10Mbit", "rtt": "10ms"}, "warmup": "0.5s", "duration": "0.5s"}' >short.json

test_a_package_boots_without_root_and_is_profiled() {
    local package series
    # 6.12 has compressed modules. Debian 12 has it only in its security suite.
    package=$(stock_package 6.12 || stock_package)
    series=$(basename "${package##*-}" .deb)
    install -m 644 "$package" kernel.deb
    find "${package%/*}" -maxdepth 1 -path "${package%.deb}+*.deb" -exec install -m 644 -t . {} +
    mkdir -m 777 tmp
    TMPDIR=$PWD/tmp exits 0 unprivileged run short.json --kernel kernel.deb --cpu-speed 500MHz \
        --set flows.0.cc=bbr -o report.json
    holds report.json '.environment | (.kernel | startswith("'"$series"'.")), .clock == "counted",
        .engine == "netem", .accelerator == "tcg", .cpu_speed_hz == 5e8,
        any(.cpu_excludes[]; contains("cache misses"))'
    holds report.json '.cases[0].runs[0].profile | .instructions == ([.functions[].instructions] | add),
        (["tcp_ack", "bbr_main", "netem_enqueue", "veth_xmit", "[user space]"] - [.functions[].name] == [])'
    # On so slow a link each packet crosses three veth pairs, and the links count it once.
    near report.json '.cases[0].runs[0] |
        (.profile.functions[] | select(.name == "veth_xmit").calls) / ([.links[].packets] | add)' 3 3
    near report.json '.cases[0].runs[0] |
        .metrics.total_cpu_ns_per_kib * .metrics.delivered_bytes / 1024 /
        (2 * .profile.instructions - .write_ahead_cpu_ns)' 1 0.01
    [[ -z $(ls -A tmp) ]] || fail "files were left behind"
}

test_an_image_finds_the_modules_beside_it_or_names_what_is_missing() {
    exits 0 tcpbench run short.json --kernel "$(stock_kernel)" -o report.json \
        --set sysctl.net.ipv4.tcp_congestion_control=vegas --set module_params.tcp_vegas.alpha=3
    near report.json '.cases[0].metrics.goodput_bps' 9.564e6 2
    cp "$(stock_kernel)" alone
    exits 3 tcpbench run short.json --kernel alone -o alone.json
    contains stderr CONFIG_VETH
}

# shellcheck disable=SC2016
test_a_dash_in_a_modules_name_stands_for_an_underscore() {
    "$BUILD/tools/in-guest" -m tcp_vegas -a 'tcp-vegas.alpha=7 tcp-vegas2.beta=9' "$(stock_kernel)" \
        'cd /sys/module/tcp_vegas/parameters; echo "$(<alpha) $(<beta)"' >values
    contains values "7 4"
}

test_bad_kernels_and_modules_are_refused_before_a_boot() {
    cp "$(stock_kernel)" image
    head -c 1000000 image >cut-image
    head -c "$(($(stat -c %s "$(stock_package)") - 100))" "$(stock_package)" >cut.deb
    mkdir tree
    : >empty
    while IFS='|' read -r kernel message; do
        exits 2 tcpbench run short.json --kernel "$kernel"
        contains stderr "$kernel: "
        contains stderr "$message"
    done <<END
9.9.9-none|no installed kernel
./missing|No such file
tree|build the kernel first
short.json|not an x86 bzImage
empty|not an x86 bzImage
$TCPBENCH|an ELF file
cut-image|cut short
cut.deb|cut short
/dev/zero|not a regular file
END
    exits 2 tcpbench run short.json --kernel image --module short.json
    contains stderr "short.json: not a kernel module"
    exits 2 tcpbench run short.json --kernel image --append "$(printf '%3000s' x)"
    contains stderr "too long"
    exits 3 env PATH=/missing "$TCPBENCH" run short.json --kernel image
    contains stderr "install QEMU"
    [[ -z $(ls -A results 2>/dev/null) ]] || fail "a refused run left a report"
}

# ends_with_us SIGNAL: starts a comparison, signals it once QEMU runs, and leaves $status.
ends_with_us() {
    local pid guests
    "$TCPBENCH" compare short.json --kernel image --kernel image -o comparison.json >stdout 2>&1 &
    pid=$!
    until guests=$(pgrep -d , -P $pid -f -- -initrd); do
        kill -0 $pid || fail "$(cat stdout)"
        sleep 0.05
    done
    kill "-$1" $pid
    status=0
    wait $pid || status=$?
    for _ in {1..100}; do
        ps -o stat= -p "$guests" | grep -qv Z || return 0
        sleep 0.1
    done
    fail "QEMU outlived SIG$1"
}

test_qemu_ends_with_us() {
    cp "$(stock_kernel)" image
    ends_with_us KILL
    ends_with_us TERM
    ((status == 143)) || fail "exit $status"
    holds comparison.json '.verdict == "inconclusive", (.complete | not)'
}

test_mistakes_in_a_comparison_are_refused_and_stop_a_bisection() {
    while IFS='|' read -r arguments message; do
        # shellcheck disable=SC2086
        exits 2 tcpbench $arguments
        contains stderr "$message"
        # shellcheck disable=SC2086
        exits 128 tcpbench $arguments --bisect
    done <<END
compare short.json|nothing to compare
compare short.json short.json|short.json
compare short.json --kernel a|--kernel BEFORE --kernel AFTER
compare a.json --variant one|--variant twice
compare a.json b.json --repeat 4|--repeat is for measuring
compare short.json --kernel a --kernel b --metric goodput|goodput_bps
compare short.json --kernel a --kernel b --threshold 1|--threshold
compare a.json b.json --treshold 1%|--threshold
run short.json --baseline missing.json|--baseline: missing.json
run short.json --threshold 1%|need --baseline
END
}
