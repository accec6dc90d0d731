# shellcheck shell=bash
# For tests of `compare --tree`. The planted kernels are in its cache already.

# shellcheck source=tests/kernels/build-tree
source "$ROOT/tests/kernels/build-tree"
# shellcheck source=tests/kernels/edit
source "$ROOT/tests/kernels/edit"

# workloads NAME...: writes some.json, with these cases of the suite.
workloads() {
    jq '.variants |= with_entries(select(.key | IN($ARGS.positional[])))' \
        "$ROOT/scenarios/suite.json" --args "$@" >some.json
}

# judge CODE ARGUMENT...: `compare --tree` ends with CODE, and writes out.json.
judge() {
    exits "$1" with_test_cache "$TCPBENCH" compare --tree "$TREE" -o out.json "${@:2}"
}

# history_of PLANT...: prints the last of a line of commits, each with the source of a planted kernel.
history_of() {
    local name commit=""
    for name; do
        commit=$(git -C "$TREE" commit-tree ${commit:+-p "$commit"} -m "Plant $name" "$name^{tree}")
    done
    echo "$commit"
}
