/*
 * Readers of pcap and pcapng. They are our own because libpcap refuses a pcapng file whose
 * interfaces differ in link type, and copies every packet. Damage ends the reading with a warning.
 */
#pragma once

#include "capture/read/input.h"
#include "capture/tcp/tracker.h"

bool pcap_recognises(struct input *input);
void pcap_read_all(struct input *input, struct tracker *tracker);

bool pcapng_recognises(struct input *input);
void pcapng_read_all(struct input *input, struct tracker *tracker);

/* No real packet or block is longer. */
#define PCAP_MAX_RECORD_BYTES (16 * 1024 * 1024)

/* Warns that the reading stopped at the input's present offset. */
void pcap_warn_stopped(const struct input *input, struct tracker *tracker, bool damaged);
