/*
 * On a real network anyone may connect. A connection is let in if it comes from the other host and
 * its stream begins with the run's secret. The secret takes the place of the first bytes of
 * payload, whose content never matters, so no byte, write or round trip is added.
 */
#pragma once

#include "bench/worker.h"

#include <netinet/in.h>

#define GATE_SECRET_BYTES 16

struct gate {
    uint8_t secret[GATE_SECRET_BYTES];
    struct sockaddr_storage peers[3]; /* the other host's addresses; unused ones are zeroed */
    _Atomic uint64_t refusals;
};

enum gate_verdict {
    GATE_ADMITTED,
    GATE_UNDECIDED, /* too little has come */
    GATE_REFUSED,
};

/* Whether two addresses are one host's, whatever their ports. */
bool gate_same_host(const struct sockaddr_storage *one, const struct sockaddr_storage *other);
bool gate_knows(const struct gate *gate, const struct sockaddr_storage *peer);
/* Judges a new connection by as much of the secret as the flow's first write holds. Reads nothing.
 */
enum gate_verdict gate_judge(const struct flow *flow, int fd);
/*
 * A real host outlives the run. This makes the socket, and those accepted from it, end with the
 * process even if that is killed, and not send on as an orphan and then sit in TIME-WAIT.
 */
void gate_tie_to_process(const struct flow *flow, int fd);
/* Counts the connection, and makes closing it a reset. */
void gate_refuse(struct gate *gate, int fd);

/* As send() and recv() on the task's socket. A stream that departs from the secret gives EPROTO. */
ssize_t gate_send(struct task *task, size_t length, int flags);
ssize_t gate_receive(struct task *task, size_t length, int flags);
