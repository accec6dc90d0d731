/*
 * The instrument: the code that is measured along with the kernel. A report names each part with
 * its checksum in environment.instrument, and reports are comparable only where those agree.
 */
#pragma once

#include "base/blob.h"
#include "scenario/scenario.h"

/* For a run on this machine's kernel: the agent, and iperf3 if it is used. A new reference. */
json_t *instrument_of_host(const struct scenario *scenario);

/* Read once, so that every boot has the same bytes whatever happens to this machine's libraries. */
struct guest_programs {
    struct blob archive; /* with their libraries, as an initramfs */
    json_t *instrument;
};

/* `types` is from guest_needs_programs. */
bool guest_programs_read(struct guest_programs *out, unsigned types, bool counted_clock,
                         struct error *err);
void guest_programs_clear(struct guest_programs *programs);
