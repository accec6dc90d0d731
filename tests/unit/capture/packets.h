/* Packets for the tests of src/capture: written out, or from a simulated TCP. */
#pragma once

#include "base/arena.h"
#include "capture/tcp/segment.h"

#include <stdio.h>

struct packets {
    struct segment *items;
    size_t count, capacity;
};

/* From the client, 192.0.2.1 port 40000, or from the server, 192.0.2.2 port 5001. */
struct segment segment_between(bool from_client);

/*
 * Packets are parted by ";", and each is "MILLISECONDS c|s FLAGS SEQ[:END] ACK [OPTION]...". FLAGS
 * are tcpdump's. An ACK of "-" is none, and a SEQ of "-" is the next. The window is 60000, and a
 * SYN has an MSS of 1000 and a window scale of 0. The options:
 *
 *     win=N  mss=N  wscale=N|none  ts=VALUE/ECHO  sack=START:END[,START:END]  id=N  ttl=N  port=N
 *     cut           the options were not captured
 *     text          as tcpdump printed it
 *     xCOUNT/MS     so many, that far apart; data moves on by its length...
 *     +BYTES        ...and an ACK by this. A script that has such trains is sorted by time.
 */
struct packets packets_parse(struct arena *arena, const char *script);
/* A transfer whose limit is known because it was put there; simulate.c has the "KEY=VALUE ...". */
struct packets packets_simulate(struct arena *arena, const char *settings);
void packets_sort(struct packets *trace);

#define PACKET_MAX_BYTES 100
/* Writes the IPv4 and TCP headers, and returns their length. */
size_t packet_build(const struct segment *segment, uint8_t out[PACKET_MAX_BYTES]);
/* The headers, over Ethernet. */
void packets_write_pcap(const struct packets *trace, FILE *out);
