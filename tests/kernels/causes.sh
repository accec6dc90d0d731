# shellcheck shell=bash
# load: tolerant
# shellcheck source=tests/causes.sh
source "$ROOT/tests/causes.sh"

test_each_cause_on_netem() {
    one_of_each_cause
    causes_on_netem
}
