# shellcheck shell=bash
# `compare --tree` on the newest Linux, with a fragment of configuration, and as installed.

test_an_installed_program_judges_a_patch_to_7_x() {
    local fetch=$ROOT/tests/platforms/fetch package
    package=$("$fetch" --search trixie-backports '^linux-source-7\.[0-9]+$' | tail -n 1)
    LINUX_ARCHIVE=$(echo "$("$fetch" trixie-backports "$package")"/usr/src/linux-source-*.tar.xz)
    # shellcheck source=tests/trees.sh
    source "$ROOT/tests/trees.sh"
    make -s -C "$ROOT" BUILD="${BUILD#"$ROOT"/}" install DESTDIR="$PWD/root"
    TCPBENCH=$PWD/root/usr/local/bin/tcpbench
    echo CONFIG_TCP_CONG_VEGAS=m >vegas.config
    open_build_tree
    "$ROOT/tests/kernels/plant" ack "$TREE"
    (cd "$TREE" && insert net/ipv4/tcp_vegas.c tcp_vegas_cong_avoid "$(nops 10)")
    judge 1 --config vegas.config
    holds out.json '.after.environment.kernel | startswith("7.")'
    holds out.json '.findings[0] | .function == "tcp_ack", .file == "net/ipv4/tcp_input.c"'
    holds out.json '.coverage | .lines_changed == 2, [.never_run[].function] == ["tcp_vegas_cong_avoid"]'
    holds out.json '.problems == [], (.cases[] | .skipped == null)'
}
