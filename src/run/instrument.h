/*
 * The instrument: the code that is measured along with the kernel. A report names each part with
 * its checksum in environment.instrument, and reports are comparable only where those agree.
 */
#pragma once

#include "base/blob.h"
#include "model/codec.h"
#include "scenario/scenario.h"

/* The checksum of this build's agent. */
const char *instrument_agent(struct arena *arena);
/* For a run on this machine's kernel: the agent, and iperf3 if it is used. */
struct named_texts instrument_of_host(struct arena *arena, const struct scenario *scenario);

/* Read once, so that every boot has the same bytes whatever happens to this machine's libraries. */
struct guest_programs {
    struct blob archive; /* with their libraries, as an initramfs */
    struct named_texts instrument;
};

/* `types` is from guest_needs_programs. The arena owns all of `out`. */
bool guest_programs_read(struct arena *arena, struct guest_programs *out, unsigned types,
                         bool counted_clock, struct error *err);
