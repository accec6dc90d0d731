# shellcheck shell=bash
# load: background
# shellcheck source=tests/causes.sh
source "$ROOT/tests/causes.sh"

test_each_cause_on_the_relay_and_the_real_clock() {
    one_of_each_cause
    causes_on_the_relay 1
}
