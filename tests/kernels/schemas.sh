# shellcheck shell=bash
# load: tolerant

# shellcheck source=tests/documents.sh
source "$ROOT/tests/documents.sh"

test_a_guests_report_and_its_comparison_fit() {
    echo '{"warmup": "300ms", "duration": "200ms", "path": {"rate": "20Mbit", "rtt": "20ms"},
           "sweep": {"flows.0.receiver.rcvbuf": ["8KiB", "16KiB", "48KiB"]}}' >windows.json
    writes guest.json run windows.json --kernel "$("$ROOT/tests/kernels/build" clean)" --jobs 1
    jq '.cases[].runs[].profile.functions[0].instructions += 1000' guest.json >other.json
    writes comparison.json compare guest.json other.json
    holds guest.json '.scaling | length == 1'
    holds comparison.json '.cases[0].functions | length > 0'
    fits guest.json comparison.json
}
