/*
 * The instrument: the code that is measured along with the kernel. A report names each part with
 * its checksum in environment.instrument, and reports are comparable only where those agree.
 */
#pragma once

#include "scenario/scenario.h"
#include "vm/initramfs.h"

#include <jansson.h>

/* For a run on this machine's kernel: the agent, and iperf3 if it is used. A new reference. */
json_t *instrument_of_host(const struct scenario *scenario);

/*
 * Puts the programs that the scenario needs into an empty initramfs, and returns the instrument of
 * a guest that boots with them: a new reference.
 */
json_t *instrument_install(struct initramfs *initramfs, const struct scenario *scenario,
                           bool counted_clock, struct error *err);
