# shellcheck shell=bash
# For tests of the links. They run in a guest, where there is netem and the clock is exact.
# The guest boots $KERNEL, or else Debian's.

# scenario NAME JQ: writes NAME.scenario. In JQ, udp(N; BYTES) is a flow of N datagrams a second.
scenario() {
    jq -n "def udp(n; bytes): {type: \"udp\", bytes: bytes, rate: \"\(n * bytes * 8)bit\"};
           {duration: \"1s\"} + ($2)" >"$1.scenario"
}

# probe [-e] [-x SCRIPT] NAME...: runs link-probe on each scenario and each engine in $ENGINES, in
# one boot. NAME.json is then an array with the result of each engine, and ./output holds
# everything that was printed.
probe() {
    local flags=-c files=() module name
    while [[ $1 == -* ]]; do
        if [[ $1 == -x ]]; then
            flags+=" -x \"\$(<$2)\"" files+=(-f "$2")
            shift
        else
            flags+=" $1"
        fi
        shift
    done
    for name; do files+=(-f "$name.scenario"); done
    for module in veth sch_netem sch_tbf ${MODULES:-}; do files+=(-m "$module"); done
    for name in ${PROGRAMS:-}; do files+=(-p "$name"); done
    "$BUILD/tools/in-guest" -p "$BUILD/tools/link-probe" "${files[@]}" \
        "${KERNEL:-$(stock_kernel)}" "
        for name in $*; do
            for engine in ${ENGINES:-netem relay}; do
                result=\$(ENGINE=\$engine link-probe $flags \$engine \$name.scenario) || exit
                echo \"result of \$name \$result\"
            done
        done" >output || fail "$(tail -c 3000 output)"
    for name; do
        sed -n "s/^result of $name //p" output | jq -s . >"$name.json"
        holds "$name.json" '.[].unplanned_drops == 0'
    done
}

# likely FILE FILTER TRIALS CHANCE: counts lie within 4.5 deviations of a binomial's mean, which
# chance alone misses once in 150,000 times.
likely() {
    local margin="4.5 * ($3 * $4 * (1 - $4) | sqrt)"
    between "$1" "$2" "$3 * $4 - $margin" "$3 * $4 + $margin"
}
