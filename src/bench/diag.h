/* Other programs' TCP sockets, sampled through sock_diag. */
#pragma once

#include "base/memory.h"
#include "model/sample.h"

#include <sys/socket.h>

struct diag;

/* It sees the network namespace that the calling thread is in now. */
struct diag *diag_open(struct error *err);
void diag_free(struct diag *diag);
DEFINE_AUTO(diag)

/*
 * The socket with these two addresses, or else one that listens on `local`, which sets *listening
 * and gives no sample. Fails only when the kernel cannot be asked.
 */
bool diag_sample(struct diag *diag, const struct sockaddr_storage *local,
                 const struct sockaddr_storage *remote, struct socket_sample *out, bool *listening,
                 struct error *err);
