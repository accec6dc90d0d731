/* A flow's TCP sockets, with the options of their end set and read back. */
#pragma once

#include "bench/flow.h"

/* A non-blocking socket in the calling thread's namespace; -1 on failure. */
int sockopt_socket(const struct flow *flow, enum side side, struct error *err);

/* Fails unless a program without privilege would be granted buffers of this size. */
bool sockopt_check_plain_buffers(uint64_t bytes, struct error *err);

bool sockopt_set_tcp(int fd, int option, int value);
void sockopt_renew_quickack(int fd, const struct end_spec *end);
/* Whether this machine would give that end all its options. */
bool sockopt_check_end(const struct flow *flow, enum side side, struct error *err);
