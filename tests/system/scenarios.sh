# shellcheck shell=bash
# load: tolerant
# check and list, as a user meets them. What scenarios mean is tested in tests/unit/scenario_test.c.

test_the_manual_and_the_schema_follow_the_key_table() {
    cp -r "$ROOT/docs" "$ROOT/schemas" .
    TCPBENCH=$TCPBENCH "$ROOT/scripts/update-generated" .
    diff -r docs "$ROOT/docs" || fail "run scripts/update-generated"
    diff -r schemas "$ROOT/schemas" || fail "run scripts/update-generated"
}

test_a_step_that_no_case_reaches_is_noted() {
    echo '{"duration": "3s", "path": {"rate": "1Mbit", "schedule": [{"at": "60s", "rate": "2Mbit"}]}}' >late.json
    exits 0 tcpbench check late.json
    contains stderr "step at 60 s has no effect: the case ends at 4 s"
}

test_shipped_scenarios_and_the_manuals_examples_check_and_fit_the_schema() {
    local name
    tcpbench list --names >names
    diff <(sort names) <(basename -s .json "$ROOT"/scenarios/*.json | sort)
    awk '/^```/ { file = /json/ ? "example" ++n ".txt" : ""; next } file { print >file }' \
        "$ROOT/docs/scenarios.md"
    for name in $(<names) example*.txt; do
        exits 0 tcpbench check "$name"
        [[ ! -s stderr ]] || fail "$(<stderr)"
        mv stdout "$name.effective"
        tcpbench check "$name.effective" | cmp - "$name.effective"
    done
    "$ROOT/tests/tools/validate.py" "$ROOT/schemas/scenario.schema.json" ./*.effective example*.txt
    echo '{"path": {"rate": 100, "colour": "red"}}' >bad.json
    exits 1 "$ROOT/tests/tools/validate.py" "$ROOT/schemas/scenario.schema.json" bad.json
    contains stderr path.rate
    contains stderr colour
}

test_a_file_as_windows_saves_it_gives_the_same_scenario() {
    echo '{"name": "Håvard", "path": {"rate": "10Mbit", "rtt": "250µs"}, "flows": [{"cc": "bbr"}]}' |
        tcpbench check - >clean
    printf '%s\r\n' '// saved by hand' '{"Name": "Håvard", "PATH": {"Rate": " 10Mbit ",' \
        '"rtt": "250µs",}, /* one */ "flows": [{"CC": "BBR"},],}' >typed
    local encoding
    for encoding in UTF-8 UTF-16 UTF-16BE UTF-32 WINDOWS-1252; do
        iconv -f UTF-8 -t "$encoding" typed >saved.json
        LC_ALL=C tcpbench check saved.json | cmp - clean
    done
}

test_a_mistake_names_the_file_and_prints_nothing_else() {
    echo '{"path": {"rat": "10Mbit"}}' >mine.json
    exits 2 tcpbench check mine.json
    contains stderr 'mine.json: path.rat: unknown key "rat"; did you mean "rate"?'
    [[ ! -s stdout ]]
    exits 2 tcpbench check satelite
    contains stderr 'did you mean the shipped scenario "satellite"?'
    exits 2 tcpbench check /dev/zero
    contains stderr "larger than the limit"
    exits 2 tcpbench list metrix
    contains stderr 'did you mean "metrics"?'
}

test_a_file_comes_before_a_shipped_scenario_but_a_folder_does_not() {
    mkdir satellite
    exits 0 tcpbench check satellite
    echo '{"path": {}, "name": "mine"}' >satellite.json
    exits 0 tcpbench check satellite.json
    holds stdout '.name == "mine"'
}

test_traces_are_found_from_the_scenario_and_never_quoted() {
    mkdir study elsewhere
    printf '1\r\n2\r\n' >study/cell.down
    echo '{"path": {"trace": "cell.down"}}' >study/cell.json
    tcpbench check study/cell.json >elsewhere/effective.json
    (cd elsewhere && exits 0 tcpbench check effective.json)

    echo "password=hunter2" >private
    exits 2 tcpbench check study/cell.json --set path.trace=private
    contains stderr "private: line 1 is not a whole number"
    ! grep -q hunter stderr || fail "the file was quoted"
    mkfifo pipe
    exits 2 timeout 10 "$TCPBENCH" check study/cell.json --set path.trace=pipe
}

test_a_namespace_may_write_each_allowed_sysctl_that_it_has() {
    local name value
    unshare -Urn true 2>/dev/null || skip "user namespaces are not allowed here"
    # The kernel shows a machine-wide sysctl read-only there, if at all.
    for name in $(tcpbench list sysctls); do echo "/proc/sys/${name//.//}"; done >files
    # shellcheck disable=SC2016
    value=$(unshare -Urn bash -c 'for file in $(<files); do
        [[ ! -e $file || $(stat -c %a "$file") == 6?? ]] || echo "$file"; done')
    [[ -z $value ]] || fail "a namespace does not own: $value"
    (($(wc -l <files) > 50))
}

test_no_sysctl_that_this_kernel_gives_a_namespace_is_called_machine_wide() {
    local name
    unshare -Urn true 2>/dev/null || skip "user namespaces are not allowed here"
    unshare -Urn find /proc/sys/net/{core,ipv4} -maxdepth 1 -type f -perm -200 >files
    (($(wc -l <files) > 50))
    echo '{"path": {}}' >bare.json
    while read -r name; do
        tcpbench check bare.json --set "sysctl.$name=1" >said 2>&1 || true
        ! grep machine-wide said || fail "a namespace owns $name"
    done < <(cut -d / -f 4- files | tr / .)
    exits 0 tcpbench check bare.json --set sysctl.net.core.optmem_max=64KiB
}

test_every_fuzzing_seed_and_finding_replays() {
    local folder
    for folder in "$ROOT"/tests/fuzz/seeds/*/; do
        exits 0 "$BUILD/replay/$(basename "$folder")" "$folder"*
    done
}

test_the_check_of_the_layers_can_fail() {
    "$ROOT/scripts/check-layers"
    mkdir -p src/{base,render,scenario}
    echo '#include "base/error.h"' >src/render/good.c
    exits 0 "$ROOT/scripts/check-layers" src
    echo '#include "scenario/case.h"' >src/render/bad.c
    exits 1 "$ROOT/scripts/check-layers" src
    contains stderr "render/bad.c:1: render may not use scenario"
    rm src/render/bad.c

    printf 'struct twice\n{\n' >src/base/one.h
    echo 'struct once; enum twice {' >src/render/other.c
    touch src/scenario/{1..25}.c
    for i in {1..25}; do printf 'json_object_get(f(a, b),\n "key");' >"src/base/$i.h"; done
    echo 'json_put_text(object, name, "text");' >src/base/26.h
    exits 1 "$ROOT/scripts/check-layers" src
    contains stderr "the type twice is defined more than once"
    contains stderr "scenario has 25 C files"
    (($(wc -l <stderr) == 2)) || fail "$(cat stderr)"
    echo 'json_pack("[{si}]", "key", 1);' >src/base/26.h
    exits 1 "$ROOT/scripts/check-layers" src
    contains stderr "26 files reach into JSON"
}
