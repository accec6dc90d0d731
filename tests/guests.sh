# shellcheck shell=bash
# What the tests of guests share.

echo '{"path": {"rate": "10Mbit", "rtt": "2ms"}, "warmup": "0s", "duration": "50ms"}' >brief.json

# fake_qemu <SCRIPT: puts a QEMU first in PATH that runs the bash SCRIPT in this folder for each
# boot, and then the real one, $qemu, with what is left in "$@". It notes each boot in ./boots.
fake_qemu() {
    REAL_QEMU=${REAL_QEMU:-$(command -v qemu-system-x86_64)}
    mkdir -p bin
    {
        printf '#!/bin/bash\nqemu=%q\ncd %q\n' "$REAL_QEMU" "$PWD"
        cat <<'END'
[[ $1 != --version ]] || exec "$qemu" "$@"
echo boot >>boots
# option NAME ARGUMENTS...: prints its value
option() { local name=$1; while shift && (($#)); do [[ $1 != "$name" ]] || echo "$2"; done; }
END
        cat
        # shellcheck disable=SC2016
        echo 'exec "$qemu" "$@"'
    } >bin/qemu-system-x86_64
    chmod +x bin/qemu-system-x86_64
    PATH=$PWD/bin:$PATH
}

# stock_modules FOLDER: fills it, as lib/modules/RELEASE, with those of the stock kernel's modules
# that brief.json needs.
stock_modules() {
    local from
    from=$(find "$(stock_root)" -name modules.order -printf %h)
    mkdir -p "$1"
    cp "$from/modules.order" "$1"
    (cd "$from" && find . -regextype egrep -regex \
        '.*/(veth|sch_netem|sch_tbf|sch_ingress|cls_bpf|tcp_diag|inet_diag)\.ko.*' -print0 |
        xargs -0 cp --parents -t "$(cd "$OLDPWD" && realpath "$1")")
}

stock_release() {
    basename "$(find "$(stock_root)" -name modules.order -printf %h)"
}

# library NAME: prints the path of one that tcpbench uses.
library() {
    ldd "$TCPBENCH" | awk -v name="$1" '$1 == name { print $3 }'
}
