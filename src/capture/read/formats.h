/* The readers of each format. Text comes to them decoded. */
#pragma once

#include "capture/read/input.h"
#include "capture/tcp/tracker.h"

/* No real packet or block is longer. */
#define PCAP_MAX_RECORD_BYTES (16 * 1024 * 1024)

/*
 * These are our own because libpcap refuses a pcapng file whose interfaces differ in link type, and
 * copies every packet. Each reads nothing and is false if the input is not its format. Else it
 * stops after the last whole packet, and says whether what follows is `damaged`.
 */
bool pcap_read(struct input *input, struct tracker *tracker, bool *damaged);
bool pcapng_read(struct input *input, struct tracker *tracker, bool *damaged);

/* The output of iperf3 --json or --json-stream. Each stream of each test is a connection. */
bool iperf3_recognises(const char *text);
bool iperf3_read(struct arena *arena, struct analysis *analysis, const char *text,
                 const struct connection_filter *filter, struct error *err);

/* tcpdump's text, from a pipe or amid a mail's prose. Changes it. Fails if it has no TCP packet. */
bool tcpdump_read(struct arena *arena, struct analysis *analysis, char *text,
                  const struct tracker_options *options, struct error *err);
