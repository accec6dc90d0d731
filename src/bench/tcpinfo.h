/* The kernel's view of a TCP socket, as a socket_sample. It needs Linux 5.4. */
#pragma once

#include "bench/address.h"
#include "model/sample.h"

/* Fails on an older kernel, whose missing fields would be read as a window of 0. */
bool tcpinfo_check(struct error *err);

/* One of our own sockets. TCP_CC_INFO is read only if `bbr`: no other reply is understood. */
struct socket_sample tcpinfo_read(int fd, bool bbr);

/* A sock_diag socket, for other programs' sockets in the calling thread's network namespace. */
bool tcpinfo_open_diag(int *diag, struct error *err);
/*
 * The socket with these two addresses, or else one that listens on `local`, which sets *listening
 * and gives no sample. Fails only when the kernel cannot be asked.
 */
bool tcpinfo_look_up(int diag, const union address *local, const union address *remote,
                     struct socket_sample *out, bool *listening, struct error *err);
