/* The agent of a remote run on the other machine: it is the host `right`. See channel.h. */
#pragma once

/*
 * Serves the near agent until that goes or falls silent, or until a failure, which it is told.
 * `connection` is sshd's SSH_CONNECTION, or NULL. `agent` is the checksum of this build.
 */
void far_serve(int input, int output, const char *connection, const char *agent);
