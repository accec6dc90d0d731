# shellcheck shell=bash
# shellcheck source=tests/causes.sh
source "$ROOT/tests/causes.sh"

test_the_whole_table_on_netem() {
    all_causes
    causes_on_netem
}

test_the_whole_table_on_the_relay_and_the_real_clock() {
    all_causes
    causes_on_the_relay 3
}
