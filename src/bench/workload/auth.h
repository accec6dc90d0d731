/*
 * On a real network anyone may connect. A connection is accepted if it comes from the other host
 * and its stream begins with the run's cookie. The cookie takes the place of the first bytes of
 * payload, so no byte, write or round trip is added.
 */
#pragma once

#include "bench/worker.h"

#define COOKIE_BYTES 16

struct auth {
    uint8_t cookie[COOKIE_BYTES];
    union address peers[3]; /* the other host's addresses; unused ones are zeroed */
    _Atomic uint64_t refusals;
};

enum auth_result {
    AUTH_ACCEPTED,
    AUTH_UNDECIDED, /* too little has come */
    AUTH_REFUSED,
};

bool auth_is_peer(const struct auth *auth, const union address *peer);
/* Checks as much of the cookie as the flow's first write holds, and only peeks. */
enum auth_result auth_check_cookie(const struct flow *flow, int fd);
/*
 * A real host outlives the run. This makes the socket, and those accepted from it, end with the
 * process even if that is killed, and not send on as an orphan and then sit in TIME-WAIT.
 */
void auth_reset_on_exit(const struct flow *flow, int fd);
/* Counts the connection, and makes closing it a reset. */
void auth_refuse(struct auth *auth, int fd);

/* Whether the task is that side, and has some of the cookie still to write or to read. */
bool auth_is_due(const struct task *task, enum side side);
/* As send() and recv() on the task's socket. A stream that departs from the cookie gives EPROTO. */
ssize_t auth_send(struct task *task, size_t length, int flags);
ssize_t auth_receive(struct task *task, size_t length, int flags);
