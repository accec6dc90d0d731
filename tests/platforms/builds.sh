# shellcheck shell=bash
# load: tolerant
# Builds with the compilers and libraries of other Debian releases, with warnings as errors.

mapfile -t LIBRARIES < <("$ROOT/scripts/install-packages" --list build | grep -oE '\S+-dev')

fetch() { "$ROOT/tests/platforms/fetch" "$@"; }

copy_sources() {
    mkdir "$1"
    cp -r "$ROOT"/{Makefile,mk,scripts,src,scenarios,data,kernel,packaging,tests} "$1"
}

# build_in SUITE COMPILER: makes ./root of that suite's packages alone, and builds in its /tree.
build_in() {
    local packages
    unshare -rm true 2>/dev/null || skip "user namespaces are not allowed here"
    packages=$(fetch --depends "$1" "$2" "${LIBRARIES[@]}" base-files make pkgconf dash coreutils \
        findutils diffutils sed grep)
    cp -a "$packages" root
    mkdir -p root/{proc,dev,tmp}
    copy_sources root/tree
    # The BPF programs depend on no library, so this machine's clang spares a large download.
    make -s -C root/tree BUILD=build build/accounting.bpf.o
    rm root/tree/build/requirements.ok
    inside nice make -s -C /tree CC="$2" PKG_CONFIG=pkgconf WERROR=1
}

# The kernel refuses user namespaces in a chroot, so tcpbench could not run in one.
inside() {
    # shellcheck disable=SC2016
    PATH=$PATH:/usr/sbin:/sbin unshare -rm sh -ec 'mount --rbind root root; cd root
        mount --rbind /proc proc; mount --rbind /dev dev; pivot_root . tmp; cd /tree
        exec env -i PATH=/usr/bin:/bin TMPDIR=/tree "$@"' inside "$@"
}

it_works() {
    cp "$ROOT/tests/fixtures/report-1.json" root/tree
    exits 0 inside build/tcpbench check satellite
    exits 0 inside build/tcpbench show report-1.json -o again.json --junit a.xml --html a.html
    [[ $(jq . root/tree/again.json) == "$(jq . root/tree/report-1.json)" ]] || fail "the report changed"
    echo '{"path": {"rate": "2Mbit", "rtt": "40ms"}, "warmup": "1s", "duration": "2s"}' >root/tree/a.json
    measured inside build/tcpbench run a.json -o report.json
    near root/tree/report.json '.cases[0].metrics | .goodput_bps / .ceiling_bps' 1 3
}

# Debian 11 has Ubuntu 22.04's jansson, and an older compiler, C library and kernel headers.
test_jansson_2_13_and_gcc_10() {
    build_in bullseye gcc-10
    [[ $(inside pkgconf --modversion jansson) == 2.13.* ]] || fail "this is not jansson 2.13"
    it_works
}

test_gcc_15() {
    build_in sid gcc-15
    it_works
}

test_musl_is_refused_by_name() {
    local musl
    musl=$(fetch bookworm musl-dev musl)
    copy_sources tree
    exits 2 make -s -C tree CPPFLAGS="-nostdinc -isystem $musl/usr/include/x86_64-linux-musl"
    contains stderr "needs the GNU C library"
    (($(grep -c 'error:' stderr) == 1)) || fail "$(cat stderr)"$'\n'"more than one error"
}
