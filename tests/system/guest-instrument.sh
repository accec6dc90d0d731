# shellcheck shell=bash
# load: tolerant
# A run is of one kernel and one instrument from start to end, and a report says which.

# shellcheck source=tests/guests.sh
source "$ROOT/tests/guests.sh"

test_a_tree_that_is_overwritten_halfway_changes_nothing() {
    local modules crc
    modules=tree/lib/modules/$(stock_release)
    stock_modules "$modules"
    cp "$(stock_kernel)" tree/image
    mv "$(find "$modules" -name 'sch_tbf.ko*')" tree/own.ko
    crc=$(python3 -c 'import sys, zlib; print("%08x" % zlib.crc32(sys.stdin.buffer.read()))' <tree/own.ko)
    cp "$(library libjansson.so.4)" tree
    fake_qemu <<'END'
unset LD_LIBRARY_PATH
find tree -type f | while read -r file; do rm "$file" && echo overwritten >"$file"; done
END
    LD_LIBRARY_PATH=$PWD/tree exits 0 "$TCPBENCH" run brief.json --kernel tree/image \
        --module tree/own.ko --repeat 2 --jobs 1 -o report.json
    contains tree/own.ko overwritten
    holds report.json '.environment.kernel_modules == ["own.ko crc32:'"$crc"'"],
        (.cases[0].runs | length == 2, all(any(.profile.functions[]; .name == "netem_enqueue")))'
}

test_a_baseline_of_another_instrument_is_refused() {
    exits 0 tcpbench run brief.json --kernel "$(stock_kernel)" -o first.json
    holds first.json '["agent", "plugin", "machine", "libc.so.6"] - (.environment.instrument | keys) == []'

    # The variant for a CPU that the guest does not have stays out of it.
    mkdir -p other/glibc-hwcaps/x86-64-v4
    { cat "$(library libjansson.so.4)" && echo rebuilt; } >other/libjansson.so.4
    { cat "$(library libmnl.so.0)" && echo rebuilt; } >other/glibc-hwcaps/x86-64-v4/libmnl.so.0
    LD_LIBRARY_PATH=$PWD/other exits 2 "$TCPBENCH" run brief.json --kernel "$(stock_kernel)" \
        --baseline first.json -o second.json
    contains stderr "the instrument's libjansson.so.4 is"
    exits 4 tcpbench compare first.json second.json --allow-mismatch -o comparison.json
    holds comparison.json '.mismatches | length == 1'

    jq 'del(.environment.instrument)' first.json >old.json
    exits 2 tcpbench compare old.json first.json
    contains stderr "the report before does not record its instrument"
    exits 4 tcpbench compare old.json old.json -o comparison.json
    holds comparison.json '.mismatches == []'
}

# Whether these runs are valid is beside the point.
run_here() {
    tcpbench run brief.json "$@" >/dev/null || (($? == 4))
}

test_shards_of_different_instruments_are_not_merged() {
    local sweep=(--set 'sweep={"path.rtt": ["2ms", "4ms"]}')
    run_here "${sweep[@]}" --shard 1/2 -o one.json
    run_here "${sweep[@]}" --shard 2/2 -o two.json
    holds one.json '.environment.instrument | keys == ["agent"]'
    jq '.environment.instrument.agent = "crc32:00000000"' two.json >other.json
    exits 2 tcpbench merge one.json other.json
    contains stderr environment.instrument.agent
    jq 'del(.environment.instrument)' two.json >old.json
    exits 2 tcpbench merge one.json old.json
    contains stderr environment.instrument
}

test_iperf3_is_part_of_the_instrument_where_it_is_used() {
    run_here --set flows.0.type=iperf3 --set duration=1s -o first.json
    mkdir bin
    { cat "$(command -v iperf3)" && echo rebuilt; } | install /dev/stdin bin/iperf3
    PATH=$PWD/bin:$PATH run_here --set flows.0.type=iperf3 --set duration=1s -o second.json
    exits 2 tcpbench compare first.json second.json
    contains stderr "the instrument's iperf3 is"
}
