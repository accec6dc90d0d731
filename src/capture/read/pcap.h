/*
 * Readers of pcap and pcapng. They are our own because libpcap refuses a pcapng file whose
 * interfaces differ in link type, and copies every packet. Each stops at the end of the last whole
 * packet, and returns false if what follows is damaged.
 */
#pragma once

#include "capture/read/input.h"
#include "capture/tcp/tracker.h"

bool pcap_recognises(struct input *input);
bool pcap_read(struct input *input, struct tracker *tracker);

bool pcapng_recognises(struct input *input);
bool pcapng_read(struct input *input, struct tracker *tracker);

/* No real packet or block is longer. */
#define PCAP_MAX_RECORD_BYTES (16 * 1024 * 1024)
