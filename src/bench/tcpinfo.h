/* The kernel's view of a TCP socket, as a socket_sample. It needs Linux 5.4. */
#pragma once

#include "analyze/diagnose/sample.h"
#include "base/error.h"

#include <stddef.h>

/* Fails on an older kernel, whose missing fields would be read as a window of 0. */
bool tcpinfo_check(struct error *err);

/* Each adds its part to `out`, and honours the length that the kernel gave. */
void tcpinfo_decode(const void *tcp_info, size_t length, struct socket_sample *out);
void tcpinfo_decode_memory(const void *meminfo, size_t length, struct socket_sample *out);
void tcpinfo_decode_bbr(const void *bbr_info, size_t length, struct socket_sample *out);

/* One of our own sockets. TCP_CC_INFO is read only if `bbr`: no other reply is understood. */
struct socket_sample tcpinfo_read(int fd, bool bbr);

/*
 * The socket's least RTT, or 0. The ACK of a retransmission is timed by timestamps, in whole
 * milliseconds, and can seem faster than the path; such a value gives way to its upper bound.
 */
int64_t tcpinfo_least_rtt_ns(const struct socket_sample *socket);
/* Its smoothed RTT, or 0; no less than that. */
int64_t tcpinfo_rtt_ns(const struct socket_sample *socket);
/* Either may be 0, for none. */
void tcpinfo_keep_least_rtt(int64_t *least_ns, int64_t rtt_ns);

void socket_totals_add(struct socket_totals *sum, const struct socket_totals *more);
/* The kernel counts segments in 32 bits. This carries them on from an earlier look. */
void socket_totals_unwrap(struct socket_totals *now, const struct socket_totals *before);
/* The share of the data sent between two readings that was repeated, and not in vain; or NaN. */
double socket_totals_loss(const struct socket_totals *before, const struct socket_totals *after);
