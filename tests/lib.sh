# shellcheck shell=bash
# What every system test may use. A test runs under `set -euo pipefail` in an empty directory.

TCPBENCH=$BUILD/tcpbench

tcpbench() { "$TCPBENCH" "$@"; }

fail() {
    echo "$*" >&2
    exit 1
}

skip() {
    echo "$*"
    exit 77
}

# needs_root WHY
needs_root() {
    ((EUID == 0)) || skip "needs root $1"
}

# exits CODE COMMAND...: the command ends with CODE. Its output is left in ./stdout and ./stderr.
exits() {
    local wanted=$1 status=0
    shift
    "$@" >stdout 2>stderr || status=$?
    ((status == wanted)) || fail "$(cat stdout stderr)"$'\n'"exit $status, not $wanted: $*"
}

# contains FILE TEXT
contains() {
    [[ -n $2 ]] || fail "nothing to look for in $1"
    grep -qF -- "$2" "$1" || fail "$(head -c 4000 "$1")"$'\n'"$1 lacks: $2"
}

# all_values FILE FILTER CONDITION: the file has a document, the filter gives a value for each one,
# and every value meets the condition. A plain `jq -e` passes an empty file, and judges only the
# last document of several.
all_values() {
    jq -en "[inputs | [$2] | length > 0 and all($3)] | length > 0 and all" "$1" >/dev/null
}

# holds FILE FILTER: the jq filter gives at least one value, and all are true.
holds() {
    all_values "$1" "$2" '. == true' || fail "false in $1: $2"
}

# between FILE FILTER LOW HIGH: the filter gives at least one number, and all are in the range.
between() {
    all_values "$1" "$2" "[., ($3), ($4)] | all(type == \"number\") and .[1] <= .[0] and .[0] <= .[2]" ||
        fail "$2 is $(jq -c "[$2]" "$1"), not between $3 and $4"
}

# near FILE FILTER VALUE PERCENT
near() {
    between "$1" "$2" "($3) * (1 - $4 / 100)" "($3) * (1 + $4 / 100)"
}

# measured COMMAND...: for runs on the real clock. Exit 4 is the instrument saying that the machine
# disturbed it and there is no figure, so the run is made again. A wrong figure is never retried.
# A virtual machine may stall for many seconds on end, so the later attempts wait. tests/run counts
# the lines of $RETRY_LOG.
measured() {
    local attempt status
    for attempt in 1 2 3 4; do
        status=0
        "$@" || status=$?
        ((status == 4 && attempt < 4)) || break
        echo "attempt $attempt was invalid" | tee -a "$RETRY_LOG" >&2
        sleep $((${RETRY_PAUSE:-5} * (attempt - 1) ** 2))
    done
    return "$status"
}

# undisturbed ANALYSIS: for `measured`, after `tcpbench exec -o ANALYSIS`. That passes on its
# command's status, so only the analysis says that the machine disturbed it.
undisturbed() {
    holds "$1" '.valid | type == "boolean"'
    [[ $(jq .valid "$1") == true ]] || return 4
}

# unprivileged ARGUMENTS...: runs tcpbench as an ordinary user, whoever runs the tests.
unprivileged() {
    if ((EUID != 0)); then
        tcpbench "$@"
    else
        [[ -x ./tcpbench-copy ]] || install -m 755 "$TCPBENCH" ./tcpbench-copy
        setpriv --reuid 65534 --regid 65534 --clear-groups --inh-caps -all \
            env HOME="$PWD" ./tcpbench-copy "$@"
    fi
}

# stock_package [SERIES]: prints the path of the distribution's kernel package, fetching it the
# first time. Any other parts of that kernel lie beside it: see tests/fetch-kernel.
stock_package() {
    "$ROOT/tests/fetch-kernel" "$@"
}

# stock_root [SERIES]: prints the folder in which all its parts are unpacked.
stock_root() {
    local package
    package=$(stock_package "$@") || return
    # shellcheck disable=SC2016
    flock "$package.lock" bash -ec '[[ ! $0.d -nt $0 ]] || exit 0
        shopt -s nullglob
        rm -rf "$0.d"
        for part in "$0" "${0%.deb}"+*.deb; do dpkg-deb -x "$part" "$0.new"; done
        touch "$0.new" && mv "$0.new" "$0.d"' "$package"
    echo "$package.d"
}

# stock_kernel [SERIES]: the same kernel as an image beside its modules, which saves unpacking.
stock_kernel() {
    local folder
    folder=$(stock_root "$@") || return
    compgen -G "$folder/boot/vmlinuz-*" || compgen -G "$folder/usr/lib/modules/*/vmlinuz"
}
