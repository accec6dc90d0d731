/* The kernel's view of a TCP socket, as a socket_sample. It needs Linux 5.4. */
#pragma once

#include "base/error.h"
#include "model/sample.h"

#include <stddef.h>

/* Fails on an older kernel, whose missing fields would be read as a window of 0. */
bool tcpinfo_check(struct error *err);

/* Each adds its part to `out`, and honours the length that the kernel gave. */
void tcpinfo_decode(const void *tcp_info, size_t length, struct socket_sample *out);
void tcpinfo_decode_memory(const void *meminfo, size_t length, struct socket_sample *out);
void tcpinfo_decode_bbr(const void *bbr_info, size_t length, struct socket_sample *out);

/* One of our own sockets. TCP_CC_INFO is read only if `bbr`: no other reply is understood. */
struct socket_sample tcpinfo_read(int fd, bool bbr);
